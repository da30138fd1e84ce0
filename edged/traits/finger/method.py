"""The default finger method: minutiae and ridge texture."""

from collections.abc import Callable, Sequence

import numpy as np

from edged.domain.factors import Trait
from edged.domain.progress import Progress
from edged.traits.base import Extraction, Extractor, Gallery, Image, Model, Observer, Template, grey, ignore
from edged.traits.finger import gates
from edged.traits.finger.band import fingertip_window, ridge_band
from edged.traits.finger.flow import ridge_flow
from edged.traits.finger.index import FingerIndex
from edged.traits.finger.minutiae import ranked_minutiae
from edged.traits.finger.pictures import show
from edged.traits.finger.ridges import ridge_wave
from edged.traits.finger.template import pack, quantised_cells
from edged.traits.indexing import IndexedGallery
from edged.transforms.directional import Floats

_LEAST_SIDE_PX = 32


class FingerExtractor:
    name = "finger-minutiae"
    version = 5
    trait: Trait = "finger"

    def __init__(self, flow: Callable[[Floats, Observer], Floats] = ridge_flow) -> None:
        self.flow = flow

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        if min(image.shape[:2]) < _LEAST_SIDE_PX:
            return Extraction(None, gates.PARTIAL)
        image = np.ascontiguousarray(fingertip_window(grey(image)))
        band = ridge_band(image)
        observe("ridge band", band.detail)
        ridges = ridge_wave(band, self.flow(band.detail, observe))
        minutiae = ranked_minutiae(ridges)
        if observe is not ignore:
            show(image, ridges, minutiae, observe)
        fields = ridges.direction, ridges.period, ridges.phase, ridges.quality
        template = (
            pack(minutiae, quantised_cells(*(field[::2, ::2] for field in fields))) if minutiae.size else None
        )
        measures = gates.measure(image, band, ridges, minutiae)
        return Extraction(template, gates.judge(measures), measures.quality)


class FingerMethod:
    name = "finger-minutiae"
    learns = False
    extractors: tuple[Extractor, ...] = (FingerExtractor(),)

    def learn(self, people: Sequence[Sequence[Template]], progress: Progress) -> Model:
        return {}

    def gallery(self, model: Model) -> Gallery:
        return IndexedGallery(FingerIndex())
