"""Enrolled faces: the discriminant shortlists them, and patches decide."""

import math
from collections.abc import Sequence

from edged.traits.base import Candidate, Model, Template
from edged.traits.face.discriminant import Discriminant
from edged.traits.face.features import unit
from edged.traits.face.patches import Fixed, Shifted
from edged.traits.face.template import energies_of, picture_of
from edged.transforms.directional import Floats

_SHORTLIST = 8


class FaceGallery:
    def __init__(self, model: Model) -> None:
        self._project = Discriminant(**model).project if model else unit
        self._keys: dict[int, tuple[Floats, Fixed]] = {}

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, key: int, references: Sequence[Template]) -> None:
        centre = self._project(energies_of(references).mean(axis=0))
        self._keys[key] = centre, Fixed([picture_of(reference) for reference in references])

    def remove(self, key: int) -> None:
        del self._keys[key]

    def search(self, probe: Template) -> list[Candidate]:
        vector = self._project(energies_of([probe])[0])
        likeliest = sorted(self._keys, key=lambda key: -float(self._keys[key][0] @ vector))[:_SHORTLIST]
        return sorted(self.verify(probe, likeliest), key=lambda candidate: -candidate.score)

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        shifted = Shifted(picture_of(probe))
        scores = [float(shifted.likeness(self._keys[key][1]).mean(axis=1).max()) for key in keys]
        # Strangers score about 0.49 with a spread of 0.04.
        return [
            Candidate(key, score, math.erfc((score - 0.49) / 0.04 / math.sqrt(2)) / 2)
            for key, score in zip(keys, scores, strict=True)
        ]
