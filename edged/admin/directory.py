"""People a page at a time, and edits that do not overwrite each other."""

import bisect
import itertools
import threading
from dataclasses import dataclass
from typing import Unpack

from edged.admin import operators, people, records
from edged.admin.site import Site
from edged.domain.errors import ConflictError, EdgedError
from edged.domain.people import Person
from edged.store import name_index
from edged.store.store import Store

_MOST_FOLLOWED = 50  # changes; after more, reading the index again is quicker


@dataclass(frozen=True)
class PeoplePage:
    items: list[records.Record]
    next: str | None
    damaged: list[str]  # the ids of the records on this page that cannot be read


class Directory:
    """The store's index of names, sorted and kept in memory. It follows the change log."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._revision = 0
        self._lines: list[str] = []  # replaced whole, so that a search needs no lock

    def page(self, site: Site, search: str = "", cursor: str = "", most: int = 50) -> PeoplePage:
        """Those whose name or employee id holds `search`. `cursor` is an earlier page's `next`."""
        store = site.may("see people")
        try:
            after = bytes.fromhex(cursor).decode()
        except ValueError:
            raise EdgedError("that is not a cursor", "Give the `next` of the page before") from None
        lines = self.catch_up(store)
        rest = itertools.islice(lines, bisect.bisect(lines, after), None)
        fitting = list(itertools.islice(name_index.holding(rest, search), most + 1))
        found = store.people.by_ids(list(map(name_index.id_in, fitting[:most])))
        more = fitting[most - 1].encode().hex() if fitting[most:] else None
        return PeoplePage(records.of_each(site, found.people), more, found.damaged)

    def catch_up(self, store: Store) -> list[str]:
        with self._lock, store.reading():
            revision = store.changes.revision("person")
            if not self._revision or not 0 <= revision - self._revision <= _MOST_FOLLOWED:
                self._lines = sorted(store.people.names.lines())
            elif changes := store.changes.since("person", self._revision):
                ends = tuple(f"\0{change.id}" for change in changes)
                lines = [line for line in self._lines if not line.endswith(ends)]
                for id_ in (change.id for change in changes if not change.removed):
                    bisect.insort(lines, name_index.line_of(id_, store.people.by_id(id_)))
                self._lines = lines
            self._revision = revision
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
