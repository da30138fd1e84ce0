"""Synthetic fingers at 500 dpi, for demonstrations and tests. They say nothing about accuracy on real ones.

A flow is laid round cores and deltas (Sherlock and Monro's model), and ridges grow along it from seeds.
Minutiae arise by themselves, where ridges that grew apart meet.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from edged_drivers.geometry import HEIGHT, WIDTH

Field = NDArray[np.float32]

SIDE = 208  # of the master, at half resolution: room for an impression to shift and turn
SEEDS, GAIN, GROWTH_STEPS = 1200, 0.3, 6  # tuned so that NBIS finds 30 to 50 minutiae in an impression


def _blur(field: Field, sigma: float) -> Field:
    return np.asarray(cv2.GaussianBlur(field, (0, 0), sigma), np.float32)


def _waves(rng: np.random.Generator, knots: int, shape: tuple[int, int]) -> Field:
    """Smooth noise of about unit size."""
    coarse = rng.standard_normal((knots, knots), np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def _flow(rng: np.random.Generator) -> Field:
    """The ridges' direction, in radians."""
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].astype(np.float32)

    def around(across: float, down: float) -> Field:
        return np.asarray(np.arctan2(y - down, x - across) / 2, np.float32)

    kind = rng.choice(["arch", "loop", "whorl"], p=[0.12, 0.56, 0.32])
    side, across, down = int(rng.choice([-1, 1])), rng.uniform(-0.1, 0.1), rng.uniform(-0.25, 0.0)
    if kind == "arch":
        height = rng.uniform(0.9, 1.6) * np.clip((0.7 - y) / 0.8, 0, 1)
        angle = np.arctan(height * np.tanh(3.5 * (x - across)) * np.exp(-(x**2)))
    elif kind == "loop":
        angle = around(across, down) - around(across + side * rng.uniform(0.25, 0.6), rng.uniform(0.35, 0.7))
    else:
        angle = around(across, down) + around(across + rng.uniform(-0.1, 0.1), down + rng.uniform(0.08, 0.3))
        for hand in (-1, 1):
            angle -= around(across + hand * rng.uniform(0.45, 0.7), rng.uniform(0.4, 0.7))
    if kind != "arch":  # the model flattens towards the tip, where real ridges go on arching
        angle += 0.55 * np.clip(down + 0.3 - y, 0, 0.8) * np.tanh(2 * (x - across))
    return np.asarray(angle + 0.07 * _waves(rng, 5, (SIDE, SIDE)), np.float32)


@lru_cache(maxsize=128)
def _master(finger: int) -> Field:
    """The whole finger, from -1 in a valley to 1 on a ridge."""
    rng = np.random.default_rng([finger, 0])
    angle = _flow(rng)
    y, x = np.mgrid[:SIDE, :SIDE].astype(np.float32)
    along = [(x + step * np.cos(angle), y + step * np.sin(angle)) for step in (-3.4, -1.7, 1.7, 3.4)]
    period = rng.uniform(4.3, 5.0)
    reach = np.hypot(*np.mgrid[-6:7, -6:7])
    turns = np.linspace(0, np.pi, 24, endpoint=False)
    ring = np.cos(2 * np.pi / period * reach[..., None] * np.cos(turns)).mean(axis=2)
    window = np.exp(-((reach / 5) ** 2))
    band = (window * (ring - (ring * window).sum() / window.sum())).astype(np.float32)

    ridges = (rng.random((SIDE, SIDE)) < SEEDS / SIDE**2).astype(np.float32)
    for _ in range(GROWTH_STEPS):
        smoothed = ridges.copy()
        for maps in along:
            smoothed += cv2.remap(ridges, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        ridges = np.tanh(GAIN * cv2.filter2D(smoothed, -1, band))
    return _blur(ridges, 0.5)


def impression(finger: int, take: int) -> NDArray[np.uint8]:
    """One touch of one finger, dark on light. The same two numbers always give the same picture."""
    rng = np.random.default_rng([finger, 1, take])
    shape = (HEIGHT, WIDTH)
    y, x = np.indices(shape, np.float32)
    x, y = x - WIDTH / 2, y - HEIGHT / 2
    turn = rng.uniform(-0.2, 0.2)
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    across = (
        (cos * x - sin * y) * rng.uniform(0.975, 1.025) + rng.uniform(-16, 16) + 1.2 * _waves(rng, 4, shape)
    )
    down = (
        (sin * x + cos * y) * rng.uniform(0.975, 1.025) + rng.uniform(-18, 18) + 1.2 * _waves(rng, 4, shape)
    )
    maps = ((across + SIDE) / 2, (down + SIDE) / 2)
    ridges = cv2.remap(_master(finger), *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)

    pressure = rng.uniform(-0.2, 0.25)
    pad = np.abs(x / (126 + 30 * pressure + 0.06 * y)) ** 2.6 + np.abs(y / (168 + 30 * pressure)) ** 2.6
    contact = np.clip(5 * (1 - pad + 0.04 * _waves(rng, 9, shape)), 0, 1)
    grain = _blur(rng.standard_normal(shape, np.float32), 1.1)
    level = ridges + pressure + 0.1 * _waves(rng, 7, shape) + 0.8 * grain - 1.2 * (1 - contact)
    ink = (
        (0.5 + 0.5 * np.tanh(1.8 * level))
        * np.sqrt(contact)
        * (rng.uniform(175, 215) + 12 * _waves(rng, 6, shape))
    )
    return np.asarray(np.clip(246 - ink + 2 * rng.standard_normal(shape, np.float32), 0, 255), np.uint8)
