"""People's records, each encrypted under that person's own key."""

import secrets
from dataclasses import fields

from pydantic import TypeAdapter

from edged.access.person import Person
from edged.domain import names
from edged.store import crypto
from edged.store.audit import Audit
from edged.store.crypto import StoreError
from edged.store.database import Database

_RECORD = TypeAdapter(Person)


class People:
    def __init__(self, database: Database, audit: Audit) -> None:
        self._db = database
        self._audit = audit
        self._tag_key = database.secret("names")

    def all(self) -> list[Person]:
        return sorted(self._select("1"), key=lambda person: person.name.casefold())

    def by_id(self, person_id: str) -> Person | None:
        return next(iter(self._select("id = ?", person_id)), None)

    def find(self, name: str) -> Person | None:
        return next(iter(self._select("name_tag = ?", self._tag(name))), None)

    def named(self, name: str) -> Person:
        person = self.find(name)
        if person is None:
            raise StoreError(f"there is nobody named {name!r}", "See `edged person list`")
        return person

    def save(self, person: Person) -> None:
        """Add a person, or change the one with this id."""
        with self._db.transaction():
            namesake, before = self.find(person.name), self.by_id(person.id)
            if namesake and namesake.id != person.id:
                raise StoreError(f"there is already someone named {namesake.name!r}", "Choose another name")
            if person == before:
                return
            key = self.key(person.id) if before else crypto.new_key()
            self._db.run(
                "INSERT INTO people (id, name_tag, key, record) VALUES (?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET name_tag = excluded.name_tag, record = excluded.record",
                person.id,
                self._tag(person.name),
                crypto.seal(self._db.site_key(), f"key/{person.id}", key),
                crypto.seal(key, f"person/{person.id}", _RECORD.dump_json(person)),
            )
            changes = _changes(before or Person(person.id, person.name), person)
            self._audit.act("person_change" if before else "person_add", person=person.id, **changes)

    def remove(self, person: Person) -> None:
        """Destroys their key, record, frames and templates."""
        with self._db.transaction():
            self._db.run("DELETE FROM people WHERE id = ?", person.id)
            self._db.erased()
            self._audit.act("person_remove", person=person.id)
        self._db.scrub()

    def saw(self, person: Person, time: float) -> None:
        self._db.run("UPDATE people SET last_seen = ? WHERE id = ?", time, person.id)

    def key(self, person_id: str) -> bytes:
        with self._db.transaction(write=False):
            wrapped = self._db.value("SELECT key FROM people WHERE id = ?", person_id)
            return crypto.unseal(self._db.site_key(), f"key/{person_id}", wrapped)

    def _tag(self, name: str) -> bytes:
        return crypto.derive(self._tag_key, names.fold(name).encode())

    def _select(self, where: str, *values: object) -> list[Person]:
        with self._db.transaction(write=False):
            site_key = self._db.site_key()
            rows = self._db.run(f"SELECT id, key, record FROM people WHERE {where}", *values).fetchall()
        return [
            _RECORD.validate_json(
                crypto.unseal(crypto.unseal(site_key, f"key/{id_}", key), f"person/{id_}", record)
            )
            for id_, key, record in rows
        ]


def new_person(name: str) -> Person:
    return Person(f"p{secrets.token_hex(8)}", names.clean(name))


def _changes(before: Person, after: Person) -> dict[str, object]:
    """For the audit log, which outlives the person: a name or a card number would identify them."""
    changed = [f.name for f in fields(Person) if getattr(before, f.name) != getattr(after, f.name)]
    return {name: "changed" if name in ("name", "card") else getattr(after, name) for name in changed}
