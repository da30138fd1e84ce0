"""People take turns at a reader, however fast a program asks for them."""

import time
from collections import deque
from typing import Generic, TypeVar

from edged_drivers.keystrokes import BURST_GAP_S

PAUSE_S = 3 * BURST_GAP_S

Turn = TypeVar("Turn")


class Turns(Generic[Turn]):
    """Any thread may add. The one that takes finds nothing for a while at first, and after each turn."""

    def __init__(self) -> None:
        self._waiting: deque[Turn] = deque()
        self._next_s: float | None = None

    def add(self, turn: Turn) -> None:
        self._waiting.append(turn)

    def pause(self) -> None:
        self._next_s = None

    def take(self) -> Turn | None:
        if self._next_s is None:
            self._next_s = time.monotonic() + PAUSE_S
        if not self._waiting or time.monotonic() < self._next_s:
            return None
        self.pause()
        return self._waiting.popleft()
