-- Text sorts by its bytes, as it does in SQLite, whatever the database's locale.

CREATE TABLE tip (
    pos bigint NOT NULL DEFAULT 0,
    seq bigint NOT NULL DEFAULT 0,
    chain text NOT NULL DEFAULT '',
    policy_pos bigint NOT NULL DEFAULT 0,
    key text NOT NULL DEFAULT replace(gen_random_uuid()::text || gen_random_uuid(), '-', '')
);
INSERT INTO tip DEFAULT VALUES;

CREATE TABLE events (
    pos bigint PRIMARY KEY,
    id text COLLATE "C" NOT NULL UNIQUE,
    seq bigint NOT NULL,
    kind text COLLATE "C" NOT NULL,
    address text COLLATE "C" NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    domain text COLLATE "C" NOT NULL,
    at bigint NOT NULL,
    session text COLLATE "C" NOT NULL,
    delegated_by text COLLATE "C" NOT NULL,
    agent text COLLATE "C" NOT NULL,
    lane text COLLATE "C" NOT NULL,
    chain text COLLATE "C" NOT NULL,
    event text COLLATE "C" NOT NULL
);
CREATE INDEX events_by_address ON events (address, seq);
CREATE INDEX events_by_time ON events (at);
-- One narrow index serves every filter on the log, and a write only adds to its end.
CREATE INDEX events_in_order
ON events (seq, pos, at, namespace, domain, session, delegated_by, agent, lane);
CREATE INDEX erasures ON events (address) WHERE kind = 'erase';
CREATE INDEX contradictions ON events (pos) WHERE kind IN ('contradict', 'reconcile');

-- By pattern, because PostgreSQL's JSON functions refuse a text with \u0000 in it.
CREATE FUNCTION without_body(event text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(event, $$,"body":\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\}$$, '');

CREATE FUNCTION refuse_all_but_erasure() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        OLD.event := without_body(OLD.event);
        IF NEW IS NOT DISTINCT FROM OLD
            AND EXISTS (SELECT FROM events WHERE address = OLD.address AND kind = 'erase')
        THEN
            RETURN NEW;
        END IF;
    END IF;
    RAISE integrity_constraint_violation USING MESSAGE = 'the log is append-only';
END $$;
CREATE TRIGGER events_are_never_changed BEFORE UPDATE OR DELETE ON events
FOR EACH ROW EXECUTE FUNCTION refuse_all_but_erasure();
CREATE TRIGGER events_are_never_truncated BEFORE TRUNCATE ON events
EXECUTE FUNCTION refuse_all_but_erasure();
-- Also for a connection that calls itself a replica.
ALTER TABLE events
    ENABLE ALWAYS TRIGGER events_are_never_changed,
    ENABLE ALWAYS TRIGGER events_are_never_truncated;

-- Which event is based on which version. The address is that version's, if it had arrived.
CREATE TABLE links (
    basis text COLLATE "C",
    pos bigint,
    address text COLLATE "C",
    PRIMARY KEY (basis, pos)
);
CREATE INDEX links_by_address ON links (address);

CREATE TABLE heads (
    pos bigint PRIMARY KEY,
    address text COLLATE "C" NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    domain text COLLATE "C" NOT NULL,
    lane text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    since bigint NOT NULL,
    at bigint NOT NULL,
    seq bigint NOT NULL,
    wording text COLLATE "C" NOT NULL,
    hidden_on text COLLATE "C" NOT NULL,
    noted smallint NOT NULL,
    twin smallint NOT NULL,
    alone smallint NOT NULL,
    contested smallint NOT NULL,
    standing smallint NOT NULL,
    branched smallint NOT NULL,
    until text COLLATE "C",
    terms text COLLATE "C" NOT NULL
);
CREATE INDEX heads_by_address ON heads (address);
CREATE INDEX heads_by_wording ON heads (wording);
CREATE INDEX heads_by_namespace ON heads (namespace, lane, status, since, seq, address, at);
CREATE INDEX heads_by_domain ON heads (namespace, lane, status, domain, since, seq, address, at);
CREATE INDEX accompanied_heads ON heads (seq) WHERE alone = 0;
CREATE INDEX standing_heads ON heads (seq) WHERE standing = 1;
CREATE INDEX contested_heads ON heads (seq) WHERE contested = 1;
CREATE INDEX pending_heads ON heads (seq) WHERE status = 'pending';
CREATE INDEX noted_heads ON heads (seq) WHERE noted = 1;
CREATE INDEX branched_heads ON heads (seq) WHERE branched = 1;
CREATE INDEX expiring_heads ON heads (until, seq) WHERE until IS NOT NULL;

