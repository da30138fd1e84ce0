"""How a reader is doing."""

import collections
import statistics
from typing import Any

from edged.store.store import Store
from edged_drivers.events import State

WINDOW = 40  # touches, for the baseline and for the recent quality alike
_DRIFT = 0.75  # of the baseline


class ReaderHealth:
    def __init__(self, store: Store, name: str) -> None:
        self.state = State(False, detail="the device is being opened")
        self._store = store
        self._setting = f"quality/{name}"
        self._baseline: float | None = store.db.get(self._setting)
        self._forgiven = 0  # retries from before the last reset
        self._counts = {"grant": 0, "deny": 0, "retry": 0}
        self._latencies_ms: collections.deque[float] = collections.deque(maxlen=200)
        self._qualities: collections.deque[float] = collections.deque(maxlen=WINDOW)

    def count(self, outcome: str, latency_s: float, quality: float) -> None:
        self._counts[outcome] += 1
        self._latencies_ms.append(latency_s * 1000)
        self._qualities.append(quality)

    def learn_baseline(self) -> None:
        """The first touches after installation or a reset show what this reader can do."""
        if self._baseline is None and len(self._qualities) == WINDOW:
            self._baseline = statistics.median(self._qualities.copy())
            self._store.db.put(self._setting, self._baseline)

    def reset(self) -> None:
        self._store.db.put(self._setting, None)
        self._baseline, self._forgiven = None, self.state.retries
        self._qualities.clear()

    def report(self) -> dict[str, Any]:
        latencies = sorted(self._latencies_ms.copy())

        def latency_ms(part: float) -> float | None:
            return round(latencies[int(part * len(latencies))], 1) if latencies else None

        return {
            "ready": self.state.ready,
            "fault": self.state.fault,
            "detail": self.state.detail,
            "remedy": self.state.remedy,
            "retries": max(0, self.state.retries - self._forgiven),
            "counts": dict(self._counts),
            "latency_ms": {"median": latency_ms(0.5), "p99": latency_ms(0.99)},
            "warning": self._drift(),
        }

    def _drift(self) -> str | None:
        recent = self._qualities.copy()
        if not self._baseline or len(recent) < WINDOW or statistics.median(recent) >= _DRIFT * self._baseline:
            return None
        return (
            f"picture quality has fallen from {self._baseline:.0%} to {statistics.median(recent):.0%}. "
            "Clean the window or lens and check the aim and light, then run `edged reader reset`."
        )
