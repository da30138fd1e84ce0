"""People a page at a time, and edits that do not overwrite each other."""

import bisect
import itertools
import threading
from dataclasses import dataclass
from typing import Unpack

from edged.admin import operators, people, records
from edged.admin.site import Site
from edged.domain import names
from edged.domain.errors import ConflictError, EdgedError
from edged.domain.people import Person
from edged.store.store import Store


@dataclass(frozen=True)
class PeoplePage:
    items: list[records.Record]
    next: str | None


class Directory:
    """Names are stored encrypted, so they are sorted and searched here. It follows the change log."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._revision = 0
        self._lines: list[str] = []  # sorted; each is a search key, a NUL and an id

    def page(self, site: Site, search: str = "", cursor: str = "", most: int = 50) -> PeoplePage:
        """Those whose name or employee id holds `search`. `cursor` is an earlier page's `next`."""
        store, wanted = site.may("see people"), names.search_key(search)
        try:
            after = bytes.fromhex(cursor).decode()
        except ValueError:
            raise EdgedError("that is not a cursor", "Give the `next` of the page before") from None
        lines = self.catch_up(store)
        rest = itertools.islice(lines, bisect.bisect(lines, after), None)
        fitting = (line for line in rest if wanted in line and wanted in line.rpartition("\0")[0])
        found = list(itertools.islice(fitting, most + 1))
        shown = filter(None, (store.people.by_id(line.rpartition("\0")[2]) for line in found[:most]))
        more = found[most - 1].encode().hex() if found[most:] else None
        return PeoplePage([records.record(site, person) for person in shown], more)

    def catch_up(self, store: Store) -> list[str]:
        with self._lock, store.reading():
            if changes := store.changes.since("person", self._revision):
                changed = {change.id for change in changes}
                lines = [line for line in self._lines if line.rpartition("\0")[2] not in changed]
                for person in filter(None, map(store.people.by_id, changed)):
                    key = names.search_key(f"{person.name} {person.employee_id or ''}")
                    lines.append(f"{key}\0{person.id}")
                self._lines, self._revision = sorted(lines), changes[-1].revision
            return self._lines


def person(site: Site, person_id: str) -> Person:
    return people.current(site.may("see people"), person_id)


def version(one: Person) -> str:
    """It differs whenever their record does."""
    return operators.digest(repr(one))[:16]


def edit(
    site: Site, person_id: str, seen: str | None, name: str | None, **settings: Unpack[people.Settings]
) -> Person:
    """`seen` is the version on which the edit was made."""
    with site.changing("change people") as store:
        if seen is not None and seen != version(people.current(store, person_id)):
            raise ConflictError(
                "someone else has changed this record meanwhile", "Load it again, then repeat your change"
            )
        return people.change(site, person_id, name, **settings)