-- The versions that were heads once, for reading the past.
CREATE TABLE former (
    pos bigint PRIMARY KEY,
    address text COLLATE "C" NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    domain text COLLATE "C" NOT NULL,
    lane text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    since bigint NOT NULL,
    ended_seq bigint NOT NULL,
    ended_at bigint NOT NULL,
    at bigint NOT NULL,
    seq bigint NOT NULL,
    wording text COLLATE "C" NOT NULL,
    hidden_on text COLLATE "C" NOT NULL,
    noted smallint NOT NULL,
    twin smallint NOT NULL,
    alone smallint NOT NULL,
    standing smallint NOT NULL,
    branched smallint NOT NULL,
    until text COLLATE "C",
    terms text COLLATE "C" NOT NULL
);
CREATE INDEX former_by_address ON former (address, seq, at, ended_seq, ended_at);
CREATE INDEX former_by_namespace
ON former (namespace, lane, status, since, seq, address, domain, at, ended_seq, ended_at);
CREATE INDEX accompanied_former ON former (seq) WHERE alone = 0;
CREATE INDEX standing_former ON former (seq) WHERE standing = 1;
CREATE INDEX pending_former ON former (seq) WHERE status = 'pending';
CREATE INDEX branched_former ON former (seq) WHERE branched = 1;
CREATE INDEX expiring_former ON former (until, seq) WHERE until IS NOT NULL;

CREATE TABLE tallies (
    namespace text COLLATE "C",
    domain text COLLATE "C",
    lane text COLLATE "C",
    status text COLLATE "C",
    n bigint NOT NULL,
    PRIMARY KEY (namespace, status, lane, domain)
);

-- For each term and block of 1,024 positions, which heads have the term. A GIN index cannot give
-- the newest matches without finding them all; this is read backwards until there are enough.
CREATE TABLE search (
    term text COLLATE "C",
    block bigint,
    bits bit(1024) NOT NULL,
    PRIMARY KEY (term, block)
) WITH (fillfactor = 80);

CREATE TABLE former_search (LIKE search INCLUDING ALL) WITH (fillfactor = 80);

-- An index takes keys of about 2,700 bytes, and a word can be longer.
CREATE FUNCTION search_key(term text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN length(term) > 400 THEN left(term, 400) || md5(term) ELSE term END;

-- A row that comes sets its bits, and one that goes clears them. Each index gets a function of its
-- own, so that its statements are planned once.
DO $each$ DECLARE source text; index text; BEGIN
FOR source, index IN VALUES ('heads', 'search'), ('former', 'former_search') LOOP
EXECUTE format($script$
    CREATE FUNCTION flip_%2$s_bits() RETURNS trigger
    LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
    BEGIN
        INSERT INTO %2$s AS s
        SELECT search_key(word), pos / 1024, bit_or(B'1'::bit(1024) >> mod(pos, 1024)::int)
        FROM changed, string_to_table(terms, ' ') word GROUP BY 1, 2
        ON CONFLICT (term, block) DO UPDATE SET bits = s.bits # excluded.bits;
        IF TG_OP = 'DELETE' THEN
            DELETE FROM %2$s WHERE bit_count(bits) = 0 AND ctid = ANY (ARRAY(
                SELECT (SELECT ctid FROM %2$s WHERE term = search_key(word) AND block = pos / 1024)
                FROM changed, string_to_table(terms, ' ') word
            ));
        END IF;
        RETURN NULL;
    END $$;
    CREATE TRIGGER %1$s_enter_search AFTER INSERT ON %1$s REFERENCING NEW TABLE AS changed
    EXECUTE FUNCTION flip_%2$s_bits();
    CREATE TRIGGER %1$s_leave_search AFTER DELETE ON %1$s REFERENCING OLD TABLE AS changed
    EXECUTE FUNCTION flip_%2$s_bits();
$script$, source, index);
END LOOP; END $each$;

CREATE TABLE sessions (id text COLLATE "C" PRIMARY KEY, at bigint NOT NULL, record bytea NOT NULL);

CREATE TABLE contexts (
    digest text COLLATE "C" PRIMARY KEY,
    session text COLLATE "C" NOT NULL,
    at bigint NOT NULL,
    context bytea NOT NULL
);

CREATE TABLE sights (
    session text COLLATE "C",
    address text COLLATE "C",
    step bigint,
    sight bytea NOT NULL,
    PRIMARY KEY (session, address, step)
);

CREATE TABLE answers (
    question text COLLATE "C" PRIMARY KEY,
    at bigint NOT NULL,
    answer bytea NOT NULL
);

CREATE TABLE refusals (at bigint NOT NULL, refusal bytea NOT NULL);

CREATE TABLE scratch (
    session text COLLATE "C",
    address text COLLATE "C",
    head bytea NOT NULL,
    PRIMARY KEY (session, address)
);

CREATE TABLE notes (
    topic text COLLATE "C",
    key text COLLATE "C",
    value text COLLATE "C" NOT NULL,
    PRIMARY KEY (topic, key)
);

-- ANALYZE would copy samples of these into the catalogue, where no erasure reaches.
ALTER TABLE events ALTER event SET STATISTICS 0;
ALTER TABLE heads ALTER terms SET STATISTICS 0, ALTER wording SET STATISTICS 0;
ALTER TABLE search ALTER term SET STATISTICS 0;
ALTER TABLE former ALTER terms SET STATISTICS 0, ALTER wording SET STATISTICS 0;
ALTER TABLE former_search ALTER term SET STATISTICS 0;
ALTER TABLE sessions ALTER record SET STATISTICS 0;
ALTER TABLE answers ALTER answer SET STATISTICS 0;
ALTER TABLE refusals ALTER refusal SET STATISTICS 0;
ALTER TABLE scratch ALTER head SET STATISTICS 0;
ALTER TABLE notes ALTER key SET STATISTICS 0, ALTER value SET STATISTICS 0;
