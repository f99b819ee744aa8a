-- From version 1 to version 2.
CREATE TABLE log (number INTEGER PRIMARY KEY, lines TEXT NOT NULL) STRICT;

CREATE TABLE quotas (name TEXT PRIMARY KEY, calls INTEGER NOT NULL, until INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX quotas_by_end ON quotas (until);

-- The calls with large outcomes. `total` counts the bytes of all such outcomes up to this one.
CREATE TABLE large (total INTEGER PRIMARY KEY, bytes INTEGER NOT NULL, created INTEGER NOT NULL, name TEXT NOT NULL) STRICT;

PRAGMA user_version = 2;
