"""A face template: the aligned picture, for comparing patches, then its energies, for the discriminant."""

from collections.abc import Sequence

import numpy as np

from edged.traits.base import Image, Template
from edged.traits.face.features import SIDE_PX, VECTOR_SIZE
from edged.transforms.directional import Floats

_PICTURE_BYTES = SIDE_PX * SIDE_PX


def pack(picture: Image, energies: Floats) -> Template:
    return picture.tobytes() + energies.astype("<f2").tobytes()


def picture_of(template: Template) -> Image:
    return np.frombuffer(template, np.uint8, _PICTURE_BYTES).reshape(SIDE_PX, SIDE_PX)


def energies_of(templates: Sequence[Template]) -> Floats:
    """[template, VECTOR_SIZE]."""
    joined = b"".join(template[_PICTURE_BYTES:] for template in templates)
    return np.frombuffer(joined, "<f2").reshape(len(templates), VECTOR_SIZE).astype(np.float32)
