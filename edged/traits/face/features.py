"""What is measured on an aligned face: directional sub-bands, freed of the light."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Observer, ignore
from edged.transforms import directional
from edged.transforms.directional import Floats, Wedges

# Tuned on the first half of the subjects of lfw and georgia-tech.
FACE_PX = 104
MARGIN_PX = 8  # room for the search of shifts
SIDE_PX = FACE_PX + 2 * MARGIN_PX
_EDGE_NOISE_PX, _EDGE_CONTRAST_PX, _EDGE_POOL_PX = 0.8, 0.8, 0.8  # sigmas
_EDGE_FLOOR = 0.05  # of the mean strength; fainter edges fade out
_EDGE_POWER = 0.35  # below 1, a weak edge counts nearly as much as a strong one

# Energies and gates look at a smaller copy. Tuned on orl, georgia-tech and faces96.
_COARSE_FACE_PX, _COARSE_MARGIN_PX = 80, 6
_COARSE_SIDE_PX = _COARSE_FACE_PX + 2 * _COARSE_MARGIN_PX
_ENERGY_CONTRAST_CELLS, _ENERGY_POOL_PX = 1.5, 4.5  # sigmas
_ENERGY_FLOOR = 0.2
_BLACK_LEVEL = 0.1  # of the mean grey; keeps the logarithm from magnifying the noise of shadows
_GRID = 8
_ENERGY_WEDGES = [Wedges(level, directions=8, half_width_deg=30) for level in (1, 2, 3)]
VECTOR_SIZE = len(_ENERGY_WEDGES) * 8 * _GRID * _GRID // 2

_EDGE_WEDGES = Wedges(level=1, directions=4, half_width_deg=50)
_MIRRORED_CHANNELS = [0, 7, 6, 5, 4, 3, 2, 1]


def coarse(picture: Image) -> Image:
    return np.asarray(cv2.resize(picture, (_COARSE_SIDE_PX,) * 2, interpolation=cv2.INTER_AREA), np.uint8)


def edges(
    picture: Image | Floats,
    observe: Observer = ignore,
    floor: float = _EDGE_FLOOR,
    power: float = _EDGE_POWER,
) -> Floats:
    """[channel, row, column] at every second pixel: which way the edges run, and which side is lighter."""
    quiet = cv2.GaussianBlur(reflectance(picture), (0, 0), _EDGE_NOISE_PX)
    steps = directional.split(directional.pyramid_level(quiet, 1), _EDGE_WEDGES, quadrature=True)
    steps /= _contrast(np.linalg.norm(steps, axis=0), _EDGE_CONTRAST_PX, floor)
    channels = (_EDGE_POOL @ np.maximum(np.concatenate([steps, -steps]), 0) @ _EDGE_POOL.T) ** power
    observe("edges", channels)
    return np.asarray(channels - channels.mean(axis=0), np.float32)


def softened(face: Floats) -> Floats:
    """These `edges`, blurred over their neighbours."""
    return np.asarray(_SOFTEN @ face @ _SOFTEN.T, np.float32)


def mirror(face: Floats) -> Floats:
    """The `edges` of the mirror image."""
    return np.asarray(face[_MIRRORED_CHANNELS, :, ::-1])


def energies(picture: Image, observe: Observer = ignore) -> Floats:
    """A unit vector of a `coarse` picture's sub-band strengths on a grid; the same for a mirror image."""
    parts = []
    for band, wedges in zip(directional.pyramid(reflectance(picture), 3), _ENERGY_WEDGES, strict=True):
        strength = directional.magnitudes(band, wedges, step=2)
        observe(f"sub-bands, level {wedges.level}", strength)
        strength = strength / _contrast(strength.mean(axis=0), _ENERGY_CONTRAST_CELLS, _ENERGY_FLOOR)
        cells = np.sqrt(_ENERGY_POOL @ strength @ _ENERGY_POOL.T)
        mirrored = np.roll(cells[::-1, :, ::-1], 1, axis=0)
        parts.append(unit((cells + mirrored)[:, :, : _GRID // 2].ravel()))
    return unit(np.concatenate(parts))


def unit(vectors: NDArray[np.floating]) -> Floats:
    """Scaled to length 1 along the last axis; zero stays zero."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12), np.float32)


def reflectance(picture: Image | Floats) -> Floats:
    """Under a logarithm, light that changes slowly across the face falls out of every sub-band."""
    return np.asarray(np.log(picture.astype(np.float32) + np.float32(_BLACK_LEVEL * picture.mean() + 1)))


def _contrast(strength: Floats, sigma: float, floor: float) -> Floats:
    """The strength round each point, with a floor that keeps the noise of smooth skin down."""
    return np.asarray(cv2.GaussianBlur(strength, (0, 0), sigma) + floor * strength.mean() + 1e-6, np.float32)


def _pooling(centres: NDArray[np.floating], points: NDArray[np.integer], sigma: float) -> Floats:
    """Gaussian weights [centre, point]."""
    weights = np.exp(-0.5 * ((points - centres[:, None]) / sigma) ** 2)
    weights[weights < 1e-4] = 0  # denormal numbers are slow
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


_CELLS_PX = _COARSE_MARGIN_PX - 0.5 + (np.arange(_GRID) + 0.5) * _COARSE_FACE_PX / _GRID
_ENERGY_POOL = _pooling(_CELLS_PX, np.arange(0, _COARSE_SIDE_PX, 2), _ENERGY_POOL_PX)
_EDGE_POOL = _pooling(np.arange(0.5, SIDE_PX, 2), np.arange(SIDE_PX), _EDGE_POOL_PX)
_SOFTEN = _pooling(np.arange(SIDE_PX / 2), np.arange(SIDE_PX // 2), 1.0)
