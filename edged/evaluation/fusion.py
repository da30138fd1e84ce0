"""The default fusion as a score, for curves."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edged.access.fusion import fisher

_SMALLEST = 1e-300


def evidence(fmrs: ArrayLike) -> NDArray[np.float64]:
    """The fusion as one score for curves, in powers of ten. [..., trait] -> [...]

    A door asks for a small fused rate and for each trait's own support. Here the second condition is a
    cap: no trait can lift the score more than eight powers of ten above what the weakest trait gives.
    """
    rates = np.clip(np.asarray(fmrs, np.float64), _SMALLEST, 1.0)
    fused = -np.log10(np.maximum(np.apply_along_axis(lambda row: fisher(row.tolist()), -1, rates), _SMALLEST))
    return np.asarray(np.minimum(fused, 8 - np.log10(rates.max(axis=-1))))
