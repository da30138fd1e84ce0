"""Administering people."""

import base64
import dataclasses
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from edged.access.person import MAX_CARD, Person
from edged.access.requirement import Requirement
from edged.domain import names
from edged.domain.errors import EdgedError
from edged.domain.factors import Trait
from edged.site.site import Site
from edged.store.audit import Filter
from edged.store.enrolments import Enrolment
from edged.store.people import new_person


def add(site: Site, name: str, **settings: Any) -> Person:
    with site.store.db.transaction():
        return _save(site, new_person(name), settings)


def change(site: Site, name: str, **settings: Any) -> Person:
    with site.store.db.transaction():
        return _save(site, site.store.people.named(name), settings)


def check(person: Person, others: Iterable[Person]) -> None:
    if person.valid_from and person.valid_until and person.valid_until < person.valid_from:
        raise EdgedError(f"the last day, {person.valid_until}, precedes the first", "Correct one of them")
    if person.card is not None:
        if not 0 < person.card <= MAX_CARD:
            raise EdgedError(f"{person.card} is not a card number", f"Give one from 1 to {MAX_CARD}")
        for other in others:
            if other.card == person.card and other.id != person.id:
                raise EdgedError(f"card {person.card} is {other.name}'s", "Give each person their own")


def remove(site: Site, person: Person) -> None:
    site.store.people.remove(person)
    site.tell_daemon()


def unenrol(site: Site, name: str, trait: Trait, label: str | None) -> Enrolment:
    person = site.store.people.named(name)
    enrolled = [one for one in site.store.enrolments.of(person.id) if one.trait == trait]
    chosen = [one for one in enrolled if label is None or one.label == names.fold(label)]
    if len(chosen) != 1:
        labels = ", ".join(one.label for one in enrolled)
        step = f"Name one with --label: {labels}." if enrolled else "See `edged person show`."
        raise EdgedError(f"{person.name} has {len(chosen) or 'no'} such {trait} enrolments", step[:-1])
    site.store.enrolments.remove(chosen[0])
    site.store.db.scrub()
    site.tell_daemon()
    return chosen[0]


def describe(person: Person, enrolments: Sequence[Enrolment]) -> dict[str, Any]:
    record = dataclasses.asdict(person)
    dates = {key: str(record[key]) for key in ("valid_from", "valid_until", "consent") if record[key]}
    enrolled = [
        {"trait": one.trait, "label": one.label, "duress": one.duress, "enrolled": _iso(one.created)}
        for one in enrolments
    ]
    return record | dates | {"enrolments": enrolled}


def listing(site: Site) -> list[dict[str, Any]]:
    enrolled: dict[str, list[Enrolment]] = {}
    for one in site.store.enrolments.all():
        enrolled.setdefault(one.person, []).append(one)
    return [describe(person, enrolled.get(person.id, [])) for person in site.store.people.all()]


def export(site: Site, name: str) -> dict[str, Any]:
    """All that is held on someone. Templates are left out, being computed from the frames."""
    store = site.store
    person = store.people.named(name)
    store.audit.act("person_export", person=person.id)
    enrolments = store.enrolments.of(person.id)
    record = describe(person, enrolments)
    for entry, enrolment in zip(record["enrolments"], enrolments, strict=True):
        entry["frames"] = [
            {"device": one.device, "geometry": one.geometry, "png": base64.b64encode(one.png).decode()}
            for one in store.enrolments.frames(enrolment)
        ]
    events = store.audit.events(Filter(person=person.id))
    return record | {"events": [{"time": _iso(one.time), "kind": one.kind} | one.body for one in events]}


def _save(site: Site, person: Person, settings: dict[str, Any]) -> Person:
    if "name" in settings:
        settings["name"] = names.clean(settings["name"])
    if settings.get("require"):
        settings["require"] = str(Requirement.parse(settings["require"]))
    if "groups" in settings:
        settings["groups"] = tuple(sorted({site.store.policy().group(name) for name in settings["groups"]}))
    person = dataclasses.replace(person, **settings)
    check(person, site.store.people.all() if person.card else ())
    site.store.people.save(person)
    return person


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
