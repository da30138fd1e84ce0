"""Taking out the bands that a flickering lamp and a rolling shutter lay across a frame.

They are the same on everybody, so they would hide a regular's own features and make strangers alike.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Place

Rows = NDArray[np.float64]

_REACH_ACROSS, _REACH_DOWN = 0.45, 0.7  # in sizes of the subject
_COLUMNS = 24
_LEAST_ROWS = 32
_SMOOTH = 2.0  # skin whose squared slopes stay under this counts in full
_HARMONICS = 3
_FINER = 16  # times the spectrum's own resolution


@dataclass(frozen=True)
class Limits:
    """Bands are told from a subject's own shading by being more and steeper than these."""

    cycles: float  # across the subject
    slope: float  # in log brightness for each size of the subject


def without_bands(image: Image, place: Place, limits: Limits) -> Image | None:
    """None unless the hand or face at this place shows bands. The rest of the frame has no say."""
    x, y, size = (image.shape[1] * value for value in (place.x, place.y, place.size))
    top, bottom = (max(round(y + way * _REACH_DOWN * size), 0) for way in (-1, 1))
    left, right = (max(round(x + way * _REACH_ACROSS * size), 0) for way in (-1, 1))
    patch = image[top:bottom, left:right]
    if len(patch) < _LEAST_ROWS or patch.shape[1] < _COLUMNS:
        return None
    slopes, weights = _row_slopes(patch, size)
    frequency, steepest = _strongest_wave(slopes, weights, limits.cycles / size)
    if steepest < limits.slope:
        return None
    harmonics = frequency * np.arange(1, _HARMONICS + 1)
    angles = 2 * np.pi * np.outer(np.arange(len(image)), harmonics[harmonics <= 0.5])
    waves = np.column_stack([np.cos(angles), np.sin(angles)])
    terms = np.column_stack([np.diff(waves[top:bottom], axis=0) * size, np.ones(len(slopes))])
    trust = np.sqrt(weights)
    amounts = np.linalg.lstsq(terms * trust[:, None], slopes * trust, rcond=1e-3)[0][:-1]
    evened = image * np.exp(-waves @ amounts).astype(np.float32)[:, None]
    return np.asarray(np.rint(evened).clip(0, 255), np.uint8)


def _row_slopes(patch: Image, size: float) -> tuple[Rows, Rows]:
    """The slope from each row to the next, and its weight. Eyes, creases and outlines count for little."""
    columns = cv2.resize(patch.astype(np.float32), (_COLUMNS, len(patch)), interpolation=cv2.INTER_AREA)
    slopes = np.diff(np.log(columns + 1), axis=0) * np.float32(size)
    weights = (cv2.GaussianBlur(slopes * slopes, (0, 0), sigmaX=0.5, sigmaY=size / 16) + _SMOOTH) ** -2
    totals = weights.sum(axis=1, dtype=np.float64)
    return (weights * slopes).sum(axis=1) / totals, totals * np.sqrt(np.hanning(len(slopes)))


def _strongest_wave(slopes: Rows, weights: Rows, least_frequency: float) -> tuple[float, float]:
    """Its cycles a row, and its amplitude."""
    length = cv2.getOptimalDFTSize(_FINER * len(slopes))
    centred = slopes - np.average(slopes, weights=weights)
    spectrum = np.abs(np.fft.rfft(centred * weights, length)) * 2 / weights.sum()
    spectrum[: round(least_frequency * length)] = 0
    return int(spectrum.argmax()) / length, float(spectrum.max())
