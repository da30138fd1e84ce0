"""How much a picture resembles everybody.

A frontal, regular, soft or backlit picture of a face is like all others, and a stranger would get in with it.
Five measures of the picture alone predict how high strangers score with it and how widely, so both are
allowed for even at a site of one person.
"""

import functools
from dataclasses import dataclass

import numpy as np

from edged.traits.base import Image
from edged.traits.face.features import mirror, softened, unit
from edged.traits.face.patches import PATCH_GRID, Fixed, Shifted, likeness
from edged.traits.face.sketch import sketch_edges
from edged.transforms.directional import Floats

# What each of the `measures` adds to a stranger's likeness and to its spread. `edged measure face fit`
# gives them; these are from the first half of the subjects of orl, georgia-tech, faces94, faces96, lfw
# and nuaa.
_MIDDLE_WEIGHTS = np.array([0.0009, 0.3223, 0.3785, -0.3015, 0.0131, -0.1445])
_SPREAD_WEIGHTS = np.array([0.0093, 0.0207, 0.0538, -0.0909, 0.0014, -0.0259])
LEAST_SPREAD = 0.016  # of a pair; the fit is not trusted below it

COMPARED = np.s_[:, 4:56, 8:52]  # the part of the edges that the patches cover
_SKIN, _BESIDE = np.s_[30:100, 35:85], np.s_[30:, np.r_[:12, -12:0]]  # parts of the picture
_NOISE_GREY = 5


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
    return Shifted(face).correlations(_sketch())[:, 0].reshape(PATCH_GRID)


def measures(picture: Image, face: Floats, regular: Floats) -> Floats:
    """The symmetry, regularity, softness and strength of a picture's `edges`, its backlight, and 1."""
    own, mirrored, soft = (unit(each[COMPARED].ravel()) for each in (face, mirror(face), softened(face)))
    beside, skin = (picture[part].mean() + _NOISE_GREY for part in (_BESIDE, _SKIN))
    backlight = max(np.log(beside / skin), 0)
    shape = [own @ mirrored, likeness(regular.reshape(-1, 1)), own @ soft, face[COMPARED].std()]
    return np.array([*shape, backlight, 1], np.float32)


@functools.cache
def _sketch() -> Fixed:
    return Fixed([sketch_edges()])
