"""The public keys that may connect to the daemon."""

import time
from dataclasses import dataclass

from edged.store.audit import Audit
from edged.store.crypto import StoreError
from edged.store.database import Database
from edged.wire.pairing import Role


@dataclass(frozen=True)
class Key:
    public: str
    name: str
    role: Role
    door: str | None
    created: float
    revoked: float | None


class Keys:
    def __init__(self, database: Database, audit: Audit) -> None:
        self._db = database
        self._audit = audit

    def all(self) -> list[Key]:
        return self._select("1")

    def live(self, public: str) -> Key | None:
        return next(iter(self._select("public = ? AND revoked IS NULL", public)), None)

    def find(self, name: str) -> Key | None:
        return next(iter(self._select("name = ? AND revoked IS NULL", name)), None)

    def named(self, name: str) -> Key:
        key = self.find(name)
        if key is None:
            raise StoreError(f"there is no live key named {name!r}", "See `edged key list`")
        return key

    def add(self, public: str, name: str, role: Role, door: str | None) -> None:
        with self._db.transaction():
            if self.find(name):
                raise StoreError(
                    f"a key named {name!r} exists", "Choose another name, or `edged key rotate` it"
                )
            self._db.run(
                "INSERT INTO keys VALUES (?, ?, ?, ?, ?, NULL)", public, name, role, door, time.time()
            )
            self._audit.act("key_add", key=name, role=role, door=door)

    def revoke(self, key: Key) -> None:
        with self._db.transaction():
            self._db.run("UPDATE keys SET revoked = ? WHERE public = ?", time.time(), key.public)
            self._audit.act("key_revoke", key=key.name, role=key.role, door=key.door)

    def _select(self, where: str, *values: object) -> list[Key]:
        rows = self._db.run(f"SELECT * FROM keys WHERE {where} ORDER BY name, created", *values)
        return [Key(*row) for row in rows]
