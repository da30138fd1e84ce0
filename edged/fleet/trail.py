"""Audit rows at the hub, keyed by box, incarnation and number, so that each is there once."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from edged.fleet import reports, sealing
from edged.fleet.hub import AuditRow, Hub
from edged.store import crypto
from edged.store.audit import Event
from edged.store.crypto import DamageError
from edged.store.replica.values import Membership
from edged.store.store import Store

_BATCH = 500
_SKEW_S = 86_400.0  # how far a box's clock may be ahead of the hub's before a search by time misses its rows


class Logged(NamedTuple):
    box: str
    arrival: int  # its number among all boxes' rows
    event: Event


class Sender:
    """For one connection. The hub says where to go on from, so rows that it has lost are sent again."""

    def __init__(self, store: Store, hub: Hub) -> None:
        self.held: dict[str, int] = {}  # the hub's last row, by incarnation
        self._replica = store.replica
        self._hub = hub

    def send_all(self) -> None:
        while self.send_some():
            pass

    def send_some(self) -> bool:
        """False once the hub holds every row."""
        member = self._replica.membership()
        for incarnation, (first, last) in self._replica.incarnations().items():
            if incarnation not in self.held:
                self.held[incarnation] = self._hub.last_logged(member.box, incarnation)
            if rows := self._replica.audit_rows(max(first, self.held[incarnation] + 1), last, _BATCH):
                key = sealing.key_at(member.keys, member.revision + 1)
                sealed = {
                    seq: crypto.seal(
                        key,
                        _context(member, member.box, incarnation, seq),
                        json.dumps(rest, default=repr).encode(),
                    )
                    for seq, *rest in rows
                }
                self._hub.log(incarnation, member.revision + 1, sealed)
                self.held[incarnation] = rows[-1][0]
                return True
        return False


def by_box(member: Membership, hub: Hub, flaws: list[str], since: float | None = None) -> Iterator[Logged]:
    """Rows that were altered, or are missing between two others or from the end, are named in `flaws`."""
    promised = {
        (box, incarnation): seq
        for box, heard in reports.read(hub, member).items()
        for incarnation, seq in heard.report.logged.items()
    }
    last: tuple[str, str, int] = ("", "", 0)
    ends: dict[tuple[str, str], int] = {}
    while rows := hub.audit_after(last, _received_since(since)):
        for row in rows:
            if last[:2] == row[:2] and row.seq != last[2] + 1:
                flaws.append(f"the hub lacks rows {last[2] + 1} to {row.seq - 1} of box {row.box}")
            last, ends[row.box, row.incarnation] = (row.box, row.incarnation, row.seq), row.seq
            if one := _opened(member, row):
                yield one
            else:
                flaws.append(f"row {row.seq} of box {row.box} is damaged or was altered")
    for (box, incarnation), seq in promised.items() if since is None else ():
        if ends.get((box, incarnation), 0) < seq:
            flaws.append(f"the hub lacks the last rows of box {box}, up to {seq}")


def newest_first(member: Membership, hub: Hub, before: int | None, since: float | None) -> Iterator[Logged]:
    """In the order in which they reached the hub. Damaged rows are passed over."""
    while rows := hub.audit_before(before, _received_since(since)):
        yield from filter(None, (_opened(member, row) for row in rows))
        before = rows[-1].arrival


def _received_since(since: float | None) -> float:
    return max(0.0, (since or 0.0) - _SKEW_S)


def _opened(member: Membership, row: AuditRow) -> Logged | None:
    key, context = sealing.key_at(member.keys, row.revision), _context(member, *row[:3])
    try:
        time, kind, body = json.loads(crypto.unseal(key, context, row.sealed))
        return Logged(row.box, row.arrival, Event(row.seq, float(time), kind, dict(json.loads(body))))
    except (DamageError, ValueError, TypeError):
        return None


def _context(member: Membership, box: str, incarnation: str, seq: int) -> str:
    return json.dumps([member.fleet, "audit", box, incarnation, seq])
