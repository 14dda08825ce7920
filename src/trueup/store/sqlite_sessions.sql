CREATE TABLE side.sessions (id TEXT PRIMARY KEY, at INTEGER NOT NULL, record BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE side.contexts (
    digest TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    at INTEGER NOT NULL,
    context BLOB NOT NULL
) WITHOUT ROWID;

CREATE TABLE side.sights (
    session TEXT,
    address TEXT,
    step INTEGER,
    sight BLOB NOT NULL,
    PRIMARY KEY (session, address, step)
) WITHOUT ROWID;

CREATE TABLE side.answers (question TEXT PRIMARY KEY, at INTEGER NOT NULL, answer BLOB NOT NULL);

CREATE TABLE side.refusals (at INTEGER NOT NULL, refusal BLOB NOT NULL);

CREATE TABLE side.scratch (
    session TEXT,
    address TEXT,
    head BLOB NOT NULL,
    PRIMARY KEY (session, address)
);

CREATE TABLE side.notes (topic TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (topic, key)) WITHOUT ROWID;
