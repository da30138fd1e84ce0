"""A drawing of nobody's face, in soft strokes. A picture that is like it is like most people."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.face.features import FACE_PX, MARGIN_PX, SIDE_PX, level_edges, reflectance, softened
from edged.transforms.directional import Floats

# Each stroke and its mirror image: darkness in log grey, then distance from the middle, height, half-width
# and half-height in widths of the face, then slant. `edged measure face sketch` fits them; these are from
# the first half of the subjects of orl, georgia-tech, faces94 and faces96.
STROKES = np.array(
    [
        (0.316, 0.149, 0.391, 0.072, 0.046, 0.265),  # eyes
        (0.214, 0.160, 0.457, 0.043, 0.021, 0.226),  # the lower lids
        (0.773, 0.163, 0.309, 0.051, 0.019, -0.040),  # brows
        (-0.017, 0.025, 0.492, 0.038, 0.119, 0.063),  # the ridge of the nose
        (0.352, 0.052, 0.631, 0.026, 0.021, 0.037),  # nostrils
        (0.493, 0.077, 0.778, 0.046, 0.016, -0.011),  # mouth
        (0.283, -0.018, 0.857, 0.069, 0.027, 0.117),  # the shade under the lip
        (0.032, 0.382, 0.512, 0.012, 0.274, -0.055),  # the sides of the face
        (0.048, 0.195, 0.522, 0.068, 0.036, 0.166),  # under the eyes
        (-0.451, 0.119, 0.274, 0.102, 0.054, 0.086),  # forehead
        (0.104, 0.164, 0.764, 0.023, 0.033, 0.372),  # the folds beside the mouth
        (-0.135, 0.005, 0.718, 0.087, 0.042, -0.240),  # the upper lip
        (-0.324, 0.031, 0.810, 0.048, 0.021, -0.515),  # the lower lip
        (0.250, 0.064, 0.457, 0.032, 0.121, -0.248),  # the sides of the nose
        (-0.597, 0.213, 0.343, 0.038, 0.022, 0.234),  # the upper lids
        (0.059, 0.285, 0.916, 0.075, 0.012, -2.483),  # jaw
        (-0.404, 0.028, 0.587, 0.037, 0.043, 0.292),  # the tip of the nose
        (-0.084, 0.072, 0.963, 0.084, 0.054, -0.236),  # chin
    ]
)
_ROUNDING = 2.2  # how fast the face darkens towards its sides
_SKIN_GREY, _BLUR_PX = 160, 0.8
_EDGE_FLOOR, _EDGE_POWER = 2.0, 0.7  # a faint stroke gives a faint edge, as a feature does that few share

_AXIS = ((np.arange(SIDE_PX) - MARGIN_PX + 0.5) / FACE_PX).astype(np.float32)
_ACROSS, _DOWN = np.meshgrid(np.abs(_AXIS - 0.5), _AXIS)


def sketch_edges(strokes: NDArray[np.float64] = STROKES) -> Floats:
    shade = _ROUNDING * _ACROSS**2
    for darkness, x, y, width, height, slant in strokes.tolist():
        across = _ACROSS - x
        shade += darkness * np.exp(
            -0.5 * ((across / width) ** 2 + ((_DOWN - y - slant * across) / height) ** 2)
        )
    shades = cv2.GaussianBlur(reflectance(_SKIN_GREY * np.exp(-shade)), (0, 0), _BLUR_PX)
    return softened(level_edges(shades, 1, _EDGE_FLOOR, _EDGE_POWER))
