"""The ridges as one complex wave, whose phase counts them and whose spirals are the minutiae."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.jit import inline, kernel
from edged.traits.finger.flow import CELL, Flow, blur
from edged.transforms import steered
from edged.transforms.directional import Floats
from edged.transforms.steered import Waves

STEP = CELL // 2  # pixels between the samples of the wave


@dataclass(frozen=True)
class Ridges:
    """Each is [row, column], every `STEP` pixels."""

    wave: Waves  # its phase is 0 in a valley and grows along `direction`
    direction: Floats  # across the ridges, 0 to pi
    period: Floats  # in pixels
    quality: Floats  # 0 off the finger, to about 1


def enhance(band: Floats, flow: Flow) -> Ridges:
    shape = (-(-band.shape[0] // STEP), -(-band.shape[1] // STEP))
    direction = _halved(_finer(flow.doubled, shape))
    wanted = _finer(flow.clarity, shape) > 0.02
    period = np.full(shape, 9.0, np.float32)
    wave = steered.steer(band, direction, period, wanted, STEP, 0.35, 5.0)
    period = _period(wave, direction, period)
    wave = steered.steer(band, direction, period, wanted, STEP, 0.45, 5.0)
    period = _period(wave, direction, period)
    normal = _normal(direction, period)
    links, flips = _links(normal)
    raw = np.abs(wave)
    wave = _relax(wave, links, flips, _weights(direction, 0.3), 3)
    quality = blur(np.abs(wave), 2.0)
    contrast = _finer(flow.contrast, shape)
    good = quality > 0.4
    level = np.percentile(contrast[good], 70) if good.any() else 1
    quality = quality * np.clip(contrast / np.float32(level * 0.15 + 1e-3), 0, 1)
    return Ridges(wave, direction, period, quality * _finger(quality))


def _finger(quality: Floats) -> NDArray[np.uint8]:
    """1 on the patches of ridges that are large enough to be a finger."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    mask = (quality > 0.3).astype(np.uint8)
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, disc)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    areas[0] = 0
    mask = (areas > 0.15 * areas.max()).astype(np.uint8)[labels]
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, disc), np.uint8)


def _finer(cells, shape):
    planes = np.ascontiguousarray(cells).view(np.float32).reshape(*cells.shape, -1)
    finer = cv2.warpAffine(
        planes, np.array([[2.0, 0, 0], [0, 2.0, 0]]), shape[::-1], borderMode=cv2.BORDER_REPLICATE
    )
    return finer.view(cells.dtype).reshape(shape)


def _halved(doubled):
    return np.float32(np.pi / 2) + np.arctan2(-doubled.imag, -doubled.real) * np.float32(0.5)


def _normal(direction, period):
    frequency = np.float32(2 * np.pi) / period
    return np.stack([np.cos(direction) * frequency, np.sin(direction) * frequency])


def _weights(direction, iso):
    s = np.sin(direction) ** 2
    return np.stack([iso + (1 - iso) * s, 1 - (1 - iso) * s]).astype(np.float32) * np.float32(0.5)


def _links(normal):
    """How far the phase should advance to the next column and the next row, and whether its sense flips."""
    advance, flips = _advances(normal)
    links = np.empty(advance.shape, np.complex64)
    links.real, links.imag = np.cos(advance), -np.sin(advance)
    return links, flips


@kernel
def _advances(normal):
    _, rows, columns = normal.shape
    advance = np.zeros((2, rows, columns), np.float32)
    flips = np.ones((2, rows, columns), np.float32)
    for axis in range(2):
        for y in range(rows - axis):
            for x in range(columns - 1 + axis):
                v, u = y + axis, x + 1 - axis
                flip = np.float32(
                    1 if normal[0, y, x] * normal[0, v, u] + normal[1, y, x] * normal[1, v, u] >= 0 else -1
                )
                flips[axis, y, x] = flip
                advance[axis, y, x] = (normal[axis, y, x] + flip * normal[axis, v, u]) * np.float32(STEP / 2)
    return advance, flips


@inline
def _flipped(value, flip):
    return np.complex64(complex(value.real, value.imag * flip))


def _period(wave, direction, period):
    normal = _normal(direction, period)
    links, flips = _links(normal)
    slip, weight = _slips(wave, links, flips, normal)
    frequency = np.float32(2 * np.pi) / period
    total = frequency * weight + slip
    mean = total.sum() / (weight.sum() + 1e-9) if weight.any() else 0.7
    frequency = (blur(total, 4.0) + np.float32(0.01 * mean)) / (blur(weight, 4.0) + np.float32(0.01))
    return np.float32(2 * np.pi) / frequency.clip(0.4, 1.2)


@kernel
def _slips(wave, links, flips, normal):
    rows, columns = wave.shape
    slip, weight = np.zeros((rows, columns), np.float32), np.zeros((rows, columns), np.float32)
    for y in range(rows - 1):
        for x in range(columns - 1):
            size = np.sqrt(normal[0, y, x] ** 2 + normal[1, y, x] ** 2)
            for axis in range(2):
                turn = (
                    _flipped(wave[y + axis, x + 1 - axis], flips[axis, y, x])
                    * links[axis, y, x]
                    * wave[y, x].conjugate()
                )
                share = normal[axis, y, x] / size
                slip[y, x] += turn.imag * share / np.float32(STEP)
                weight[y, x] += np.sqrt(turn.real * turn.real + turn.imag * turn.imag) * share * share
    return slip, weight


@kernel
def _relax(wave, links, flips, weights, rounds):
    rows, columns = wave.shape
    wave = wave.copy()
    for _ in range(rounds):
        for axis in range(2):
            out = wave.copy()
            for y in range(rows - axis):
                for x in range(columns - 1 + axis):
                    v, u = y + axis, x + 1 - axis
                    link, flip = links[axis, y, x], flips[axis, y, x]
                    pull = (_flipped(wave[v, u], flip) * link - wave[y, x]) * (
                        weights[axis, y, x] * np.float32(0.66)
                    )
                    out[y, x] += pull
                    out[v, u] -= _flipped(pull * link.conjugate(), flip)
            wave = out
    return wave
