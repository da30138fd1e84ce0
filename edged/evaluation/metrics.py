"""Error rates from scores. Higher is more alike, and a score equal to the threshold is accepted."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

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


def student(rates: Sequence[float]) -> tuple[float, float]:
    """Student's 90% interval for the mean of two or more runs' rates."""
    # With t = sqrt(n - 1) tan(angle), the density of the angle is a power of its cosine.
    edges = np.linspace(0, np.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (len(rates) - 2))
    t = np.sqrt(len(rates) - 1) * np.tan(np.interp(0.9 * mass[-1], mass, edges[1:]))
    mean, reach = np.mean(rates), t * np.std(rates, ddof=1) / np.sqrt(len(rates))
    return max(float(mean - reach), 0.0), min(float(mean + reach), 1.0)


def wilson(rate: float, trials: int, confidence: float) -> tuple[float, float]:
    """Wilson's interval for a rate seen in independent trials; it has a width even at 0 and 1."""
    pull = NormalDist().inv_cdf((1 + confidence) / 2) ** 2 / trials
    middle, reach = rate + pull / 2, (pull * (rate * (1 - rate) + pull / 4)) ** 0.5
    low, high = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
    return (low if rate > 0 else 0.0), (high if rate < 1 else 1.0)
