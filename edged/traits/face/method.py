"""The default face method."""

from collections.abc import Sequence

from edged.domain.progress import Progress
from edged.traits.base import Extractor, Gallery, Model, Template
from edged.traits.face import site_model
from edged.traits.face.extractor import FaceExtractor
from edged.traits.face.index import FaceIndex
from edged.traits.indexing import IndexedGallery


class FaceMethod:
    name = "face-discriminant"
    learns = True

    def __init__(self, detector: bytes) -> None:
        self.extractors: tuple[Extractor, ...] = (FaceExtractor(detector),)

    def learn(self, people: Sequence[Sequence[Template]], progress: Progress) -> Model:
        return site_model.learn(people, progress)

    def gallery(self, model: Model) -> Gallery:
        return IndexedGallery(FaceIndex(model))
