"""The square of palm that is compared, aligned to the outer finger valleys."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image
from edged.traits.palm.hand import Hand, find_hand

SIDE_SPANS = 1.4
CENTRE_SPANS = 0.85


def cut(image: Image, size: int) -> Image | None:
    """The aligned, unenhanced size x size region, fingers upwards; None if no hand is in view."""
    hand = find_hand(image)
    return None if hand is None else cut_hand(image, hand, size)


def to_frame(hand: Hand, size: int) -> NDArray[np.float64]:
    """The 2x3 map from a pixel of the region to its place in the frame."""
    axes = np.column_stack([hand.across, hand.down]) * SIDE_SPANS / size
    centre = hand.origin + CENTRE_SPANS * hand.down
    return np.column_stack([axes, centre - axes.sum(axis=1) * (size - 1) / 2])


def cut_hand(image: Image, hand: Hand, size: int) -> Image:
    """Sampled about as finely as the frame and then averaged, so that ridges and noise do not alias."""
    fine = size * min(max(round(hand.span * SIDE_SPANS / size + 0.3), 1), 8)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    region = cv2.warpAffine(image, to_frame(hand, fine), (fine, fine), None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(region, (size, size), interpolation=cv2.INTER_AREA), np.uint8)
