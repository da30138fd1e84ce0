"""How much a picture resembles everybody.

A frontal, regular, soft, small or backlit picture of a face is like all others, and a stranger would get in
with it. Six measures of the picture alone predict how high strangers score with it and how widely, so both
are allowed for even at a site of one person.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from edged.traits.base import Image
from edged.traits.face.features import mirror, unit
from edged.traits.face.patches import COMPARED, PATCH_GRID, Packed, Shifted, likeness, packed
from edged.traits.face.sketch import sketch_edges
from edged.transforms.directional import Floats

# What each of the `measures` adds to a stranger's likeness and to its spread. `edged measure face fit`
# gives them; these are from the first half of the subjects of orl, georgia-tech, faces94, faces96, lfw
# and nuaa.
_MIDDLE_WEIGHTS = np.array([0.0049, 0.3406, 0.0129, 0.2974, 0.0169, 0.0297, 0.015])
_SPREAD_WEIGHTS = np.array([0.0111, 0.0119, 0.0177, -0.0086, 0.002, -0.0024, 0.0038])
LEAST_SPREAD = 0.016  # of a pair; the fit is not trusted below it

_SKIN, _BESIDE = np.s_[30:100, 35:85], np.s_[30:, np.r_[:12, -12:0]]  # parts of the picture
_NOISE_GREY = 5
_SMALL_PX = 110


@dataclass(frozen=True)
class Plainness:
    """One picture's part of a stranger's likeness. The other picture adds its own."""

    middle: float
    spread: float

    @classmethod
    def of(cls, measures: Floats) -> "Plainness":
        return cls(float(_MIDDLE_WEIGHTS @ measures), float(_SPREAD_WEIGHTS @ measures))


def regularity(face: Floats) -> Floats:
    """[row, column]: how like the sketch each patch of these `edges` is."""
    return Shifted(packed(face)).correlations(_sketch())[:, 0].reshape(PATCH_GRID)


def measures(picture: Image, size_px: float, face: Floats, regular: Floats) -> Floats:
    """The symmetry, regularity, softness and strength of these `edges`, backlight, smallness, and 1."""
    own = face[COMPARED]
    symmetry = _cosine(own, mirror(face)[COMPARED])
    softness = (_cosine(own[:, 2:], own[:, :-2]) + _cosine(own[:, :, 2:], own[:, :, :-2])) / 2
    beside, skin = (picture[part].mean() + _NOISE_GREY for part in (_BESIDE, _SKIN))
    backlight = max(np.log(beside / skin), 0)
    shape = [symmetry, likeness(regular), softness, own.std()]
    return np.array([*shape, backlight, max(math.log(_SMALL_PX / size_px), 0), 1], np.float32)


def _cosine(one: Floats, other: Floats) -> float:
    return float(unit(one.ravel()) @ unit(other.ravel()))


@functools.cache
def _sketch() -> Packed:
    return packed(sketch_edges())[None]
