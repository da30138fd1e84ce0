"""What `edged train` has learnt, encrypted."""

from edged.store import crypto
from edged.store.audit import Audit
from edged.store.crypto import StoreError
from edged.store.database import Database


class Models:
    """`extractors` names the versions that made a model's samples; it serves no others."""

    def __init__(self, database: Database, audit: Audit) -> None:
        self._db = database
        self._audit = audit
        self._key = database.secret("models")

    def erasures(self) -> int:
        """Read it before gathering the samples, and hand it to `save`."""
        return int(self._db.get("erasures") or 0)

    def save(self, method: str, extractors: str, model: bytes, erasures: int) -> None:
        with self._db.transaction():
            if erasures != self.erasures():
                raise StoreError("someone was removed during the training", "Run `edged train` again")
            sealed = crypto.seal(self._key, f"model/{method}/{extractors}", model)
            self._db.run("INSERT OR REPLACE INTO models VALUES (?, ?, ?)", method, extractors, sealed)
            self._db.revise()
            self._audit.act("train", method=method)

    def was_trained(self, method: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM models WHERE method = ?", method))

    def stamp(self, method: str, extractors: str) -> bytes | None:
        """Changes with every training; None if there is no model to load."""
        sql = "SELECT substr(sealed, 1, 12) FROM models WHERE method = ? AND extractors = ?"
        return self._db.value(sql, method, extractors)  # type: ignore[no-any-return]

    def load(self, method: str, extractors: str) -> bytes | None:
        sealed = self._db.value(
            "SELECT sealed FROM models WHERE method = ? AND extractors = ?", method, extractors
        )
        return None if sealed is None else crypto.unseal(self._key, f"model/{method}/{extractors}", sealed)
