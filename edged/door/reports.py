"""A door's reports, kept until the daemon has answered each."""

import collections
import itertools
import secrets

from edged.wire.messages import DoorEvent, Report

_MAX_KEPT = 1000
_AGAIN_S = 1.0


class Reports:
    """One is under way at a time, which keeps them in order and within the daemon's limits."""

    def __init__(self) -> None:
        self._waiting: collections.deque[Report] = collections.deque(maxlen=_MAX_KEPT)
        self._refs = itertools.count(1 + secrets.randbits(48))  # unlike those of this key's last client
        self._due_s = 0.0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, event: DoorEvent, decision_id: str | None) -> None:
        self._waiting.append(Report(ref=next(self._refs), event=event, id=decision_id))

    def due(self, now_s: float) -> Report | None:
        """The report to send now, for the first time or again."""
        if not self._waiting or now_s < self._due_s:
            return None
        self._due_s = now_s + _AGAIN_S
        return self._waiting[0]

    def answered(self, ref: int | None) -> None:
        if self._waiting and self._waiting[0].ref == ref:
            self._waiting.popleft()
            self._due_s = 0.0
