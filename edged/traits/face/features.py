"""What is measured on an aligned face: directional sub-bands, freed of the light."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Observer, ignore
from edged.transforms import directional
from edged.transforms.directional import Floats, Wedges

FACE_PX = 80
MARGIN_PX = 6  # room for the search of shifts
SIDE_PX = FACE_PX + 2 * MARGIN_PX

_GRID = 8
_ENERGY_WEDGES = [Wedges(level, directions=8, half_width_deg=30) for level in (1, 2, 3)]
VECTOR_SIZE = len(_ENERGY_WEDGES) * 8 * _GRID * _GRID // 2

_EDGE_WEDGES = Wedges(level=1, directions=4, half_width_deg=50)
_MIRRORED_CHANNELS = [0, 7, 6, 5, 4, 3, 2, 1]


def edges(picture: Image, observe: Observer = ignore) -> Floats:
    """[channel, row, column] at every second pixel: which way the edges run, and which side is lighter."""
    softened = cv2.GaussianBlur(reflectance(picture), (0, 0), 0.8)
    steps = directional.split(directional.pyramid_level(softened, 1), _EDGE_WEDGES, quadrature=True)
    steps /= _contrast(np.linalg.norm(steps, axis=0), 0.8)
    channels = np.sqrt(_SOFTEN @ np.maximum(np.concatenate([steps, -steps]), 0) @ _SOFTEN.T)
    observe("edges", channels)
    return np.asarray(channels - channels.mean(axis=0), np.float32)


def mirror(face: Floats) -> Floats:
    """The `edges` of the mirror image."""
    return np.asarray(face[_MIRRORED_CHANNELS, :, ::-1])


def energies(picture: Image, observe: Observer = ignore) -> Floats:
    """A unit vector of the sub-bands' strength in each cell of a grid; the same for a mirror image."""
    parts = []
    for band, wedges in zip(directional.pyramid(reflectance(picture), 3), _ENERGY_WEDGES, strict=True):
        strength = directional.magnitudes(band, wedges, step=2)
        observe(f"sub-bands, level {wedges.level}", strength)
        cells = np.sqrt(_POOL @ (strength / _contrast(strength.mean(axis=0), 1.5)) @ _POOL.T)
        mirrored = np.roll(cells[::-1, :, ::-1], 1, axis=0)
        parts.append(unit((cells + mirrored)[:, :, : _GRID // 2].ravel()))
    return unit(np.concatenate(parts))


def unit(vectors: NDArray[np.floating]) -> Floats:
    """Scaled to length 1 along the last axis; zero stays zero."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12), np.float32)


def reflectance(picture: Image) -> Floats:
    """Under a logarithm, light that changes slowly across the face falls out of every sub-band."""
    return np.asarray(np.log(picture.astype(np.float32) + np.float32(0.1 * picture.mean() + 1)))


def _contrast(strength: Floats, sigma: float) -> Floats:
    """The strength round each point, with a floor that keeps the noise of smooth skin down."""
    return np.asarray(cv2.GaussianBlur(strength, (0, 0), sigma) + 0.2 * strength.mean() + 1e-6, np.float32)


def _pooling(centres: NDArray[np.floating], step: int, sigma_px: float) -> Floats:
    """Gaussian weights [centre, every `step`-th pixel]."""
    weights = np.exp(-0.5 * ((np.arange(0, SIDE_PX, step) - centres[:, None]) / sigma_px) ** 2)
    weights[weights < 1e-4] = 0  # denormal numbers are slow
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


_POOL = _pooling(MARGIN_PX - 0.5 + (np.arange(_GRID) + 0.5) * FACE_PX / _GRID, 2, 4.5)
_SOFTEN = _pooling(np.arange(0.5, SIDE_PX, 2), 1, 1.0)
