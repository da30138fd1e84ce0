"""Enrolled fingers, hands and faces: the frames, which are the record, and templates, which are a cache."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from edged.domain.factors import Trait
from edged.store import crypto
from edged.store.audit import Audit
from edged.store.database import Database
from edged.store.people import People


@dataclass(frozen=True, slots=True)
class Enrolment:
    id: int  # never used twice
    person: str
    trait: Trait
    label: str
    duress: bool
    created: float


@dataclass(frozen=True)
class StoredFrame:
    png: bytes
    device: str
    geometry: dict[str, Any]


class Enrolments:
    def __init__(self, database: Database, audit: Audit, people: People) -> None:
        self._db = database
        self._audit = audit
        self._people = people

    def all(self, trait: Trait | None = None, after: int = 0) -> list[Enrolment]:
        """The people seen most recently come first."""
        return self._select("trait = coalesce(?, trait) AND e.id > ?", trait, after)

    def of(self, person_id: str) -> list[Enrolment]:
        return self._select("person = ?", person_id)

    def add(
        self, person_id: str, trait: Trait, label: str, duress: bool, frames: Sequence[StoredFrame]
    ) -> Enrolment:
        with self._db.transaction():
            values = (person_id, trait, label, duress, time.time())
            row = self._db.run("INSERT INTO enrolments VALUES (NULL, ?, ?, ?, ?, ?)", *values).lastrowid
            enrolment, key = Enrolment(row or 0, *values), self._people.key(person_id)
            for position, frame in enumerate(frames):
                about = json.dumps({"device": frame.device, "geometry": frame.geometry}).encode()
                sealed = crypto.seal(key, _context(enrolment, f"frame/{position}"), _pack([about, frame.png]))
                self._db.run("INSERT INTO frames VALUES (?, ?, ?)", enrolment.id, position, sealed)
            self._db.revise()
            self._audit.act("enrol", person=person_id, trait=trait, enrolment=enrolment.id, duress=duress)
        return enrolment

    def remove(self, enrolment: Enrolment) -> None:
        """Call `scrub` once the transaction has ended."""
        with self._db.transaction():
            self._db.run("DELETE FROM enrolments WHERE id = ?", enrolment.id)
            self._db.erased()
            self._audit.act("unenrol", person=enrolment.person, trait=enrolment.trait, enrolment=enrolment.id)

    def frames(self, enrolment: Enrolment) -> list[StoredFrame]:
        """Empty if it has been removed meanwhile."""
        frames = []
        with self._db.transaction(write=False):
            sql = "SELECT position, sealed FROM frames WHERE enrolment = ? ORDER BY position"
            for position, sealed in self._db.run(sql, enrolment.id).fetchall():
                about, png = self._open(enrolment, f"frame/{position}", sealed)
                frames.append(StoredFrame(png, **json.loads(about)))
        return frames

    def templates(self, enrolment: Enrolment, extractor: str, version: int) -> list[bytes] | None:
        """None unless exactly this version of the extractor made them, and they are sound."""
        with self._db.transaction(write=False):
            sql = "SELECT sealed FROM templates WHERE enrolment = ? AND extractor = ? AND version = ?"
            sealed = self._db.value(sql, enrolment.id, extractor, version)
            try:
                return None if sealed is None else self._open(enrolment, f"{extractor}/{version}", sealed)
            except crypto.StoreError:
                return None

    def cache(self, enrolment: Enrolment, extractor: str, version: int, templates: Sequence[bytes]) -> None:
        with self._db.transaction():
            if self._db.value("SELECT 1 FROM enrolments WHERE id = ?", enrolment.id):
                context = _context(enrolment, f"{extractor}/{version}")
                sealed = crypto.seal(self._people.key(enrolment.person), context, _pack(templates))
                sql = "INSERT OR REPLACE INTO templates VALUES (?, ?, ?, ?)"
                self._db.run(sql, enrolment.id, extractor, version, sealed)

    def _open(self, enrolment: Enrolment, what: str, sealed: bytes) -> list[bytes]:
        return _unpack(crypto.unseal(self._people.key(enrolment.person), _context(enrolment, what), sealed))

    def _select(self, where: str, *values: object) -> list[Enrolment]:
        rows = self._db.run(
            "SELECT e.id, person, trait, label, duress, created FROM enrolments e "
            f"JOIN people ON people.id = person WHERE {where} ORDER BY last_seen DESC, e.id",
            *values,
        )
        return [Enrolment(*row[:4], bool(row[4]), row[5]) for row in rows]  # type: ignore[call-arg]


def _context(enrolment: Enrolment, what: str) -> str:
    return f"{enrolment.person}/{enrolment.trait}/{enrolment.id}/{what}"


def _pack(parts: Sequence[bytes]) -> bytes:
    return b"".join(len(part).to_bytes(4) + part for part in parts)


def _unpack(data: bytes) -> list[bytes]:
    parts, at = [], 0
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4])
        parts.append(data[at + 4 : end])
        at = end
    return parts
