"""The contourlet transform (Do and Vetterli, 2005): a Laplacian pyramid, then a directional filter bank.

    c = contourlet.decompose(image, levels=(2, 3, 4, 5))
    c.lowpass, c.bands[level][direction]
    contourlet.reconstruct(c)

Edges are periodic. Level 0 is the coarsest. Directions run by the angle of the wave vector, from -45 to
135 degrees, where 0 is vertical stripes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edged.domain.errors import EdgedError
from edged.transforms import filterbank, pyramid

Plane = NDArray[np.floating[Any]]

MAX_DEPTH = 10


class ShapeError(EdgedError, ValueError):
    """An image, a list of levels or a set of sub-bands that the transform cannot take."""


@dataclass(frozen=True)
class Contourlet:
    lowpass: Plane
    bands: list[list[Plane]]  # [level][direction]


def decompose(image: ArrayLike, levels: Sequence[int] = (2, 3, 4, 5)) -> Contourlet:
    """`levels` gives log2 of each level's number of directions, coarsest first.

    float32 stays float32; every other real type is computed in float64.
    """
    coarse = _plane(image)
    _check_fit(coarse.shape, levels)
    bands = []
    for depth in levels[::-1]:
        coarse, bandpass = pyramid.analyse(coarse)
        bands.append(filterbank.analyse(bandpass, int(depth)))
    return Contourlet(coarse, bands[::-1])


def reconstruct(contourlet: Contourlet) -> Plane:
    image = _plane(contourlet.lowpass)
    for level, bands in enumerate(contourlet.bands):
        rows, columns = 2 * image.shape[0], 2 * image.shape[1]
        half = len(bands) // 2
        if len(bands) < 4 or len(bands).bit_count() != 1:
            raise ShapeError(f"level {level} has {len(bands)} sub-bands", "It needs 4, 8, 16, ... of them")
        for direction, band in enumerate(bands):
            shape = (rows / half, columns / 2) if direction < half else (rows / 2, columns / half)
            if np.shape(band) != shape:
                raise ShapeError(
                    f"sub-band {direction} of level {level} has shape {np.shape(band)}, but the low-pass "
                    f"image calls for ({shape[0]:g}, {shape[1]:g})",
                    "Keep the shapes that `decompose` gave",
                )
        bandpass = filterbank.synthesise([np.asarray(band, image.dtype) for band in bands], (rows, columns))
        image = pyramid.synthesise(image, bandpass)
    return image


def _plane(image: ArrayLike) -> Plane:
    array = np.asarray(image)
    if array.ndim != 2 or array.size == 0 or array.dtype.kind not in "buif":
        raise ShapeError(
            f"the image has shape {array.shape} and type {array.dtype}",
            "Give a grey one: real numbers in rows and columns",
        )
    return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)


def _check_fit(shape: tuple[int, ...], levels: Sequence[int]) -> None:
    if len(levels) == 0 or not all(isinstance(n, Integral) and 2 <= n <= MAX_DEPTH for n in levels):
        raise ShapeError(
            f"levels {tuple(levels)} cannot be used",
            f"Give one or more whole numbers from 2 to {MAX_DEPTH}: log2 of each level's number of "
            "directions",
        )
    unit = max(2 ** (halvings + int(depth) - 1) for halvings, depth in enumerate(levels[::-1]))
    if shape[0] % unit or shape[1] % unit:
        raise ShapeError(
            f"an image of {shape[0]} rows and {shape[1]} columns does not fit levels "
            f"{tuple(levels)}: both must be multiples of {unit}",
            "Pad or crop it, or use fewer levels or directions",
        )
