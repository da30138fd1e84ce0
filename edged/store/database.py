"""SQLite as the store uses it: a connection for each thread, durable transactions and migrations."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from edged.host import files
from edged.store import crypto, schema
from edged.store.crypto import StoreError

_BUSY_MS = 10_000


class Database:
    def __init__(self, path: Path, key_file: Path) -> None:
        self.path = path
        self.key_file = key_file
        self.snapshots = path.parent / "snapshots"  # whole copies of the store, which erasure must reach
        self._local = threading.local()
        self._site_keys: dict[str, bytes] = {}
        self._migrate()

    @classmethod
    def create(cls, path: Path, key_file: Path) -> "Database":
        site_key = crypto.new_key()
        crypto.write_keys(key_file, site_key)
        files.write_private(path, b"")
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute("BEGIN")
            _apply(connection, 0)
            secret = crypto.seal(site_key, "secret", crypto.new_key())
            rows = [("site_key", crypto.fingerprint(site_key)), ("secret", secret), ("revision", 0)]
            connection.executemany("INSERT INTO meta VALUES (?, ?)", rows)
            connection.execute("COMMIT")
        return cls(path, key_file)

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._connection().execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        rows = self.run(sql, *values).fetchall()
        return rows[0][0] if rows else None

    def get(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def put(self, name: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing, and on the disk when the block ends. An inner one joins the outer."""
        connection = self._connection()
        if connection.in_transaction:
            yield
            return
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            connection.execute("COMMIT")
        finally:
            connection.rollback()

    def revise(self) -> None:
        """Mark a change that the daemon's galleries must take up."""
        self.run("UPDATE meta SET value = value + 1 WHERE name = 'revision'")

    def site_key(self) -> bytes:
        """Call it in the transaction that reads what it wraps: another process may rotate it."""
        wanted = self.get("site_key")
        if wanted not in self._site_keys:
            self._site_keys[wanted] = crypto.read_key(self.key_file, wanted)
        return self._site_keys[wanted]

    def secret(self, purpose: str) -> bytes:
        """A key for one purpose that outlives rotations of the site key."""
        with self.transaction(write=False):
            root = crypto.unseal(self.site_key(), "secret", self.get("secret"))
        return crypto.derive(root, purpose.encode())

    def snapshot(self, name: str) -> Path:
        """A consistent copy, taken while others write."""
        self.snapshots.mkdir(mode=0o700, exist_ok=True)
        files.adopt(self.snapshots)
        target = self.snapshots / name
        for leftover in self.snapshots.glob(f"{name}*"):  # of a crash, with its journal
            leftover.unlink()
        files.write_private(target, b"")
        try:
            self.run("VACUUM INTO ?", str(target))
        except BaseException:
            target.unlink(missing_ok=True)
            raise
        return target

    def scrub(self, patience_s: float = 20.0) -> None:
        """Finish an erasure: drop the snapshots and the write-ahead log, which hold the old pages."""
        mark = self.get("scrub")
        if mark is None:
            return
        if self.snapshots.exists():
            shutil.rmtree(self.snapshots)
        deadline = time.monotonic() + patience_s
        self.run("PRAGMA busy_timeout = 50")  # a waiting checkpoint holds up the doors
        try:
            while self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                if time.monotonic() > deadline:
                    raise StoreError(
                        "the change is made, but old copies of the data cannot be erased while "
                        "another program "
                        "reads the store",
                        "The daemon erases them once that program has ended",
                    )
                time.sleep(0.1)
        finally:
            self.run(f"PRAGMA busy_timeout = {_BUSY_MS}")
        self.run("DELETE FROM meta WHERE name = 'scrub' AND value = ?", mark)

    def ask_scrub(self) -> None:
        """Part of the erasing transaction, so that a crash cannot leave the scrubbing undone."""
        self.put("scrub", crypto.new_key()[:8])

    def erased(self) -> None:
        """Biometrics were deleted: so go the trained models, which are made of people's samples."""
        self.run("UPDATE models SET sealed = NULL")
        self.put("erasures", (self.get("erasures") or 0) + 1)
        self.revise()
        self.ask_scrub()

    def close(self) -> None:
        """Close this thread's connection."""
        if connection := self._local.__dict__.pop("connection", None):
            connection.close()

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            uri = f"{self.path.absolute().as_uri()}?mode=rw"
            connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=_BUSY_MS / 1000)
            for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
            self._local.connection = connection
        return self._local.connection  # type: ignore[no-any-return]

    def _migrate(self) -> None:
        if not self.path.is_file():
            raise StoreError(f"the store {self.path} is missing", "Restore a backup", "restore")
        found, known = self.value("PRAGMA user_version"), len(schema.MIGRATIONS)
        if found > known:
            raise StoreError(
                f"{self.path} has format {found}, from a newer edged; this one reads up to {known}",
                "Upgrade edged. Nothing was changed",
            )
        if found < 1:
            raise StoreError(f"{self.path} is not an edged store", "Restore a backup", "restore")
        self.run("PRAGMA journal_mode = WAL").fetchall()
        if found < known:
            self.snapshot(f"format-{found}.db")
            with self.transaction():
                _apply(self._connection(), self.value("PRAGMA user_version"))


def _apply(connection: sqlite3.Connection, found: int) -> None:
    steps: Sequence[Sequence[str]] = schema.MIGRATIONS
    for step in steps[found:]:
        for statement in step:
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {len(steps)}")
