"""The store as one object."""

from collections.abc import Callable
from pathlib import Path

from pydantic import TypeAdapter

from edged.access.policy import Policy
from edged.store import crypto, reserve
from edged.store.audit import Audit
from edged.store.database import Database
from edged.store.enrolments import Enrolments
from edged.store.keys import Keys
from edged.store.models import Models
from edged.store.people import People

_POLICY = TypeAdapter(Policy)


class Store:
    """Safe on any thread, and beside other processes. `actor` is whom the audit log names for each act."""

    def __init__(self, database: Database, actor: str, vouched: Callable[[Database], object]) -> None:
        self.db = database
        self.audit = Audit(database, actor, vouched)
        self.people = People(database, self.audit)
        self.enrolments = Enrolments(database, self.audit, self.people)
        self.models = Models(database, self.audit)
        self.keys = Keys(database, self.audit)

    @staticmethod
    def connect(path: Path, key_file: Path) -> Database:
        return reserve.with_room(path.parent, lambda: Database(path, key_file))

    def policy(self) -> Policy:
        return _POLICY.validate_json(self.db.get("policy") or "{}")

    def set_policy(self, policy: Policy, act: str, **about: object) -> None:
        with self.db.transaction():
            self.db.put("policy", _POLICY.dump_json(policy).decode())
            self.audit.act(act, **about)

    def surely(self, write: Callable[[], None]) -> None:
        """A transaction that may draw on the reserved space."""

        def attempt() -> None:
            with self.db.transaction():
                write()

        reserve.with_room(self.db.path.parent, attempt, self.db)

    def rotate_site_key(self) -> None:
        """The key file holds both keys until the store has changed over, so a crash loses neither."""
        db, new = self.db, crypto.new_key()
        with db.transaction():
            old = db.site_key()
            crypto.write_keys(db.key_file, new, old)

            def rewrap(context: str, sealed: bytes) -> bytes:
                return crypto.seal(new, context, crypto.unseal(old, context, sealed))

            for person, wrapped in db.run("SELECT id, key FROM people").fetchall():
                db.run("UPDATE people SET key = ? WHERE id = ?", rewrap(f"key/{person}", wrapped), person)
            db.put("secret", rewrap("secret", db.get("secret")))
            db.put("site_key", crypto.fingerprint(new))
            db.ask_scrub()
            self.audit.act("site_key_rotate")
        with db.transaction():  # holds off a second rotation
            crypto.write_keys(db.key_file, db.site_key())
        db.scrub()
