"""Error rates from scores. Higher is more alike, and a score equal to the threshold is accepted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Tradeoff:
    """Both error rates at each threshold that matters, from accepting everyone to accepting nobody."""

    far: Floats
    frr: Floats

    @property
    def eer(self) -> float:
        """Where the two rates cross, on the straight line between the thresholds on either side."""
        gap = self.frr - self.far
        after = int(np.argmax(gap >= 0))
        part = -gap[after - 1] / (gap[after] - gap[after - 1])
        return float(self.frr[after - 1] + part * (self.frr[after] - self.frr[after - 1]))

    def frr_at(self, far: float) -> float:
        """At the loosest threshold that accepts no more than this share of impostors."""
        return float(self.frr[np.argmax(self.far <= far)])


def tradeoff(genuine: Floats, impostor: Floats) -> Tradeoff:
    genuine, impostor = np.sort(genuine), np.sort(impostor)
    # Between two genuine scores only FAR moves, so the curve's corners lie at and just above each of them.
    thresholds = np.unique(np.concatenate([[-np.inf, np.inf], genuine, np.nextafter(genuine, np.inf)]))
    far = (len(impostor) - np.searchsorted(impostor, thresholds)) / len(impostor)
    return Tradeoff(far, np.searchsorted(genuine, thresholds) / len(genuine))


def ranks(scores: Floats, mated: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The place of the best mate, for each row of [probe, subject] that has one. A tie counts against it."""
    best = np.where(mated, scores, -np.inf).max(axis=1, keepdims=True)
    ahead: NDArray[np.int64] = ((scores >= best) & ~mated).sum(axis=1)
    return 1 + ahead[mated.any(axis=1)]
