"""Generated hands, as a camera sees them against a dark backdrop. No real person's palm went into them."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 640, 480
_SHEET = 640  # a hand is drawn upright on a square of this side
_SPAN = 130  # pixels between its outer finger valleys, which is the unit of the shapes below
_ORIGIN = np.array([320, 290])  # midway between those valleys
_SEED = 0x68616E64

_PALM = (
    (-0.9, 0.1), (-0.5, 0), (0, -0.12), (0.5, 0), (0.95, -0.03), (1, 0.8), (1.1, 1.3), (0.9, 1.8),
    (0.62, 2.1), (0.62, 2.7), (-0.62, 2.7), (-0.62, 2.1), (-0.9, 1.7), (-0.97, 0.9),
)  # fmt: skip
# Base x and y, lean in degrees, length and half-width: from the little finger to the thumb.
_DIGITS = (
    (-0.72, 0.15, -22, 1.3, 0.19),
    (-0.25, 0.0, -7, 1.6, 0.2),
    (0.25, 0.0, 5, 1.75, 0.205),
    (0.73, 0.1, 17, 1.6, 0.205),
    (0.8, 1.45, 58, 1.35, 0.26),
)
# The heart, head and life lines, each by its ends and the point that bends it.
_PRINCIPAL_LINES = (
    ((-0.95, 0.5), (-0.1, 0.55), (0.45, 0.12)),
    ((0.95, 0.5), (0.2, 0.55), (-0.55, 1.05)),
    ((0.95, 0.62), (0.05, 0.85), (0.1, 1.85)),
)

Floats = NDArray[np.float32]


def impression(hand: int, take: int) -> NDArray[np.uint8]:
    """A 640x480 grey frame of hand number `hand`. Each `take` has its own pose and light."""
    rng = np.random.default_rng([_SEED, hand, take, 1])
    skin, cover = _drawn(hand)
    centre = _ORIGIN + np.array([0, 0.2 * _SPAN])
    turn = cv2.getRotationMatrix2D(centre.tolist(), 90 + rng.uniform(-14, 14), rng.uniform(0.95, 1.12))
    pose = np.asarray(turn, np.float64)
    pose[:, :2] += rng.normal(0, 0.012, (2, 2))  # a slight tilt
    pose[:, 2] = np.array([WIDTH * 0.5, HEIGHT * 0.54]) + rng.uniform(-18, 18, 2) - pose[:, :2] @ centre
    seen, covered = (
        cv2.warpAffine(layer, pose, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
        for layer in (skin, cover)
    )
    light = rng.uniform(150, 195) * (1 + 0.05 * _clouds(rng, 3, (WIDTH, HEIGHT)))
    backdrop = rng.uniform(14, 30) + 2 * _clouds(rng, 6, (WIDTH, HEIGHT))
    frame = covered * seen * light + (1 - covered) * backdrop + rng.standard_normal(light.shape, np.float32)
    return np.asarray(frame.clip(0, 255), np.uint8)


@functools.lru_cache(maxsize=4)
def _drawn(hand: int) -> tuple[Floats, Floats]:
    """How much light the skin returns, and how much of each pixel it covers. Odd hands are mirrored."""
    rng = np.random.default_rng([_SEED, hand])
    outline = _outline(rng)
    depth = cv2.distanceTransform(outline, cv2.DIST_L2, 3)
    skin = (1 - 0.35 * np.exp(-depth / 9)) * _markings(rng)
    cover = cv2.GaussianBlur(outline.astype(np.float32) / 255, (0, 0), 1.2)
    way = -1 if hand % 2 else 1
    return np.ascontiguousarray(skin[:, ::way], np.float32), np.ascontiguousarray(cover[:, ::way], np.float32)


def _outline(rng: np.random.Generator) -> NDArray[np.uint8]:
    sheet = np.zeros((_SHEET, _SHEET), np.uint8)
    cv2.fillPoly(sheet, [_pixels(np.array(_PALM) + rng.normal(0, 0.012, (len(_PALM), 2)))], 255)
    for x, y, lean_deg, length, half_width in _DIGITS:
        lean = np.radians(lean_deg + rng.uniform(-2, 2))
        reach = length * rng.uniform(0.93, 1.05) * np.array([np.sin(lean), -np.cos(lean)])
        for along in np.linspace(0, 1, 40):
            radius = round(_SPAN * half_width * (1 - 0.22 * along))
            cv2.circle(sheet, _pixels(np.array([x, y]) + along * reach).tolist(), radius, 255, -1)
    return np.where(cv2.GaussianBlur(sheet, (0, 0), 3) > 127, 255, 0).astype(np.uint8)


def _markings(rng: np.random.Generator) -> Floats:
    """Principal lines in their usual places, wrinkles anywhere, and mottling."""
    deep, shallow = np.zeros((2, _SHEET, _SHEET), np.uint8)
    for line in _PRINCIPAL_LINES:
        _crease(deep, np.array(line) + rng.normal(0, 0.1, (3, 2)), int(rng.integers(150, 255)), 2)
    for _ in range(170):
        middle, angle = rng.uniform((-0.95, -0.2), (1, 1.9)), rng.uniform(0, np.pi)
        half = rng.uniform(0.06, 0.3) * np.array([np.cos(angle), np.sin(angle)])
        bend = middle + rng.normal(0, 0.04, 2)
        _crease(shallow, np.array([middle - half, bend, middle + half]), int(rng.integers(60, 255)), 1)
    lines = 0.3 * cv2.GaussianBlur(deep / np.float32(255), (0, 0), 1.3)
    lines += 0.17 * cv2.GaussianBlur(shallow / np.float32(255), (0, 0), 0.9)
    mottling = sum(0.012 * _clouds(rng, cells, (_SHEET, _SHEET)) for cells in (16, 70, 200))
    return np.asarray(1 - lines + mottling, np.float32)


def _crease(sheet: NDArray[np.uint8], controls: NDArray[np.float64], depth: int, thickness: int) -> None:
    along = np.linspace(0, 1, 16)[:, None]
    curve = (1 - along) ** 2 * controls[0] + 2 * along * (1 - along) * controls[1] + along**2 * controls[2]
    cv2.polylines(sheet, [_pixels(curve)], False, depth, thickness, cv2.LINE_AA)


def _pixels(points: NDArray[np.float64]) -> NDArray[np.int32]:
    return np.asarray(np.rint(_ORIGIN + points * _SPAN), np.int32)


def _clouds(rng: np.random.Generator, cells: int, size: tuple[int, int]) -> Floats:
    noise = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC), np.float32)
