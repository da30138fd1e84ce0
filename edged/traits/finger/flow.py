"""Where the ridges are and which way they run, read from the directional sub-bands."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Observer
from edged.transforms import steered
from edged.transforms.directional import Floats

CELL = 6  # pixels between the samples of a flow
_DIRECTIONS = 16
_DOUBLED = np.exp(2j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS).astype(np.complex64)


@dataclass(frozen=True)
class Flow:
    """Each is [row, column], one value a cell."""

    doubled: NDArray[np.complex64]  # its angle is twice the direction across the ridges
    clarity: Floats  # how much of the picture there is ridges of that direction, 0 to about 1
    contrast: Floats  # in grey levels


def blur(values: NDArray[Any], sigma: float) -> NDArray[Any]:
    """A Gaussian blur of float32 or complex64 values [row, column]."""
    side = 2 * int(2.5 * sigma + 0.5) + 1
    planes = np.ascontiguousarray(values).view(np.float32).reshape(*values.shape, -1)
    return cv2.GaussianBlur(planes, (side, side), sigma).view(values.dtype).reshape(values.shape)


def ridge_band(image: Image) -> tuple[Floats, Floats]:
    """The picture's detail at the scale of ridges, evened out, and the contrast that it had in each cell."""
    grey = image.astype(np.float32)
    band = blur(grey, 0.8) - blur(grey, 3.0)
    size = band.shape[::-1]
    half = cv2.resize(np.abs(band), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    contrast = blur(half, 2.0)
    band /= cv2.resize(contrast, size) * np.float32(1.2) + np.float32(1.0)
    return band.clip(-1.5, 1.5), contrast[:: CELL // 2, :: CELL // 2]


def ridge_flow(band: Floats, contrast: Floats, observe: Observer) -> Flow:
    """Creases and scars are lines too, so each sub-band is weighed by how well it suits its surroundings."""
    energy = steered.energies(band, _DIRECTIONS, 22.0, CELL)
    observe("sub-bands", energy)
    energy = np.stack([blur(plane, 1.0) for plane in energy])
    votes = energy**2
    doubled = _resultant(votes)
    for _ in range(2):
        around = blur(doubled, 3.5)
        around /= blur(np.abs(doubled), 3.5) + np.float32(1e-9)
        suits = np.exp(
            np.float32(2.0)
            * (
                _DOUBLED.real[:, None, None] * around.real
                + _DOUBLED.imag[:, None, None] * around.imag
                - np.abs(around)
            )
        )
        doubled = _resultant(votes * suits)
    doubled = blur(doubled, 1.0) + np.float32(0.3) * blur(doubled, 3.0)
    return Flow(doubled, np.abs(doubled), contrast)


def _resultant(votes: Floats) -> NDArray[np.complex64]:
    flat = votes.reshape(_DIRECTIONS, -1)
    doubled = (_DOUBLED.real @ flat + 1j * (_DOUBLED.imag @ flat)).reshape(votes.shape[1:])
    return doubled / (np.abs(doubled) ** np.float32(0.5) + np.float32(1e-6))
