"""Small aligned pictures of a face and a palm: what the eigen and KDDA methods start from."""

from abc import ABC, abstractmethod
from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.domain.factors import Trait
from edged.traits.base import Extraction, Image, Observer, Refusal, grey, ignore
from edged.traits.face.finder import FaceFinder
from edged.traits.palm.energy import NO_PALM, plain_region

# On 50 development people, 24 px came within 0.3 points of 64 px in the fitness of the mask searches, at a
# quarter of the cost.
SIZE_PX = 24
_CUT_PX = 4 * SIZE_PX


class _Thumbnail(ABC):
    version = 1
    template_bytes = SIZE_PX**2
    absent: ClassVar[Refusal]

    @abstractmethod
    def aligned(self, image: Image, cropped: bool) -> Image | None: ...

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        aligned = self.aligned(grey(image), cropped)
        if aligned is None:
            return Extraction(None, self.absent)
        thumbnail = cv2.resize(aligned, (SIZE_PX, SIZE_PX), interpolation=cv2.INTER_AREA)
        observe("thumbnail", thumbnail)
        return Extraction(thumbnail.tobytes(), quality=1.0)

    def features(self, templates: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Of mean 0 and variance 1, so that neither the light nor the trait sets the scale."""
        pixels = templates - templates.mean(axis=1, keepdims=True, dtype=np.float32)
        return np.asarray(pixels / (pixels.std(axis=1, keepdims=True) + 1e-3), np.float32)


class FaceThumbnail(_Thumbnail):
    name = "face-thumbnail"
    trait: Trait = "face"
    absent = Refusal("no_face", "Look at the camera, one person at a time.")

    def __init__(self, detector: bytes) -> None:
        self._finder = FaceFinder(detector)

    def aligned(self, image: Image, cropped: bool) -> Image | None:
        return self._finder.aligned(image, _CUT_PX)


class PalmThumbnail(_Thumbnail):
    name = "palm-thumbnail"
    trait: Trait = "palm"
    absent = NO_PALM

    def aligned(self, image: Image, cropped: bool) -> Image | None:
        return plain_region(image, _CUT_PX, cropped)
