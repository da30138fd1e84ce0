"""How many were let in and kept out each day."""

import collections
import itertools
import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from edged.admin.site import Site
from edged.store.outline import Counts, Filter
from edged.store.pacing import gently

MOST_DAYS = 56


@dataclass(frozen=True)
class Day:
    day: date
    granted: int
    denied: int  # with those who were asked to try again, or for a further factor


@dataclass(frozen=True)
class Use:
    items: list[Day]  # oldest first, up to today
    whole: bool  # false while the log is still being counted


class Usage:
    """This box's comes from the outline of its log. A fleet's is counted here, from the rows at the hub."""

    def __init__(self) -> None:
        self._fleet: Counts | None = None
        self._counted = 0  # the hub's number for the last row

    def by_day(self, site: Site, door: str | None, days: int, *, fleet: bool = False) -> Use:
        store, today = site.may("see history"), site.wall_clock().date()
        if fleet:
            counts, whole = self._fleet or collections.Counter(), self._fleet is not None
            door = door and store.replica.membership().full_name(door)
        else:
            counts, whole = store.audit.outline.counts(site.config.zone)
        sums: collections.Counter[tuple[date, str | None]] = collections.Counter()
        for (day, kind, at, outcome), count in counts.items():
            if kind == "decision" and door in (None, at):
                sums[day, outcome] += count
        shown = (today - timedelta(back) for back in reversed(range(days)))
        return Use([Day(day, sums[day, "grant"], sums[day, "deny"]) for day in shown], whole)

    def count_fleet(self, site: Site) -> None:
        """Add the rows that have reached the hub since the last call. For a thread of its own."""
        if not site.store.replica.oversees:
            return
        from edged.admin import overview

        counts, last = collections.Counter(self._fleet), self._counted
        recent = overview.search(site, Filter(since=time.time() - MOST_DAYS * 86_400))
        for event in gently(itertools.takewhile(lambda event: event.seq > self._counted, recent)):
            day = datetime.fromtimestamp(event.time, site.config.zone).date()
            counts[day, event.kind, event.body.get("door"), event.body.get("outcome")] += 1
            last = max(last, event.seq)
        self._fleet, self._counted = counts, last
