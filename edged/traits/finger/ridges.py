"""The ridges as one complex wave, whose phase counts them and whose spirals are the minutiae."""

from dataclasses import dataclass

import cv2
import numpy as np

from edged.host.jit import kernel
from edged.traits.finger.band import Band
from edged.traits.finger.flow import CELL, blur, length
from edged.transforms import steered
from edged.transforms.directional import Floats

F = np.float32
STEP = CELL // 2  # pixels between the samples of the wave
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))

# Tuned on the tuning fingers of the harder set.
USUAL_PERIOD = 9.0
_SURVEY, _FILTER = (0.35, 5.0), (0.33, 4.5)  # of each pass: the width in periods, and the length in pixels
_LEAST_FLOW, _LEAST_WAVE = 0.02, 0.26
_FAINT = 0.25  # below this share of the finger's contrast, ridges are taken for what an earlier touch left
_SIDEWAYS, _ROUNDS = 0.25, 3  # of `_relax`


@dataclass(frozen=True)
class Ridges:
    """Each is [row, column], every `STEP` pixels."""

    direction: Floats  # across the ridges, 0 to pi
    period: Floats  # in pixels
    phase: Floats  # 0 in a valley, and growing along the direction
    quality: Floats  # 0 off the finger, and about 1 on clear ridges


