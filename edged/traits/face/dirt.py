"""Marks on a lens, which stay in place in the frame whoever's skin is behind them.

They look like the skin's own texture, so two strangers who stand in one place would match by them.
"""

import math
from functools import cached_property

import cv2
import numpy as np

from edged.traits.base import Template
from edged.traits.face.features import SIDE_PX, reflectance
from edged.traits.face.frontal import Plane
from edged.traits.face.template import picture_of, warp_of
from edged.transforms import directional
from edged.transforms.directional import Floats

# Tuned on the first half of georgia-tech. Clean pairs have a median of 0.04, and smears of 3.5% one of 0.2.
_MOST_CORRELATION = 0.13
_LEAST_POINTS = 400
_SKIN = np.s_[16:104:2, 28:92:2]
_CONTRAST_POINTS = 1.5  # a sigma


class Texture:
    """The finest detail of an aligned face, and where in the frame it lay."""

    def __init__(self, template: Template) -> None:
        self._warp = warp_of(template)
        self._detail = directional.pyramid_level(reflectance(picture_of(template)), 1)
        self._skin = self._detail[_SKIN]

    def shares_marks(self, other: "Texture") -> bool:
        """Whether smooth skin agrees at one place in the frame, more than the two faces account for.

        A head that has not moved agrees there too, but more so in its features, and once it is aligned.
        """
        at = other._warp.pixels_at(self._skin_in_frame)
        across, down = at.real.astype(np.float32), at.imag.astype(np.float32)
        shared = (np.minimum(across, down) >= 0) & (np.maximum(across, down) <= SIDE_PX - 1)
        if np.count_nonzero(shared) < _LEAST_POINTS:
            return False
        standing = np.asarray(cv2.remap(other._detail, across, down, cv2.INTER_LINEAR), np.float32)
        pair = self._skin * shared, standing * shared
        marks = _correlation(*pair, 1)
        return marks > _MOST_CORRELATION and marks > max(
            _correlation(*pair, 0), _correlation(self._skin, other._skin, 0.5)
        )

    @cached_property
    def _skin_in_frame(self) -> Plane:
        return self._warp.plane()[_SKIN].copy()


def _correlation(one: Floats, other: Floats, smoothness: float) -> float:
    """At a `smoothness` of 0 strong features decide, at 0.5 every point alike, and at 1 smooth skin."""
    weights = (cv2.GaussianBlur(one**2 + other**2, (0, 0), _CONTRAST_POINTS) + 1e-6) ** -smoothness
    a, b = one * weights, other * weights
    return float(np.vdot(a, b)) / (math.sqrt(np.vdot(a, a) * np.vdot(b, b)) + 1e-12)
