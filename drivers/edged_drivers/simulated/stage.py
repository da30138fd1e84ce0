"""What both simulated devices share: the line of people waiting, and the faults switched on."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass
class Visit:
    picture: NDArray[np.uint8]
    done: threading.Event = field(default_factory=threading.Event)


class Line:
    """Visits in turn. One that no driver attends to is given up, so that nobody waits for ever.

    Every method but `join` needs `lock` held.
    """

    def __init__(self, lock: threading.Condition, patience_s: float, gave_up: Callable[[], None]) -> None:
        self._lock, self._patience_s, self._gave_up = lock, patience_s, gave_up
        self._visits: deque[Visit] = deque()
        self._deadline_s = 0.0
        self._watched = False

    @property
    def first(self) -> Visit | None:
        return self._visits[0] if self._visits else None

    def join(self, picture: NDArray[np.uint8]) -> threading.Event:
        visit = Visit(picture)
        with self._lock:
            if not self._visits:
                self.extend_patience()
            self._visits.append(visit)
            if not self._watched:
                self._watched = True
                threading.Thread(target=self._watch, name="simulated-line", daemon=True).start()
            self._lock.notify_all()
        return visit.done

    def extend_patience(self) -> None:
        self._deadline_s = time.monotonic() + self._patience_s

    def leave(self) -> None:
        self._visits.popleft().done.set()
        self.extend_patience()
        self._lock.notify_all()

    def _watch(self) -> None:
        with self._lock:
            while self._visits:
                if (left_s := self._deadline_s - time.monotonic()) > 0:
                    self._lock.wait(left_s)
                else:
                    self._gave_up()
                    self.leave()
            self._watched = False


class Faults(set[str]):
    """The faults in force."""

    def spend(self, fault: str) -> bool:
        """Whether a fault that strikes once strikes now."""
        struck = fault in self
        self.discard(fault)
        return struck


def check_fault(fault: str, known: Mapping[str, str]) -> None:
    if fault not in known:
        raise ValueError(f"there is no fault {fault!r}. Choose one of: {', '.join(known)}.")
