"""The later stages of an extraction, drawn for an observer."""

import cv2
import numpy as np

from edged.traits.base import Image, Observer
from edged.traits.finger.ridges import STEP, Ridges
from edged.transforms.directional import Floats


def show(image: Image, ridges: Ridges, minutiae: Floats, observe: Observer) -> None:
    on = ridges.quality > 0
    flow = image // 2 + 128
    for row, column in np.argwhere(on[::4, ::4]) * 4:
        _stroke(flow, column * STEP, row * STEP, ridges.direction[row, column] + np.pi / 2, -4, 4)
    observe("ridge flow", flow)
    observe("ridge period", np.where(on, ridges.period, ridges.period.min()))
    observe("quality", ridges.quality)

    y, x = np.indices(image.shape)
    row, column = y // STEP, x // STEP
    direction = ridges.direction[row, column]
    beyond = x % STEP * np.cos(direction) + y % STEP * np.sin(direction)
    wave = np.cos(ridges.phase[row, column] + 2 * np.pi * beyond / ridges.period[row, column])
    enhanced = (255 - 127 * (1 - wave) * np.minimum(ridges.quality[row, column], 1)).astype(np.uint8)
    observe("enhanced ridges", enhanced)

    marked = enhanced // 3 + 170
    for across, down, angle, _ in minutiae.T:
        cv2.circle(marked, (round(across), round(down)), 4, 0, 1, cv2.LINE_AA)
        _stroke(marked, across, down, angle, 4, 14)
    observe("minutiae", marked)


def _stroke(picture: Image, x: float, y: float, angle: float, start: float, end: float) -> None:
    ends = [(round(x + reach * np.cos(angle)), round(y + reach * np.sin(angle))) for reach in (start, end)]
    cv2.line(picture, ends[0], ends[1], 0, 1, cv2.LINE_AA)
