"""The tables. Step N takes a store from format N - 1 to N; a released step is never edited."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
        """CREATE TABLE people (
            id TEXT PRIMARY KEY,
            name_tag BLOB NOT NULL UNIQUE,
            key BLOB NOT NULL,
            record BLOB NOT NULL,
            last_seen REAL NOT NULL DEFAULT 0
        )""",
        """CREATE TABLE enrolments (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            trait TEXT NOT NULL,
            label TEXT NOT NULL,
            duress INTEGER NOT NULL,
            created REAL NOT NULL,
            UNIQUE (person, trait, label)
        )""",
        """CREATE TABLE frames (
            enrolment INTEGER NOT NULL REFERENCES enrolments ON DELETE CASCADE,
            position INTEGER NOT NULL,
            sealed BLOB NOT NULL,
            PRIMARY KEY (enrolment, position)
        )""",
        """CREATE TABLE templates (
            enrolment INTEGER NOT NULL REFERENCES enrolments ON DELETE CASCADE,
            extractor TEXT NOT NULL,
            version INTEGER NOT NULL,
            sealed BLOB NOT NULL,
            PRIMARY KEY (enrolment, extractor)
        )""",
        "CREATE TABLE models (method TEXT PRIMARY KEY, extractors TEXT NOT NULL, sealed BLOB)",
        """CREATE TABLE keys (
            public TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            role TEXT NOT NULL,
            door TEXT,
            created REAL NOT NULL,
            revoked REAL
        )""",
        "CREATE UNIQUE INDEX live_keys ON keys (name) WHERE revoked IS NULL",
        """CREATE TABLE audit (
            seq INTEGER PRIMARY KEY,
            time REAL NOT NULL,
            vouched INTEGER NOT NULL,
            kind TEXT NOT NULL,
            body TEXT NOT NULL,
            mac BLOB NOT NULL
        )""",
    ),
)
