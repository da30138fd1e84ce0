"""The default palm method: a contourlet direction code, compared over turns, scales and shifts."""

from collections.abc import Sequence

import numpy as np

from edged.domain.factors import Trait
from edged.domain.progress import Progress
from edged.traits.base import Extraction, Extractor, Gallery, Image, Model, Observer, Template, ignore
from edged.traits.palm.code import SIZE, TEXTURE_SIZE, encode, texture_of
from edged.traits.palm.gallery import PalmGallery
from edged.traits.palm.gates import NO_HAND, condition_of, quality_of, refusal_for
from edged.traits.palm.hand import Hand, resized
from edged.traits.palm.region import SIDE_SPANS, Mask, cut_hand, in_view, locate, place_of, skin_of


class PalmExtractor:
    name = "palm-code"
    version = 2
    trait: Trait = "palm"

    def extract(self, image: Image, *, cropped: bool = False, observe: Observer = ignore) -> Extraction:
        if cropped and image.size:
            whole = np.ones((TEXTURE_SIZE, TEXTURE_SIZE), np.bool_)
            return _from_region(resized(image, (SIZE, SIZE)), whole, None, image, observe)
        image, hand = locate(image, observe)
        if hand is None:
            return Extraction(None, NO_HAND)
        region = cut_hand(image, hand, SIZE)
        return _from_region(region, in_view(hand, image, TEXTURE_SIZE), hand, image, observe)


def _from_region(region: Image, seen: Mask, hand: Hand | None, frame: Image, observe: Observer) -> Extraction:
    observe("region", region)
    if region.min() == region.max():
        return Extraction(None, NO_HAND)
    skin = skin_of(region, TEXTURE_SIZE) & seen
    observe("skin", skin.view(np.uint8))
    template = encode(texture_of(region, skin), observe)
    condition = condition_of(region, seen, skin, min(frame.shape) if hand is None else hand.span * SIDE_SPANS)
    refusal = refusal_for(condition, hand)
    if refusal is NO_HAND:
        return Extraction(template, refusal)
    place = None if hand is None else place_of(hand, frame)
    return Extraction(template, refusal, quality_of(condition, hand), place)


class PalmMethod:
    name = "palm-code"
    learns = False
    extractors: tuple[Extractor, ...] = (PalmExtractor(),)

    def learn(self, people: Sequence[Sequence[Template]], progress: Progress) -> Model:
        return {}

    def gallery(self, model: Model) -> Gallery:
        return PalmGallery()
