"""What a set of pictures is worth as the references of one palm."""

from collections.abc import Sequence

from edged.traits.base import Extraction, Image, Refusal, Review
from edged.traits.palm.dirt import shows_dirt

DIRTY_LENS = Refusal(
    "dirty_lens",
    "The pictures show marks that stay in place while the hand moves, and those hide the palm. "
    "Clean the camera's lens and cover, then enrol again.",
)
_SHIFT = "Show it again, a finger's width to one side."
_UNCHECKED = (
    "The pictures are too few or too alike to show whether the lens was clean. "
    "If it was not, this palm may not be recognised."
)


def review(pictures: Sequence[tuple[Image, Extraction]]) -> Review:
    """Their worth is their summed quality. Dirt is also found in pictures that it keeps from agreeing."""
    worth = sum(found.quality for _, found in pictures)
    dirty = shows_dirt([(image, found.template) for image, found in pictures if found.template])
    if dirty is None:
        return Review(worth, wish=_SHIFT, weakness=_UNCHECKED)
    return Review(worth, refusal=DIRTY_LENS if dirty else None)
