"""The default face method."""

from collections.abc import Sequence

from edged.domain.progress import Progress
from edged.traits.base import Extractor, Model, Template
from edged.traits.face import site_model
from edged.traits.face.extractor import FaceExtractor
from edged.traits.face.gallery import FaceGallery


class FaceMethod:
    name = "face-discriminant"
    learns = True

    def __init__(self, detector: bytes) -> None:
        self.extractors: tuple[Extractor, ...] = (FaceExtractor(detector),)

    def learn(self, people: Sequence[Sequence[Template]], progress: Progress) -> Model:
        return site_model.learn(people, progress)

    def gallery(self, model: Model) -> FaceGallery:
        return FaceGallery(site_model.SiteModel.from_model(model))
