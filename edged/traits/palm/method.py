"""The default palm method: a contourlet direction code, compared over turns, scales and shifts."""

from collections.abc import Sequence

import cv2
import numpy as np

from edged.progress import Progress
from edged.traits.base import (
    Extraction,
    Extractor,
    Gallery,
    Image,
    Model,
    Observer,
    Place,
    Refusal,
    Template,
    Trait,
    ignore,
)
from edged.traits.palm.code import SIZE, encode, texture_of
from edged.traits.palm.gallery import PalmGallery
from edged.traits.palm.hand import find_hand
from edged.traits.palm.region import cut_hand


class PalmExtractor:
    name = "palm-code"
    version = 1
    trait: Trait = "palm"

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        place = None
        if cropped:
            region = np.asarray(cv2.resize(image, (SIZE, SIZE), interpolation=cv2.INTER_AREA), np.uint8)
        else:
            hand = find_hand(image, observe)
            if hand is None or hand.evidence < 7:
                return Extraction(None, Refusal("no_hand", "Show your open palm to the camera."))
            region = cut_hand(image, hand, SIZE)
            x, y = (hand.origin + 0.85 * hand.down) / image.shape[1]
            place = Place(float(x), float(y), 1.4 * hand.span / image.shape[1])
        observe("region", region)
        return Extraction(
            encode(texture_of(region, np.ones((64, 64), np.float32)), observe), None, 0.5, place
        )


class PalmMethod:
    name = "palm-code"
    learns = False
    extractors: tuple[Extractor, ...] = (PalmExtractor(),)

    def learn(self, people: Sequence[Sequence[Template]], progress: Progress) -> Model:
        return {}

    def gallery(self, model: Model) -> Gallery:
        return PalmGallery()
