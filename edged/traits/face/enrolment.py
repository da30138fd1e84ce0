"""What a set of pictures is worth as the references of one face."""

import itertools
import statistics
from collections.abc import Sequence

from edged.traits.base import Extraction, Image, Refusal, Review
from edged.traits.face.dirt import Texture
from edged.traits.face.likeness import usable
from edged.traits.face.patches import Shifted, likeness
from edged.traits.face.template import edges_of

DIRTY_LENS = Refusal(
    "dirty_lens",
    "The pictures show marks that stay in place while the head moves, and those hide the face. "
    "Clean the camera's lens and cover, then enrol again.",
)
_ONE_PHOTOGRAPH = (
    "One photograph is weak: this face will often not be recognised in another pose or light. "
    "Enrol it live at the door's camera instead."
)
_ONE_VIEW = "The pictures show one view only, so this face may not be recognised in another pose or light."
_TURN = "Turn your head a little, and look at the camera again."

# The likeness of one picture to itself under fresh sensor noise, and of two from different sittings:
# medians on the second half of georgia-tech, each moved a little towards the other.
_SAME_VIEW, _NEW_VIEW = 0.85, 0.55
_FEWEST_VIEWS = 1.25
_DIRTY_SHARE, _FEWEST_PAIRS = 0.6, 3


def review(pictures: Sequence[tuple[Image, Extraction]]) -> Review:
    """Each picture is worth its quality, as far as it shows something that no better picture does."""
    best_first = sorted((found for _, found in pictures), key=lambda found: -found.quality)
    templates = [found.template for found in best_first if found.template]
    qualities = [found.quality for found in best_first if found.template]
    faces = edges_of(templates)
    views = [
        _novelty(likeness(Shifted(face).correlations(faces[:n]))) if n else 1 for n, face in enumerate(faces)
    ]
    worth = sum(view * quality for view, quality in zip(views, qualities, strict=True))
    pairs = list(itertools.combinations(map(Texture, usable(templates)), 2))
    if len(pairs) >= _FEWEST_PAIRS and statistics.fmean(a.shares_marks(b) for a, b in pairs) >= _DIRTY_SHARE:
        return Review(worth, refusal=DIRTY_LENS)
    if sum(views) < _FEWEST_VIEWS:
        return Review(worth, wish=_TURN, weakness=_ONE_VIEW if pairs else _ONE_PHOTOGRAPH)
    return Review(worth)


def _novelty(alike: float) -> float:
    return min(max((_SAME_VIEW - alike) / (_SAME_VIEW - _NEW_VIEW), 0), 1)
