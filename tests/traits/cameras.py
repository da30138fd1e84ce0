"""What a camera adds alike to every picture that it takes."""

import functools

import cv2
import numpy as np

from tests.traits.palm.scenes import grey


def banded(frame, cycles, depth, rng):
    """Under a flickering lamp: so many bands down the frame, at any phase, each darker by `depth`."""
    turns = rng.uniform() + cycles * np.arange(len(frame)) / len(frame)
    return grey(frame * (1 - depth * np.sin(np.pi * turns) ** 2)[:, None])


def dirty(frame, contrast):
    """Through a cover with smears a few pixels wide, which are the same in every frame."""
    return grey(frame * (1 + contrast * _smears(frame.shape)))


@functools.cache
def _smears(shape):
    smears = cv2.GaussianBlur(np.random.default_rng(0).standard_normal(shape, np.float32), (0, 0), 3)
    return smears / smears.std()
