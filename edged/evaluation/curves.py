"""What is kept of a set of scores once they are let go: rates and curves, and nothing of any person."""

from dataclasses import dataclass

import numpy as np

from edged.evaluation.metrics import Floats
from edged.evaluation.protocols import Scores

FAR_GRID = np.logspace(-7, 0, 281)
RANKS = 20
_BINS = 60


@dataclass(frozen=True)
class Curves:
    eer: float
    gar: float  # at a FAR of 0.01%
    genuines: int
    impostors: int
    frr: Floats  # at each rate of FAR_GRID
    cmc: Floats  # the share of probes whose subject is within each rank, from 1
    edges: Floats
    genuine: Floats  # the share of the scores in each bin
    impostor: Floats


def curves_of(scores: Scores) -> Curves:
    genuine, impostor, tradeoff = scores.genuine, scores.impostor, scores.tradeoff
    # A few wild scores would squeeze all the others into one bin, so they are counted at the ends.
    low = min(np.quantile(impostor, 0.001), np.quantile(genuine, 0.01))
    high = max(np.quantile(genuine, 0.99), np.quantile(impostor, 0.999))
    edges = np.histogram_bin_edges([low, high], _BINS)
    shares = [np.histogram(each.clip(low, high), edges)[0] / len(each) for each in (genuine, impostor)]
    return Curves(
        tradeoff.eer,
        1 - tradeoff.frr_at(0.0001),
        len(genuine),
        len(impostor),
        np.array([tradeoff.frr_at(far) for far in FAR_GRID]),
        (scores.ranks[:, None] <= np.arange(1, RANKS + 1)).mean(axis=0),
        edges,
        *shares,
    )
