"""What is measured on an aligned face: directional sub-bands, freed of the light."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Observer, ignore
from edged.transforms import directional
from edged.transforms.directional import Floats, Wedges

# All are tuned on the first half of the subjects of the sets that `plainness` names.
FACE_PX = 104
MARGIN_PX = 8  # room for the search of shifts
SIDE_PX = FACE_PX + 2 * MARGIN_PX
# Edges are kept at every second pixel, evenly about the middle. The outermost columns are left out: they
# hold background, which at a door is the same for everybody.
ROWS, COLUMNS, CHANNELS = 58, 50, 8
ROWS_PX = (SIDE_PX - 1) / 2 + 2.0 * (np.arange(ROWS) - (ROWS - 1) / 2)
COLUMNS_PX = (SIDE_PX - 1) / 2 + 2.0 * (np.arange(COLUMNS) - (COLUMNS - 1) / 2)
MIRRORED_CHANNELS = (0, 7, 6, 5, 4, 3, 2, 1)

_NOISE_PX = 0.8  # a sigma, in pixels of the aligned picture or of the frame, whichever are larger
_CONTRAST_PX, _POOL_PX = {1: 0.8, 2: 1.5}, {1: 0.8, 2: 1.2}  # sigmas, by pyramid level
_FLOOR = 0.02  # of the mean strength; fainter edges fade out
_POWER = 0.25  # below 1, a weak edge counts nearly as much as a strong one
# The finest level of a small face holds little but noise, so the second level counts for more there.
_SIZES_PX, _SECOND_LEVEL_SHARES = (70, 140), (0.8, 0.1)
_BLACK_LEVEL = 0.1  # of the mean grey; keeps the logarithm from magnifying the noise of shadows


def edges(picture: Image, size_px: float, observe: Observer = ignore) -> Floats:
    """[CHANNELS, ROWS, COLUMNS]: which way the edges run, and which side is lighter.

    `size_px` is the size that the face had in the frame.
    """
    shades = reflectance(picture)
    share = float(np.interp(size_px, _SIZES_PX, _SECOND_LEVEL_SHARES))
    fine = level_edges(cv2.GaussianBlur(shades, (0, 0), _NOISE_PX * max(FACE_PX / size_px, 1)), 1)
    both: Floats = (1 - share) * fine + share * level_edges(shades, 2)
    observe("edges", both)
    return both


def level_edges(
    shades: NDArray[np.generic], level: int, floor: float = _FLOOR, power: float = _POWER
) -> Floats:
    """The `edges` of one pyramid level of a `reflectance`."""
    wedges = Wedges(level, directions=CHANNELS // 2, half_width_deg=50)
    steps = directional.split(directional.pyramid_level(shades, level), wedges, quadrature=True)
    steps /= contrast(np.linalg.norm(steps, axis=0), _CONTRAST_PX[level], floor)
    down, across = _POOLS[level]
    channels = (down @ np.maximum(np.concatenate([steps, -steps]), 0) @ across.T) ** power
    return np.asarray(channels - channels.mean(axis=0), np.float32)


def softened(face: Floats) -> Floats:
    """These `edges`, blurred over their neighbours."""
    return np.asarray(_SOFTEN_DOWN @ face @ _SOFTEN_ACROSS.T, np.float32)


def mirror(face: Floats) -> Floats:
    """The `edges` of the mirror image."""
    return np.asarray(face[MIRRORED_CHANNELS, :, ::-1])


def unit(vectors: NDArray[np.floating]) -> Floats:
    """Scaled to length 1 along the last axis; zero stays zero."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12), np.float32)


def reflectance(picture: Image | Floats) -> Floats:
    """Under a logarithm, light that changes slowly across the face falls out of every sub-band."""
    return np.asarray(np.log(picture + np.float32(_BLACK_LEVEL * cv2.mean(picture)[0] + 1)), np.float32)


def contrast(strength: Floats, sigma: float, floor: float) -> Floats:
    """The strength round each point, with a floor that keeps the noise of smooth skin down."""
    return np.asarray(cv2.GaussianBlur(strength, (0, 0), sigma) + floor * strength.mean() + 1e-6, np.float32)


def pooling(centres: NDArray[np.number], points: NDArray[np.number], sigma: float) -> Floats:
    """Gaussian weights [centre, point]."""
    weights = np.exp(-0.5 * (np.subtract.outer(centres, points) / sigma) ** 2)
    weights[weights < 1e-4] = 0  # denormal numbers are slow
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


_POOLS = {
    level: [pooling(centres, np.arange(SIDE_PX), sigma) for centres in (ROWS_PX, COLUMNS_PX)]
    for level, sigma in _POOL_PX.items()
}
_SOFTEN_DOWN, _SOFTEN_ACROSS = (pooling(points, points, 2.0) for points in (ROWS_PX, COLUMNS_PX))
