CREATE TABLE tip (
    pos INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    chain TEXT NOT NULL,
    policy_pos INTEGER NOT NULL,
    key TEXT NOT NULL
);
INSERT INTO tip VALUES (0, 0, '', 0, lower(hex(randomblob(32))));

CREATE TABLE events (
    pos INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    address TEXT NOT NULL,
    namespace TEXT NOT NULL,
    domain TEXT NOT NULL,
    at INTEGER NOT NULL,
    session TEXT NOT NULL,
    delegated_by TEXT NOT NULL,
    agent TEXT NOT NULL,
    lane TEXT NOT NULL,
    chain TEXT NOT NULL,
    event TEXT NOT NULL
);
CREATE INDEX events_by_address ON events (address, seq);
CREATE INDEX events_by_time ON events (at);
-- One narrow index serves every filter on the log, and a write only adds to its end.
CREATE INDEX events_in_order
ON events (seq, pos, at, namespace, domain, session, delegated_by, agent, lane);

CREATE INDEX contradictions ON events (pos) WHERE kind IN ('contradict', 'reconcile');

CREATE TRIGGER events_are_never_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

-- INSERT OR REPLACE deletes a row without firing the trigger above.
CREATE TRIGGER events_are_never_replaced BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE pos = NEW.pos)
    OR EXISTS (SELECT 1 FROM events WHERE id = NEW.id)
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

CREATE TRIGGER events_keep_their_place
BEFORE UPDATE OF
    pos, id, seq, kind, address, namespace, domain, at, session, delegated_by, agent, lane, chain
ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

CREATE INDEX erasures ON events (address) WHERE kind = 'erase';
CREATE TRIGGER events_lose_text_only_to_erasure BEFORE UPDATE OF event ON events
WHEN NEW.event IS NOT json_remove(OLD.event, '$.body')
    OR NOT EXISTS (SELECT 1 FROM events WHERE address = OLD.address AND kind = 'erase')
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

-- Which event is based on which version. The address is that version's, if it had arrived.
CREATE TABLE links (basis TEXT, pos INTEGER, address TEXT, PRIMARY KEY (basis, pos)) WITHOUT ROWID;
CREATE INDEX links_by_address ON links (address);

CREATE TABLE heads (
    pos INTEGER PRIMARY KEY,
    address TEXT NOT NULL,
    namespace TEXT NOT NULL,
    domain TEXT NOT NULL,
    lane TEXT NOT NULL,
    status TEXT NOT NULL,
    since INTEGER NOT NULL,
    at INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    wording TEXT NOT NULL,
    hidden_on TEXT NOT NULL,
    noted INTEGER NOT NULL,
    twin INTEGER NOT NULL,
    alone INTEGER NOT NULL,
    contested INTEGER NOT NULL,
    standing INTEGER NOT NULL,
    branched INTEGER NOT NULL,
    until TEXT,
    terms TEXT NOT NULL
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
    pos INTEGER PRIMARY KEY,
    address TEXT NOT NULL,
    namespace TEXT NOT NULL,
    domain TEXT NOT NULL,
    lane TEXT NOT NULL,
    status TEXT NOT NULL,
    since INTEGER NOT NULL,
    ended_seq INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    at INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    wording TEXT NOT NULL,
    hidden_on TEXT NOT NULL,
    noted INTEGER NOT NULL,
    twin INTEGER NOT NULL,
    alone INTEGER NOT NULL,
    standing INTEGER NOT NULL,
    branched INTEGER NOT NULL,
    until TEXT,
    terms TEXT NOT NULL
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
    namespace TEXT,
    domain TEXT,
    lane TEXT,
    status TEXT,
    n INTEGER NOT NULL,
    PRIMARY KEY (namespace, status, lane, domain)
) WITHOUT ROWID;

-- The terms are made by the kernel, so the index only has to split them at spaces.
CREATE VIRTUAL TABLE search USING fts5 (
    terms, content = heads, content_rowid = pos, tokenize = ascii, detail = none, columnsize = 0
);
CREATE TRIGGER heads_enter_search AFTER INSERT ON heads
BEGIN INSERT INTO search (rowid, terms) VALUES (NEW.pos, NEW.terms); END;
CREATE TRIGGER heads_leave_search AFTER DELETE ON heads
BEGIN INSERT INTO search (search, rowid, terms) VALUES ('delete', OLD.pos, OLD.terms); END;

CREATE VIRTUAL TABLE former_search USING fts5 (
    terms, content = former, content_rowid = pos, tokenize = ascii, detail = none, columnsize = 0
);
CREATE TRIGGER former_enter_search AFTER INSERT ON former
BEGIN INSERT INTO former_search (rowid, terms) VALUES (NEW.pos, NEW.terms); END;
CREATE TRIGGER former_leave_search AFTER DELETE ON former
BEGIN INSERT INTO former_search (former_search, rowid, terms) VALUES ('delete', OLD.pos, OLD.terms); END;
