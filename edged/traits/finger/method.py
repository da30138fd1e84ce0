"""The default finger method: minutiae and ridge texture."""

from collections.abc import Sequence

import numpy as np

from edged.progress import Progress
from edged.traits.base import Extraction, Extractor, Gallery, Image, Model, Observer, Template, Trait, ignore
from edged.traits.finger import gates
from edged.traits.finger.descriptors import describe
from edged.traits.finger.flow import ridge_band, ridge_flow
from edged.traits.finger.gallery import FingerGallery
from edged.traits.finger.minutiae import find
from edged.traits.finger.ridges import enhance
from edged.traits.finger.template import Print, cells_of, pack


class FingerExtractor:
    name = "finger-minutiae"
    version = 1
    trait: Trait = "finger"

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        if min(image.shape) < 32:
            return Extraction(None, gates.PARTIAL)
        top, left = (max(0, side - 512) // 2 for side in image.shape)
        band, contrast = ridge_band(image[top : top + 512, left : left + 512])
        ridges = enhance(band, ridge_flow(band, contrast, observe))
        minutiae = np.ascontiguousarray(find(ridges).T)
        cells = cells_of(ridges)
        template = pack(Print(minutiae, describe(minutiae, cells), cells)) if minutiae.size else None
        quality = min(1.0, float((cells & 3).sum()) / 6000)
        return Extraction(template, gates.judge(contrast, ridges, minutiae), quality)


class FingerMethod:
    name = "finger-minutiae"
    learns = False
    extractors: tuple[Extractor, ...] = (FingerExtractor(),)

    def learn(self, people: Sequence[Sequence[Template]], progress: Progress) -> Model:
        return {}

    def gallery(self, model: Model) -> Gallery:
        return FingerGallery()
