"""The default fusion: calibrated false-match rates in, one false-match rate out."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SMALLEST = 1e-300


def fused_fmr(fmrs: ArrayLike) -> NDArray[np.float64]:
    """The chance that a stranger's traits, taken as independent, give a product this small. [..., trait]"""
    total = -np.log(np.clip(np.asarray(fmrs, np.float64), _SMALLEST, 1.0))
    surprise = total.sum(axis=-1)
    terms = sum(surprise**k / math.factorial(k) for k in range(total.shape[-1]))  # Fisher's method
    return np.asarray(np.exp(-surprise) * terms)


def evidence(fmrs: ArrayLike) -> NDArray[np.float64]:
    """The fusion as one score for curves, in powers of ten. [..., trait] -> [...]

    A door asks for a small fused rate and for each trait's own support. Here the second condition is a
    cap: no trait can lift the score more than eight powers of ten above what the weakest trait gives.
    """
    rates = np.clip(np.asarray(fmrs, np.float64), _SMALLEST, 1.0)
    fused = -np.log10(np.maximum(fused_fmr(rates), _SMALLEST))
    return np.asarray(np.minimum(fused, 8 - np.log10(rates.max(axis=-1))))
