-- Version 1. The version is kept in PRAGMA user_version.
CREATE TABLE meta (epoch TEXT NOT NULL, revision INTEGER NOT NULL, horizon INTEGER NOT NULL) STRICT;
INSERT INTO meta VALUES (lower(hex(randomblob(8))), 0, 0);

CREATE TABLE catalog (key TEXT PRIMARY KEY, revision INTEGER NOT NULL, value TEXT NOT NULL) STRICT;
CREATE INDEX catalog_by_revision ON catalog (revision);

CREATE TABLE audit (number INTEGER PRIMARY KEY, entry TEXT NOT NULL) STRICT;

CREATE TABLE calls (
    created INTEGER NOT NULL,
    name TEXT NOT NULL,
    admitted_at INTEGER NOT NULL,
    record TEXT NOT NULL,
    outcome TEXT,
    UNIQUE (created, name)
) STRICT;

CREATE TABLE usage (
    registration TEXT NOT NULL,
    principal TEXT NOT NULL,
    calls INTEGER NOT NULL,
    last_call INTEGER NOT NULL,
    violations INTEGER NOT NULL,
    PRIMARY KEY (registration, principal)
) STRICT, WITHOUT ROWID;

CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, until INTEGER NOT NULL) STRICT;
CREATE INDEX leases_by_end ON leases (until);

PRAGMA user_version = 1;
