"""Audit rows at the hub, keyed by box, incarnation and number, so that each is there once."""

import json
from collections.abc import Iterator

from edged.fleet import sealing
from edged.fleet.hub import Hub
from edged.store import crypto
from edged.store.audit import Event
from edged.store.crypto import DamageError
from edged.store.shared import Membership
from edged.store.store import Store

_BATCH = 500


class Sender:
    """For one connection. The hub says where to go on from, so rows that it has lost are sent again."""

    def __init__(self, store: Store, hub: Hub) -> None:
        self._replica = store.replica
        self._hub = hub
        self._held: dict[str, int] = {}

    def send_some(self) -> bool:
        """False once the hub holds every row."""
        member = self._replica.membership()
        for incarnation, (first, last) in self._replica.incarnations().items():
            if incarnation not in self._held:
                self._held[incarnation] = self._hub.last_logged(member.box, incarnation)
            if rows := self._replica.audit_rows(max(first, self._held[incarnation] + 1), last, _BATCH):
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
                self._held[incarnation] = rows[-1][0]
                return True
        return False


def events(member: Membership, hub: Hub, flaws: list[str]) -> Iterator[tuple[str, Event]]:
    """Box by box. Rows that were altered, or that are missing between two others, are named in `flaws`."""
    last = ("", "", 0)
    while rows := hub.audit(last):
        for box, incarnation, seq, revision, sealed in rows:
            if last[:2] == (box, incarnation) and seq != last[2] + 1:
                flaws.append(f"the hub lacks rows {last[2] + 1} to {seq - 1} of box {box}")
            last, key = (box, incarnation, seq), sealing.key_at(member.keys, revision)
            try:
                time, kind, body = json.loads(crypto.unseal(key, _context(member, *last), sealed))
                yield box, Event(seq, float(time), kind, dict(json.loads(body)))
            except (DamageError, ValueError, TypeError):
                flaws.append(f"row {seq} of box {box} is damaged or was altered")


def _context(member: Membership, box: str, incarnation: str, seq: int) -> str:
    return json.dumps([member.fleet, "audit", box, incarnation, seq])
