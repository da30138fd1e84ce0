"""Slowing a reader at which strangers keep trying."""

import math
from dataclasses import dataclass

FREE_FAILURES = 5
FORGET_AFTER_S = 300.0


@dataclass(frozen=True)
class Throttle:
    failures: int = 0
    failed_s: float = -math.inf

    def failed(self, now_s: float) -> "Throttle":
        recent = self.failures if now_s - self.failed_s < FORGET_AFTER_S else 0
        return Throttle(recent + 1, now_s)

    def wait_s(self, now_s: float, max_delay_s: float) -> float:
        """Two seconds after the fifth failure in a row, doubling with each one more, up to the cap."""
        if self.failures < FREE_FAILURES:
            return 0.0
        delay_s = min(max_delay_s, 2.0 ** min(self.failures - FREE_FAILURES + 1, 16))
        return max(0.0, self.failed_s + delay_s - now_s)
