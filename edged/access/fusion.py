"""The default fusion: calibrated false-match rates in, one false-match rate out."""

import math
from collections.abc import Sequence

_SMALLEST = 1e-300


def fisher(fmrs: Sequence[float]) -> float:
    """The chance that a stranger's factors, taken as independent, give a product this small."""
    surprise = -sum(math.log(min(1.0, max(fmr, _SMALLEST))) for fmr in fmrs)
    return math.exp(-surprise) * sum(surprise**k / math.factorial(k) for k in range(len(fmrs)))
