"""Turning a face towards the camera, by how far its nose stands from its usual place."""

import cv2
import numpy as np

from edged.traits.base import Image
from edged.traits.face.features import FACE_PX, MARGIN_PX, SIDE_PX
from edged.traits.face.finder import CANON, Face, Points, cut

_SOURCE_PX = 120
_SOURCE_MARGIN_PX = 24


def frontal(image: Image, face: Face) -> Image:
    """The aligned picture, SIDE_PX square, with each point moved in proportion to its depth."""
    canon, seen = CANON @ (1, 1j), face.upright_landmarks @ (1, 1j)
    rigid = np.column_stack([canon, np.ones(len(canon))])
    lean = np.linalg.lstsq(np.column_stack([rigid, _depth(CANON)]), seen)[0][2]
    turn, shift = np.linalg.lstsq(rigid, seen - lean * _depth(CANON))[0]
    source = (turn * _PLANE + shift + lean * _RELIEF) * _SOURCE_PX + (_SOURCE_MARGIN_PX - 0.5) * (1 + 1j)
    upright = cv2.GaussianBlur(cut(image, face, _SOURCE_PX, _SOURCE_MARGIN_PX), (0, 0), 0.5)
    across, down = source.real.astype(np.float32), source.imag.astype(np.float32)
    return np.asarray(
        cv2.remap(upright, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), np.uint8
    )


def _depth(points: Points) -> Points:
    """A head as a rounded column with a nose on it, in heights of that nose."""
    across, down = points[..., 0] - 0.5, points[..., 1] - 0.6
    nose = np.exp(-0.5 * ((across / 0.08) ** 2 + (down / 0.11) ** 2))
    return np.asarray(nose - 7.5 * np.minimum(across**2, 0.2))


_AXIS = (np.arange(SIDE_PX) - MARGIN_PX + 0.5) / FACE_PX
_POINTS = np.stack(np.meshgrid(_AXIS, _AXIS), axis=-1)
_PLANE, _RELIEF = _POINTS @ (1, 1j), _depth(_POINTS)
