"""NIST's NBIS (mindtct and bozorth3), through nbis-py: the peer that the finger matcher is measured by."""

from collections.abc import Sequence
from typing import Any

import cv2

from edged.domain.errors import EdgedError
from edged.domain.factors import Trait
from edged.domain.progress import Progress
from edged.traits.base import (
    Candidate,
    Extraction,
    Extractor,
    Gallery,
    Image,
    Model,
    Observer,
    Refusal,
    Template,
    ignore,
)

NAME = "nbis"


class NbisExtractor:
    name = NAME
    version = 1
    trait: Trait = "finger"

    def __init__(self) -> None:
        try:
            import nbis
        except ImportError:
            raise EdgedError("NBIS is not installed", "Install it with `pip install nbis-py`") from None
        self._failure: type[Exception] = nbis.NbisError
        self._engine = nbis.new_nbis_extractor(
            nbis.NbisExtractorSettings(
                min_quality=0.0, get_center=False, check_fingerprint=False, compute_nfiq2=False, ppi=None
            )
        )

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        try:  # it takes only files, and BMP adds the least to its time
            minutiae = self._engine.extract_minutiae(cv2.imencode(".bmp", image)[1].tobytes())
        except self._failure:
            return Extraction(None, Refusal("no_print", "Lay the finger flat on the glass."))
        return Extraction(minutiae.to_iso_19794_2_2005())

    def load(self, template: Template) -> Any:
        return self._engine.load_iso_19794_2_2005(template)


class NbisGallery:
    """A key scores as its best reference. Scores are not calibrated."""

    def __init__(self, extractor: NbisExtractor) -> None:
        self._extractor = extractor
        self._minutiae: dict[int, list[Any]] = {}

    def __len__(self) -> int:
        return len(self._minutiae)

    def add(self, key: int, references: Sequence[Template]) -> None:
        self._minutiae[key] = [self._extractor.load(reference) for reference in references]

    def remove(self, key: int) -> None:
        del self._minutiae[key]

    def search(self, probe: Template) -> list[Candidate]:
        return sorted(self.verify(probe, list(self._minutiae)), key=lambda candidate: -candidate.score)

    def verify(self, probe: Template, keys: Sequence[int]) -> list[Candidate]:
        minutiae = self._extractor.load(probe)
        return [
            Candidate(key, float(max(known.compare(minutiae) for known in self._minutiae[key])), 1.0)
            for key in keys
        ]


class NbisMethod:
    name = NAME
    learns = False

    def __init__(self) -> None:
        self._extractor = NbisExtractor()
        self.extractors: tuple[Extractor, ...] = (self._extractor,)

    def learn(self, people: Sequence[Sequence[Template]], progress: Progress) -> Model:
        return {}

    def gallery(self, model: Model) -> Gallery:
        return NbisGallery(self._extractor)
