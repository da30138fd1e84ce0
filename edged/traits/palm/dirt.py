"""Whether the pictures of one hand carry marks of the camera's own: dust, smears, a scratched cover.

Such marks hide the palm from its owner's later tries. They show as texture that stays where it is in the
frame while the hand moves.
"""

import statistics
from collections.abc import Iterator, Sequence

import numpy as np

from edged.traits.base import Image, Template, grey
from edged.traits.palm.code import TEXTURE_SIZE, levels_of, record_of, texture_of
from edged.traits.palm.hand import Hand
from edged.traits.palm.lens import correlation, hand_of, lens_map, outline_correlation
from edged.traits.palm.region import REGION_PX, Mask, cut_hand, in_view, skin_of, without_flicker
from edged.transforms.directional import Floats

# Set on `casia-hand` and `coep-hand`, clean and under painted marks. Clean pictures stay under 0.1.
_MOST_CORRELATION = 0.12
_LEAST_PAIRS = 3  # one alone can reach 0.4, where the hand slid along its own lines
_LEAST_MOVE_PX = 7.0  # of the region
_LEAST_AREA = 0.4  # of the region
_MOVED_OUTLINE_CORRELATION = 0.7

_STEPS = (np.arange(TEXTURE_SIZE) + 0.5) * REGION_PX / TEXTURE_SIZE - REGION_PX / 2
_SITES = _STEPS + 1j * _STEPS[:, None]

Picture = tuple[Image, Template]


def shows_dirt(pictures: Sequence[Picture]) -> bool | None:
    """None when there is no telling: too few pictures, or a hand that hardly moved between them."""
    frames = [
        (without_flicker(grey(image), hand_of(view, image)), template)
        for image, template in pictures
        if (view := _view(template))["axis"]
    ]
    found = [
        value
        for index, one in enumerate(frames[:-1])
        for value in _standing_texture(one, frames[index + 1 :])
    ]
    return statistics.median(found) > _MOST_CORRELATION if len(found) >= _LEAST_PAIRS else None


def _standing_texture(picture: Picture, others: Sequence[Picture]) -> Iterator[float]:
    """The frame's correlation with each of the others at one place, wherever different skin lies there."""
    frame, view = picture[0], _view(picture[1])
    hand = hand_of(view, frame)
    ours, our_skin = _fine_level(frame, hand)
    for other, template in others:
        lens = lens_map(_view(template), view)
        if lens is None or other.shape != frame.shape:
            continue
        # The finder may place a hand differently though it has not moved. Its outline cannot be mistaken.
        if outline_correlation(record_of(template)["outline"], view, lens) > _MOVED_OUTLINE_CORRELATION:
            continue
        theirs, their_skin = _fine_level(other, hand)
        telling = our_skin & their_skin & (np.abs((lens.turn - 1) * _SITES + lens.shift) >= _LEAST_MOVE_PX)
        if telling.mean() >= _LEAST_AREA:
            yield correlation(ours[telling], theirs[telling])


def _fine_level(frame: Image, hand: Hand) -> tuple[Floats, Mask]:
    region = cut_hand(frame, hand, REGION_PX)
    skin = skin_of(region, TEXTURE_SIZE) & in_view(hand, frame, TEXTURE_SIZE)
    return levels_of(texture_of(region, skin))[0][::2, ::2], skin


def _view(template: Template) -> np.void:
    view: np.void = record_of(template)["reference"]["view"]
    return view
