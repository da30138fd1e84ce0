"""How much a picture resembles everybody.

A frontal, regular, soft picture of a face is like all others, and a stranger would get in with it. Three
measures of the picture alone predict that, so it is taken off the score even at a site of one person.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from edged.traits.base import Image
from edged.traits.face.features import FACE_PX, MARGIN_PX, SIDE_PX, edges, unit
from edged.traits.face.patches import PATCH_GRID, Fixed, Shifted
from edged.transforms.directional import Floats

# A least-squares fit to the likeness of strangers, on the first half of the subjects of orl, georgia-tech,
# faces94 and faces96, with noisy and softened copies.
_PER_SYMMETRY, _PER_REGULARITY, _PER_SOFTNESS, _OFFSET = 0.093, 0.215, 0.181, -0.0255

# The features of a sketched face: darkness, distance from the middle, height, half-width, half-height.
_SKETCH = [
    (0.50, 0.18, 0.400, 0.050, 0.022),  # eyes
    (0.25, 0.16, 0.385, 0.090, 0.055),  # their sockets
    (0.35, 0.20, 0.300, 0.085, 0.022),  # brows
    (-0.20, 0.00, 0.530, 0.030, 0.090),  # the ridge of the nose
    (0.35, 0.06, 0.655, 0.040, 0.018),  # nostrils
    (0.35, 0.00, 0.785, 0.110, 0.014),  # mouth
    (0.15, 0.00, 0.870, 0.080, 0.020),  # the shade under the lip
]
_COMPARED = np.s_[:, 3:43, 7:39]


@dataclass(frozen=True)
class Plainness:
    expected: float  # this picture's part of a stranger's likeness; the other picture adds its own
    regularity: Floats  # [row, column]: how like the sketch each patch is


def plainness(picture: Image, face: Floats) -> Plainness:
    shifted = Shifted(face)
    symmetry = shifted.correlations(Fixed([face]))[:, 1].mean()
    regularity = shifted.correlations(_sketch())[:, 0].reshape(PATCH_GRID)
    blurred = edges(np.asarray(cv2.GaussianBlur(picture, (0, 0), 2), np.uint8))
    softness = unit(face[_COMPARED].ravel()) @ unit(blurred[_COMPARED].ravel())
    expected = _PER_SYMMETRY * symmetry + _PER_REGULARITY * regularity.mean() + _PER_SOFTNESS * softness
    return Plainness(float(expected) + _OFFSET, regularity)


@functools.cache
def _sketch() -> Fixed:
    axis = (np.arange(SIDE_PX) - MARGIN_PX + 0.5) / FACE_PX
    across, down = np.meshgrid(np.abs(axis - 0.5), axis)
    shade = 2.2 * across**2
    for darkness, x, y, width, height in _SKETCH:
        shade += darkness * np.exp(-0.5 * (((across - x) / width) ** 2 + ((down - y) / height) ** 2))
    return Fixed([edges((160 * np.exp(-shade)).astype(np.uint8))])
