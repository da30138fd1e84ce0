"""The square of palm that is compared, aligned to the outer finger valleys."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image, Observer, Place, ignore
from edged.traits.flicker import Limits, without_bands
from edged.traits.palm.hand import HAND_EVIDENCE, Hand, find_hand, resized

REGION_PX = 128
SIDE_SPANS = 1.4
CENTRE_SPANS = 0.85

_STEP = 0.3  # in log brightness, as is the next
_UNLIKE = 0.75
_BANDS = Limits(cycles=1.2, slope=0.6)  # above the palms of `casia-hand` at any turn

Mask = NDArray[np.bool_]


def cut(image: Image, size: int) -> Image | None:
    """The aligned, unenhanced size x size region, fingers upwards; None if no hand is in view."""
    hand = find_hand(image)
    return None if hand is None or hand.evidence < HAND_EVIDENCE else cut_hand(image, hand, size)


def locate(image: Image, observe: Observer = ignore) -> tuple[Image, Hand | None]:
    """The frame without any bands of flicker, and the likeliest hand in it."""
    hand = find_hand(image, observe)
    if hand is None or (evened := without_flicker(image, hand)) is image:
        return image, hand
    observe("without flicker", evened)
    return evened, find_hand(evened) or hand


def without_flicker(image: Image, hand: Hand) -> Image:
    """The frame itself, unless bands lie across this hand."""
    evened = without_bands(image, place_of(hand, image), _BANDS)
    return image if evened is None else evened


def cut_hand(image: Image, hand: Hand, size: int) -> Image:
    """Sampled about as finely as the frame and then averaged, so that ridges and noise do not alias."""
    fine = size * min(max(round(hand.span * SIDE_SPANS / size + 0.3), 1), 8)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    region = cv2.warpAffine(image, to_frame(hand, fine), (fine, fine), None, flags, cv2.BORDER_REPLICATE)
    return resized(np.asarray(region, np.uint8), (size, size))


def to_frame(hand: Hand, size: int) -> NDArray[np.float64]:
    """The 2x3 map from a pixel of the region to its place in the frame."""
    axes = np.column_stack([hand.across, hand.down]) * SIDE_SPANS / size
    centre = hand.origin + CENTRE_SPANS * hand.down
    return np.column_stack([axes, centre - axes.sum(axis=1) * (size - 1) / 2])


def place_of(hand: Hand, image: Image) -> Place:
    x, y = (hand.origin + CENTRE_SPANS * hand.down) / image.shape[1]
    return Place(float(x), float(y), SIDE_SPANS * hand.span / image.shape[1])


def in_view(hand: Hand, image: Image, size: int) -> Mask:
    """Which pixels of the region lie inside the frame."""
    steps = np.arange(size)
    x, y = (steps * across + steps[:, None] * down + start for across, down, start in to_frame(hand, size))
    return np.asarray((x >= 0) & (x < image.shape[1]) & (y >= 0) & (y < image.shape[0]))


def skin_of(region: Image, size: int) -> Mask:
    """Which pixels show palm: the largest stretch that no step in brightness divides.

    A median filter wipes out creases and leaves the outline of the hand, a peg or a sleeve.
    """
    tone = np.log(cv2.medianBlur(resized(region, (size, size)), 5).astype(np.float32) + 16)
    step = cv2.morphologyEx(tone, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    even = (step < _STEP) & (np.abs(tone - np.median(tone[::4, ::4])) < _UNLIKE)
    _, labels = cv2.connectedComponents(even.view(np.uint8), connectivity=4)
    return np.asarray(even & (labels == np.bincount(labels[even], minlength=1).argmax()))
