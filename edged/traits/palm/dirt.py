"""Whether the pictures of one hand carry marks of the camera's own: dust, smears, a scratched cover.

Such marks lie on every palm alike. Once they are in a reference, a stranger whose hand is held at the same
place can match it. They show as texture that stays where it is in the frame while the hand moves.
"""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from edged.traits.base import Image
from edged.traits.palm.code import SIZE, TEXTURE_SIZE, levels_of, texture_of
from edged.traits.palm.hand import Hand
from edged.traits.palm.region import (
    CENTRE_SPANS,
    SIDE_SPANS,
    Mask,
    cut_hand,
    in_view,
    locate,
    skin_of,
    to_frame,
)
from edged.transforms.directional import Floats

# Set on `casia-hand` and `coep-hand`, clean and under painted marks. Clean pictures stay under a correlation
# of 0.1, and strangers begin to match at about 0.25.
_MOST_CORRELATION = 0.12
_LEAST_PAIRS = 3  # one alone can reach 0.4, where the hand slid along its own lines
_LEAST_MOVE = 0.055  # of the region's side
_LEAST_AREA = 0.4
_SAME_OUTLINE = 0.6

_SITES = np.stack([*np.indices((TEXTURE_SIZE,) * 2)[::-1], np.ones((TEXTURE_SIZE,) * 2)], axis=-1)


def shows_dirt(pictures: Sequence[Image]) -> bool | None:
    """None when there is no telling: too few pictures, or a hand that hardly moved between them."""
    located = [(image, hand) for image, hand in map(locate, pictures) if hand]
    found = [
        value
        for index, (image, hand) in enumerate(located[:-1])
        for value in _standing_texture(image, hand, located[index + 1 :])
    ]
    return statistics.median(found) > _MOST_CORRELATION if len(found) >= _LEAST_PAIRS else None


def _standing_texture(image: Image, hand: Hand, others: Sequence[tuple[Image, Hand]]) -> Iterator[float]:
    """The frame's correlation with each of the others at one place, wherever different skin lies there."""
    outline, (ours, our_skin) = _outline(image, hand), _fine_level(image, hand)
    for other, moved in others:
        # The finder may place a hand differently though it has not moved. Its outline cannot be mistaken.
        if other.shape != image.shape or _correlation(outline, _outline(other, hand)) > _SAME_OUTLINE:
            continue
        shift = to_frame(hand, TEXTURE_SIZE) - to_frame(moved, TEXTURE_SIZE)
        moves = np.linalg.norm(_SITES @ shift.T, axis=-1)
        theirs, their_skin = _fine_level(other, hand)
        telling = our_skin & their_skin & (moves >= _LEAST_MOVE * SIDE_SPANS * hand.span)
        if telling.mean() >= _LEAST_AREA:
            yield _correlation(ours[telling], theirs[telling])


def _fine_level(image: Image, hand: Hand) -> tuple[Floats, Mask]:
    region = cut_hand(image, hand, SIZE)
    skin = skin_of(region, TEXTURE_SIZE) & in_view(hand, image, TEXTURE_SIZE)
    return levels_of(texture_of(region, skin))[0][::2, ::2], skin


def _outline(image: Image, hand: Hand) -> Floats:
    """The edges round the ends of the gaps between the fingers."""
    valleys = cut_hand(image, replace(hand, origin=hand.origin - CENTRE_SPANS * hand.down), SIZE)
    tone = valleys[3 * SIZE // 8 : 5 * SIZE // 8].astype(np.float32)
    return np.asarray(cv2.GaussianBlur(tone, (0, 0), 1.5) - cv2.GaussianBlur(tone, (0, 0), 4), np.float32)


def _correlation(one: Floats, other: Floats) -> float:
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))
