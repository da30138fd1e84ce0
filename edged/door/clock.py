"""The clock that every process of a door shares."""

import time


def now_s() -> float:
    """Monotonic, and it counts the time for which the box was suspended."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)
