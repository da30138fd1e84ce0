"""Bringing one store and the hub into step, in both directions."""

import itertools
from collections.abc import Callable, Iterable, Sequence

from edged.domain import names
from edged.domain.errors import ConflictError
from edged.fleet import sealing
from edged.fleet.hub import Hub, News
from edged.fleet.sealing import Row
from edged.store.replica import register
from edged.store.replica.values import Item, Lockdowns, Membership
from edged.store.store import Store

_TRIES = 20
_SLICE = 500  # objects that are stored between two looks for a lock-down; about 0.1 s
_EVERYTHING = "*"


class Exchange:
    """For one thread. Several processes may each have one on the same store."""

    def __init__(self, store: Store, hub: Hub) -> None:
        self.hub = hub
        self._store = store
        self._replica = store.replica

    def catch_up(self) -> None:
        while self.step():
            pass

    def step(self) -> bool:
        """Restrictions in and out, then a few enrolments. False once there are no more of those."""
        self.pull()
        self.send_unsent()
        return self.pull_enrolments()

    def pull(self) -> Membership:
        """All but new enrolments, in one transaction: a part could grant what the whole does not."""
        while True:
            seen = self._replica.membership()
            news = self.hub.news(seen)
            if news.revision == seen.revision:
                return seen
            ahead, items = self._open(seen, news)
            with self._replica.following():
                member = self._replica.membership()
                if (member.fleet, member.revision) == (seen.fleet, seen.revision):  # or the news is stale
                    return self._take(member, ahead, items)

    def peek(self) -> Membership:
        """With the newest keys and lock-downs. It needs no turn at the records."""
        seen = self._replica.membership()
        return self._open(seen, self.hub.news(seen, urgent=True))[0]

    def recall_lockdowns(self) -> None:
        """Read them all again, since the file that holds them may have been replaced by an older copy."""
        self._read_lockdowns(self.pull(), 0)

    def send(self, make: Callable[[Membership], Sequence[Item]]) -> None:
        """Make one change at the hub, in a transaction of the store.

        Other boxes' changes that came first are taken up, unless they concern the same thing.
        """
        member = self._replica.membership()
        for _ in range(_TRIES):
            items = make(member)
            if not items:
                return
            revision = member.revision + 1
            if mark := self.hub.change(member, [sealing.seal(member, item, revision) for item in items]):
                for item in items:
                    member = _learn(member, item, revision)
                    if item.kind in register.KINDS:
                        self._replica.register.put(item)
                self._lock(member, [(item, revision) for item in items], sent=True)
                self._replica.remember(member.but(revision=revision, mark=mark))
                return
            news = self.hub.news(member)
            ahead, theirs = self._open(member, news)
            added = {one for row in news.rows if row.parent for one in (row.parent, "enrolments")}
            locks = all(any(one.kind == "lockdown" for one in side) for side in (items, theirs))
            if locks or _clash(_subjects(items), _subjects(theirs) | added):
                break
            member = self._take(member, ahead, theirs)
        raise ConflictError(
            "another box changed the same thing at the same moment, so this change was not made",
            "Look at how it stands now, and try again",
        )

    def send_unsent(self) -> None:
        replica = self._replica
        if replica.lockdowns().unsent:
            self.swap_lockdowns()
        for tries_left in reversed(range(_TRIES)):
            if not replica.membership().unsent:
                return
            try:
                with replica.following():
                    self.send(self._unsent)
                    replica.remember(replica.membership().but(unsent=()))
            except ConflictError:
                if not tries_left:
                    raise
                self.pull()

    def swap_lockdowns(self) -> None:
        """Take and send lock-downs alone. It needs no turn at the records, so no import holds it up."""
        for _ in range(_TRIES):
            ahead = self.peek()
            if ahead.role != "admin" and self._replica.lockdowns().unsent:
                self._replica.change_lockdowns(ahead, _without_repeats)
            items = [Item(kind="lockdown", id=door) for door in self._replica.lockdowns().unsent]
            if not items:
                return
            revision = ahead.revision + 1
            if self.hub.change(ahead, [sealing.seal(ahead, item, revision) for item in items]):
                self._lock(ahead, [(item, revision) for item in items], sent=True)
                return
        raise ConflictError("other boxes keep the hub busy", "Try again")

    def _unsent(self, member: Membership) -> list[Item]:
        touched = dict.fromkeys((one.kind, one.id) for one in member.unsent)
        return [self._replica.item(member, *name) for name in touched]

    def pull_enrolments(self) -> bool:
        """A few. False once there are no more."""
        seen = self._replica.membership()
        rows = self.hub.enrolments(seen)
        if rows:
            items = [item for row in rows if (item := self._unseal(seen, row))]
            with self._replica.following():
                member = self._replica.membership()
                if member == seen:  # otherwise one of them may have been removed since
                    self._replica.take(member, items)
                    self._replica.remember(member.but(enrolled=(rows[-1].revision, rows[-1].id)))
        return bool(rows)

    def _open(self, member: Membership, news: News) -> tuple[Membership, list[Item]]:
        """Lock-downs take hold here, without waiting for a turn at the records."""
        opened = []
        for count, row in enumerate(news.rows, 1):
            if count % (10 * _SLICE) == 0:
                self._read_lockdowns(member, news.revision)
            if (row.kind != "enrolment" or row.removed) and (item := self._unseal(member, row)):
                member = _learn(member, item, row.revision)
                opened.append((item, row.revision))
        self._lock(member, opened)
        return member.but(revision=news.revision, mark=news.mark), [item for item, _ in opened]

    def _take(self, member: Membership, ahead: Membership, items: Sequence[Item]) -> Membership:
        for start in range(0, len(items), _SLICE):
            if start:
                self._read_lockdowns(ahead, ahead.revision)
            self._replica.take(member, items[start : start + _SLICE])
        member = ahead.but(unsent=member.unsent, enrolled=member.enrolled)
        self._replica.remember(member)
        return member

    def _read_lockdowns(self, member: Membership, after: int) -> None:
        rows = self.hub.lockdowns(after)
        self._lock(member, [(item, row.revision) for row in rows if (item := sealing.unseal(member, row))])

    def _lock(self, member: Membership, items: Iterable[tuple[Item, int]], *, sent: bool = False) -> None:
        news = {item.id: (revision, not item.removed) for item, revision in items if item.kind == "lockdown"}

        def merged(old: Lockdowns) -> Lockdowns:
            known = old.known | {door: max(new, old.known.get(door, new)) for door, new in news.items()}
            done = {door for door, (_, locks) in news.items() if locks and sent}
            return Lockdowns(known=known, unsent=old.unsent - done)

        if news:
            self._replica.change_lockdowns(member, merged, theirs=not sent)

    def _unseal(self, member: Membership, row: Row) -> Item | None:
        """One bad object must not hold up the removals behind it."""
        item = sealing.unseal(member, row)
        if item is None:
            detail = (
                f"the hub gave a {row.kind} that no box of the fleet wrote, so a change may be missing here"
            )
            self._store.alarms.raise_("fleet_forgery", names.printable(detail))
        return item


def _without_repeats(old: Lockdowns) -> Lockdowns:
    """A lock-down that the hub has already may be an administrator's, which this box may not write over."""
    return old.but(unsent=old.unsent - Lockdowns(known=old.known).locked)


def _learn(member: Membership, item: Item, revision: int) -> Membership:
    if item.kind == "key" and (sealed := item.sealed_keys.get(member.login.user)):
        return member.but(keys=member.keys | {revision: sealing.unseal_with(member.private, sealed)})
    return member


def _subjects(items: Iterable[Item]) -> set[str]:
    """What a change was checked against: two changes that share none of it can be made in either order."""
    found = set()
    for item in items:
        if item.kind in ("person", "enrolment", "policy"):
            found.add(_EVERYTHING if item.kind == "policy" else item.id)
        if item.enrolment:
            found |= {item.enrolment.person, "enrolments"}
        if person := item.person:
            texts = (f"name {names.key(text)}" for text in (person.name, person.employee_id) if text)
            found.update(itertools.chain(texts, map(str, person.cards), (pin.tag for pin in person.pins)))
    return found


def _clash(ours: set[str], theirs: set[str]) -> bool:
    return bool(ours and theirs and (ours & theirs or _EVERYTHING in ours | theirs))
