"""How much of the daemon one key may use."""

import math
import threading
from dataclasses import dataclass, field

MESSAGES_PER_S = 500
MAX_REQUESTS = 8  # under way at once


@dataclass
class Allowance:
    left: float = MESSAGES_PER_S
    filled_s: float = 0.0
    warned_s: float = -math.inf
    slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(MAX_REQUESTS))

    def take(self, now_s: float) -> bool:
        self.left = min(MESSAGES_PER_S, self.left + (now_s - self.filled_s) * MESSAGES_PER_S)
        self.filled_s = now_s
        if self.left < 1:
            return False
        self.left -= 1
        return True
