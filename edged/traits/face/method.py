"""The default face method."""

from collections.abc import Sequence

from edged.progress import Progress
from edged.traits.base import Extractor, Model, Template
from edged.traits.face.discriminant import Discriminant
from edged.traits.face.extractor import FaceExtractor
from edged.traits.face.gallery import FaceGallery
from edged.traits.face.template import energies_of


class FaceMethod:
    name = "face-discriminant"
    learns = True

    def __init__(self, detector: bytes) -> None:
        self.extractors: tuple[Extractor, ...] = (FaceExtractor(detector),)

    def learn(self, people: Sequence[Sequence[Template]], progress: Progress) -> Model:
        if len(people) < 3:
            return {}
        return vars(Discriminant.fit([energies_of(references) for references in people]))

    def gallery(self, model: Model) -> FaceGallery:
        return FaceGallery(model)
