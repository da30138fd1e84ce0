"""People's records as they are shown, listed and handed over."""

import base64
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from edged.admin.site import Site
from edged.domain import names
from edged.domain.people import Person, PersonState, limit_text
from edged.store.audit import Filter
from edged.store.enrolments import Enrolment


@dataclass(frozen=True)
class EnrolmentRecord:
    trait: str
    label: str
    duress: bool
    enrolled: str
    tried: bool  # false for one from files until it has matched at a reader


@dataclass(frozen=True)
class Record:
    id: str
    name: str
    employee_id: str | None
    state: PersonState
    groups: tuple[str, ...]
    valid_from: str | None
    valid_until: str | None
    suspended: bool
    consent: str | None
    card: int | None  # the first of `cards`
    cards: tuple[int, ...]
    pin: bool
    qr: bool
    require: str | None  # the first of `exceptions`
    exceptions: dict[str, str]
    visitor: bool
    enrolments: list[EnrolmentRecord]


@dataclass(frozen=True)
class Listing:
    records: list[Record]
    damaged: list[str]  # the ids of the records that cannot be read


def record(site: Site, person: Person) -> Record:
    return _record(site, person, site.may("see people").enrolments.of(person.id), site.wall_clock())


def listing(site: Site, search: str = "") -> Listing:
    """Everyone whose name or employee id holds `search`, whatever its case and accents."""
    store, wanted, now = site.may("see people"), names.search_key(search), site.wall_clock()
    enrolled: dict[str, list[Enrolment]] = {}
    for one in store.enrolments.all():
        enrolled.setdefault(one.person, []).append(one)
    everyone = store.people.everyone()
    chosen = (
        p
        for p in everyone.people
        if not wanted or wanted in names.search_key(f"{p.name} {p.employee_id or ''}")
    )
    return Listing([_record(site, one, enrolled.get(one.id, []), now) for one in chosen], everyone.damaged)


def export(site: Site, person: Person) -> dict[str, Any]:
    """All that is held on someone, as JSON. Templates are left out, being computed from the frames."""
    store = site.may("change the site")
    site.record("person_export", person=person.id)
    enrolments = store.enrolments.of(person.id)
    exported = asdict(_record(site, person, enrolments, site.wall_clock()))
    for entry, enrolment in zip(exported["enrolments"], enrolments, strict=True):
        entry["frames"] = [
            {"device": one.device, "geometry": one.geometry, "png": base64.b64encode(one.png).decode()}
            for one in store.enrolments.frames(enrolment)
        ]
    events = store.audit.events(Filter(person=person.id))
    return exported | {"events": [{"time": iso(one.time), "kind": one.kind} | one.body for one in events]}


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")


def _record(site: Site, person: Person, enrolments: Sequence[Enrolment], now: datetime) -> Record:
    was_seen = site.store.doorways.was_seen
    return Record(
        id=person.id,
        name=person.name,
        employee_id=person.employee_id,
        state=person.state(now),
        groups=person.groups,
        valid_from=limit_text(person.valid_from) if person.valid_from else None,
        valid_until=limit_text(person.valid_until) if person.valid_until else None,
        suspended=person.suspended,
        consent=str(person.consent) if person.consent else None,
        card=next(iter(person.cards), None),
        cards=person.cards,
        pin=bool(person.pins),
        qr=person.code is not None,
        require=next(iter(person.exceptions.values()), None),
        exceptions=person.exceptions,
        visitor=person.visit is not None,
        enrolments=[
            EnrolmentRecord(e.trait, e.label, e.duress, iso(e.created), not e.from_files or was_seen(e.id))
            for e in enrolments
        ],
    )
