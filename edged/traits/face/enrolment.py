"""What a set of pictures is worth as the references of one face."""

from collections.abc import Sequence

from edged.traits.base import Extraction, Image, Review


def review(pictures: Sequence[tuple[Image, Extraction]]) -> Review:
    return Review(sum(found.quality for _, found in pictures))
