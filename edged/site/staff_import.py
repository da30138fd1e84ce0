"""Bringing the site's people into line with a staff list. Nobody is removed for being absent from it."""

import dataclasses
from dataclasses import dataclass

from edged.access.person import Person
from edged.domain.errors import EdgedError
from edged.site import people, rules
from edged.site.site import Site
from edged.site.staff_list import StaffList
from edged.store.people import new_person


@dataclass(frozen=True)
class Change:
    person: Person
    is_new: bool
    settings: dict[str, object]


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    new_groups: list[str]
    unchanged: int


def plan(site: Site, staff: StaffList) -> Plan:
    everyone = {person.name.casefold(): person for person in site.store.people.all()}
    changes, lines = [], []
    for row in staff.rows:
        before = everyone.get(row.name.casefold())
        start = before or new_person(row.name)
        settings = {key: value for key, value in row.settings.items() if getattr(start, key) != value}
        if settings or before is None:
            everyone[row.name.casefold()] = after = dataclasses.replace(start, **settings)
            changes.append(Change(after, before is None, settings))
            lines.append(row.line)
    holders: dict[int | None, list[Person]] = {}
    for person in everyone.values():
        holders.setdefault(person.card, []).append(person)
    for line, change in zip(lines, changes, strict=True):
        try:
            people.check(change.person, holders[change.person.card])
        except EdgedError as error:
            raise EdgedError(f"line {line}: {error.cause}", f"{error.remedy}. Nothing was changed") from None
    groups = {group for change in changes for group in change.person.groups}
    return Plan(changes, sorted(groups - set(site.store.policy().groups)), len(staff.rows) - len(changes))


def apply(site: Site, staff: StaffList) -> None:
    """All or nothing. The plan is made again, since someone may have been changed since it was shown."""
    with site.store.db.transaction():
        fresh = plan(site, staff)
        for group in fresh.new_groups:
            rules.add_group(site, group)
        for change in fresh.changes:
            site.store.people.save(change.person)
