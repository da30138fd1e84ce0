"""Turning a face towards the camera, by how far its nose stands from its usual place."""

import inspect
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.host.jit import inline, kernel
from edged.traits.base import Image
from edged.traits.face.features import FACE_PX, MARGIN_PX, SIDE_PX
from edged.traits.face.finder import CANON, Face, Points, cut

Plane = NDArray[np.complexfloating]

_INVERSE_STEPS = 3
_SOURCE_PX, _SOURCE_MARGIN_PX = 156, 30
_ANTI_ALIAS_PX = 0.5
# The head's shape, in widths of the aligned picture; tuned on orl and georgia-tech.
_NOSE_AT, _NOSE_SIGMAS = (0.5, 0.6), (0.08, 0.11)
_CURVATURE, _HALF_WIDTH = 7.5, 0.447


@dataclass(frozen=True)
class Warp:
    """From the aligned picture, in its widths, to a picture that it was cut from. Points are x + iy."""

    turn: complex
    shift: complex
    lean: complex  # how far a point moves for each unit of its depth

    @classmethod
    def onto(cls, landmarks: Points) -> "Warp":
        terms = np.column_stack([CANON @ (1, 1j), np.ones(len(CANON)), _depths(*CANON.T)])
        return cls(*np.linalg.lstsq(terms, landmarks @ (1, 1j))[0].tolist())

    def plane(self) -> Plane:
        """Where each pixel of the aligned picture comes from."""
        return np.asarray(self.turn * _PLANE + self.shift + self.lean * _RELIEF)

    def pixels_at(self, points: Plane) -> Plane:
        """The aligned picture's pixels that come from these points."""
        return _unwarped(np.ascontiguousarray(points), self.turn, self.shift, self.lean)


def frontal(image: Image, face: Face) -> Image:
    """The aligned picture, SIDE_PX square, with each point moved in proportion to its depth."""
    source = Warp.onto(face.upright_landmarks).plane() * _SOURCE_PX + (_SOURCE_MARGIN_PX - 0.5) * (1 + 1j)
    upright = cv2.GaussianBlur(cut(image, face, _SOURCE_PX, _SOURCE_MARGIN_PX), (0, 0), _ANTI_ALIAS_PX)
    across, down = source.real.astype(np.float32), source.imag.astype(np.float32)
    return np.asarray(
        cv2.remap(upright, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), np.uint8
    )


@inline
def _depth(x: Any, y: Any) -> Any:
    """A head as a rounded column with a nose on it, in heights of that nose."""
    across, down = x - _NOSE_AT[0], y - _NOSE_AT[1]
    nose = np.exp(-0.5 * ((across / _NOSE_SIGMAS[0]) ** 2 + (down / _NOSE_SIGMAS[1]) ** 2))
    return nose - _CURVATURE * np.minimum(across**2, _HALF_WIDTH**2)


_depths = inspect.unwrap(_depth)  # for arrays, with nothing to compile


@kernel
def _unwarped(points: Plane, turn: complex, shift: complex, lean: complex) -> NDArray[np.complex64]:
    """[row, column] -> [row, column], by fixed-point iteration."""
    out, back = np.empty(points.shape, np.complex64), 1 / turn
    for row, column in np.ndindex(points.shape):
        flat = found = (points[row, column] - shift) * back
        for _ in range(_INVERSE_STEPS):
            found = flat - lean * back * _depth(found.real, found.imag)
        out[row, column] = found * FACE_PX + (MARGIN_PX - 0.5) * (1 + 1j)
    return out


_AXIS = (np.arange(SIDE_PX) - MARGIN_PX + 0.5) / FACE_PX
_PLANE = _AXIS + 1j * _AXIS[:, None]
_RELIEF = _depths(_PLANE.real, _PLANE.imag)
