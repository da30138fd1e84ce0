"""What a picture tells of the camera and the light, rather than of the person."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edged.traits.base import Image
from edged.traits.face.features import reflectance
from edged.transforms import directional
from edged.transforms.directional import Floats

_SKIN = np.s_[30:100, 30:90]
# How much the logarithm of each of the three varies between people who were photographed alike, and how many
# such spreads apart those people are at most. Both are from orl, georgia-tech, faces94, faces96 and lfw.
_SPREADS = np.array([0.08, 0.094, 0.175], np.float32)
ALIKE_SPREADS = 2.5


@dataclass(frozen=True)
class Imaging:
    size_px: float  # of the face in its frame
    sharpness: float  # the strength of pyramid level 1 over that of level 2
    contrast: float  # the strength of level 2

    @classmethod
    def of(cls, picture: Image, size_px: float) -> "Imaging":
        fine, coarse = (
            float(np.abs(band[_SKIN]).mean()) + 1e-6 for band in directional.pyramid(reflectance(picture), 2)
        )
        return cls(size_px, fine / coarse, coarse)


def position(pictures: Sequence[Imaging]) -> Floats:
    """Of one person's pictures. The distance between two is in spreads."""
    values = zip(*((one.size_px, one.sharpness, one.contrast) for one in pictures), strict=True)
    return np.array([math.log(math.prod(own)) / len(own) for own in values], np.float32) / _SPREADS
