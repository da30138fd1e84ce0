"""The orthonormal Haar transform of square images, with each image's coefficients as one row."""

import functools
import math
from typing import Any

import numpy as np
import pywt
from numpy.typing import NDArray

Array = NDArray[np.float32]

_AXES = (1, 2)


def decompose(images: Array, depth: int) -> Array:
    """[image, N, N] -> [image, N * N]. N is a multiple of 2**depth."""
    packed: Array = pywt.coeffs_to_array(_wavedec(images, depth), axes=_AXES)[0]
    return packed.reshape(len(images), -1)


def reconstruct(coefficients: Array, depth: int) -> Array:
    """[image, N * N] -> [image, N, N]"""
    size = math.isqrt(coefficients.shape[1])
    bands = pywt.array_to_coeffs(coefficients.reshape(-1, size, size), _layout(size, depth), "wavedec2")
    images: Array = pywt.waverec2(bands, "haar", "periodization", axes=_AXES)
    return images


def _wavedec(images: Array, depth: int) -> Any:
    return pywt.wavedec2(images, "haar", "periodization", depth, axes=_AXES)


@functools.cache
def _layout(size: int, depth: int) -> Any:
    lowpass, *details = pywt.coeffs_to_array(
        _wavedec(np.zeros((1, size, size), np.float32), depth), axes=_AXES
    )[1]
    return [(slice(None), *lowpass[1:]), *details]