def ridge_wave(band: Band, flow: Floats) -> Ridges:
    """Take the sub-band that follows the flow, measure its period, and take it again more narrowly."""
    shape = (-(-band.detail.shape[0] // STEP), -(-band.detail.shape[1] // STEP))
    flow = _finer(flow, shape)
    direction = F(np.pi / 2) + np.arctan2(-flow[..., 1], -flow[..., 0]) * F(0.5)
    normal = np.array([np.cos(direction), np.sin(direction)])
    wanted = length(flow)[..., 0] > _LEAST_FLOW
    frequency: Floats = np.full(shape, 2 * np.pi / USUAL_PERIOD, np.float32)
    # The period changes slowly, so one square of four samples in each sixteen is enough to measure it.
    squares = wanted & (np.arange(shape[0])[:, None] % 4 < 2) & (np.arange(shape[1]) % 4 < 2)
    for samples, window, density in (squares, _SURVEY, 1 / 8), (wanted, _FILTER, 1.0):
        wave = steered.steer(band.detail, direction, F(2 * np.pi) / frequency, samples, STEP, *window)
        frequency = _measured(wave, normal, frequency, density)
    real, imaginary = _relax(wave, _links(normal, frequency), normal)
    quality = _quality(blur(np.sqrt(real * real + imaginary * imaginary), 2.0), _finer(band.contrast, shape))
    return Ridges(direction, F(2 * np.pi) / frequency, np.arctan2(imaginary, real), quality)


def _finer(cells: Floats, shape: tuple[int, int]) -> Floats:
    twice = np.array([[2.0, 0, 0], [0, 2.0, 0]])
    return np.asarray(cv2.warpAffine(cells, twice, shape[::-1], borderMode=cv2.BORDER_REPLICATE), np.float32)


def _quality(strength: Floats, contrast: Floats) -> Floats:
    """The wave's strength, on the patches of ridges that are bold and large enough to be the finger."""
    clear = contrast[::2, ::2][strength[::2, ::2] > 0.4]
    if clear.size:
        bold = np.partition(clear, clear.size * 7 // 10)[clear.size * 7 // 10]
        strength = strength * np.minimum(contrast / (_FAINT * bold + 1e-3), 1)
    patches = cv2.morphologyEx((strength > _LEAST_WAVE).astype(np.uint8), cv2.MORPH_OPEN, _DISC)
    labels = np.asarray(cv2.connectedComponents(patches, connectivity=4)[1], np.intp)
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    finger = cv2.morphologyEx((areas > 0.15 * areas.max()).astype(np.uint8)[labels], cv2.MORPH_CLOSE, _DISC)
    return np.asarray(strength * finger, np.float32)


def _measured(wave: Floats, normal: Floats, frequency: Floats, density: float) -> Floats:
    """The frequency, in radians a pixel, corrected by how far the wave's phase runs ahead of it.

    `density` is the share of the links between neighbours that have a sample at both ends.
    """
    slip, weight = _slips(wave, _links(normal, frequency), normal)
    total = frequency * weight + slip
    mean = (total.sum() + density * 2 * np.pi / USUAL_PERIOD) / (weight.sum() + density)
    total, weight = (blur(cv2.pyrDown(plane), 1.95) for plane in (total, weight))
    measured = ((total + 0.01 * density * mean) / (weight + 0.01 * density)).clip(0.4, 1.2)
    return _finer(np.asarray(measured, np.float32), frequency.shape)


def _links(normal: Floats, frequency: Floats) -> Floats:
    """From each sample to the next column and the next row: [(cos, sin, sense), axis, flat sample].

    The angle is the phase's expected advance. The sense is -1 where the direction wraps between the two, so
    that their phases run opposite ways, and 0 where there is no neighbour.
    """
    links = np.zeros((3, 2, frequency.size), np.float32)
    _advances(normal.reshape(2, -1), frequency.ravel(), frequency.shape[1], links[1], links[2])
    np.cos(links[1], out=links[0])
    np.sin(links[1], out=links[1])
    return links


@kernel
def _advances(normal: Floats, frequency: Floats, columns: int, advances: Floats, senses: Floats) -> None:
    """normal [(x, y), flat sample] -> advances and senses [axis, flat sample]."""
    for axis in range(2):
        gap = columns if axis else 1
        x, y, next_frequency, along = normal[0, gap:], normal[1, gap:], frequency[gap:], normal[axis, gap:]
        for p in range(len(x)):
            sense = F(1) if normal[0, p] * x[p] + normal[1, p] * y[p] >= 0 else F(-1)
            senses[axis, p] = sense
            advances[axis, p] = (normal[axis, p] * frequency[p] + sense * along[p] * next_frequency[p]) * F(
                STEP / 2
            )
    for p in range(columns - 1, len(frequency), columns):
        senses[0, p] = 0


@kernel
def _slips(wave: Floats, links: Floats, normal: Floats) -> tuple[Floats, Floats]:
    """wave [(real, imaginary), row, column] -> its excess frequency times a weight, and that weight."""
    shape = wave.shape[1:]
    real, imaginary = wave[0].reshape(-1), wave[1].reshape(-1)
    slip, weight = np.zeros(len(real), np.float32), np.zeros(len(real), np.float32)
    for axis in range(2):
        gap = shape[1] if axis else 1
        cos, sin, sense, share = links[0, axis], links[1, axis], links[2, axis], normal[axis].reshape(-1)
        next_real, next_imaginary = real[gap:], imaginary[gap:]
        for p in range(len(next_real)):
            a, b = next_real[p] * abs(sense[p]), next_imaginary[p] * sense[p]
            a, b = a * cos[p] + b * sin[p], b * cos[p] - a * sin[p]
            a, b = a * real[p] + b * imaginary[p], b * real[p] - a * imaginary[p]
            slip[p] += b * share[p] * F(1 / STEP)
            weight[p] += np.sqrt(a * a + b * b) * share[p] * share[p]
    return slip.reshape(shape), weight.reshape(shape)


@kernel
def _relax(wave: Floats, links: Floats, normal: Floats) -> Floats:
    """Draw each sample of the wave towards what its neighbours foretell, mostly along the ridges.

    This bridges pores and creases as a longer filter would, and unlike one it follows curves.
    """
    out = wave.copy()
    real, imaginary = out[0].reshape(-1), out[1].reshape(-1)
    pull_real, pull_imaginary = np.empty(len(real), np.float32), np.empty(len(real), np.float32)
    for turn in range(2 * _ROUNDS):
        axis = turn % 2
        gap = wave.shape[2] if axis else 1
        cos, sin, sense, share = links[0, axis], links[1, axis], links[2, axis], normal[axis].reshape(-1)
        next_real, next_imaginary = real[gap:], imaginary[gap:]
        for p in range(len(next_real)):
            rate = abs(sense[p]) * (F(1) - F(1 - _SIDEWAYS) * share[p] * share[p]) * F(1 / 3)
            a, b = next_real[p], next_imaginary[p] * sense[p]
            pull_real[p] = rate * (a * cos[p] + b * sin[p] - real[p])
            pull_imaginary[p] = rate * (b * cos[p] - a * sin[p] - imaginary[p])
        for p in range(len(next_real)):
            real[p] += pull_real[p]
            imaginary[p] += pull_imaginary[p]
        for p in range(len(next_real)):
            next_real[p] -= pull_real[p] * cos[p] - pull_imaginary[p] * sin[p]
            next_imaginary[p] -= (pull_imaginary[p] * cos[p] + pull_real[p] * sin[p]) * sense[p]
    return out
