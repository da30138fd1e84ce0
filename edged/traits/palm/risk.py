"""From agreement to a score, and from a score to the chance that a stranger reaches it."""

import numpy as np
from numpy.typing import NDArray

from edged.transforms.directional import Floats

Doubles = NDArray[np.float64]


def score(agreement: Floats, probe_spread: float, reference_spreads: Floats) -> Floats:
    return agreement


def fmr(scores: Doubles, references: NDArray[np.int64]) -> Doubles:
    return np.minimum(references * 10 ** (-(scores - 0.12) / 0.015), 1)
