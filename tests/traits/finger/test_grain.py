import cv2
import numpy as np
import pytest

from edged.traits.finger import grain
from edged.traits.finger.template import quantised_cells, unpack
from edged.traits.finger.texture import MARGIN
from tests.traits.finger.prints import touch

INSIDE = np.s_[:, MARGIN:-MARGIN, MARGIN:]


def wavering(angle, seed):
    """Cells of straight ridges with a wavering phase, and how that crowds them and makes them lean."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(40, 40)), (0, 0), 1.5)
    waver, frequency = 0.4 * noise / noise.std(), 2 * np.pi / 9
    y, x = np.indices(waver.shape) * 6
    phase = frequency * (x * np.cos(angle) + y * np.sin(angle)) + waver
    down, across = np.gradient(waver, 6)
    slope = (across + 1j * down) * np.exp(-1j * angle) / frequency
    even = np.ones_like(phase)
    return quantised_cells(angle * even, 9 * even, phase, even), slope.real, slope.imag


@pytest.mark.parametrize("angle", [0.02, 0.8, 1.6, 2.5, 3.12])
def test_the_grain_is_the_slope_of_the_phase(angle):
    cells, *slopes = wavering(angle, 0)
    for found, expected in zip(grain.grain(cells)[INSIDE], slopes, strict=True):
        assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.8


def test_the_grain_is_empty_off_the_finger():
    cells = unpack(touch(0, 0)).cells
    on = np.pad(cells > 0, ((MARGIN, MARGIN), (MARGIN, 0)))
    assert not grain.grain(cells)[:, ~on].any()


def test_ridges_that_run_alike_differ_in_their_grain():
    ours, theirs = (grain.grain(wavering(0.8, seed)[0]) for seed in (0, 1))
    places, trust = (np.indices((41, 41))[::-1] * 6).astype(np.float32), np.ones_like(ours[0])
    own, other = (np.array(grain.agreement(ours, one, places, trust)) for one in (ours, theirs))
    assert (abs(other) < 0.25 * own).all()


def test_agreement_agrees_with_numpy():
    rng = np.random.default_rng(0)
    ours, theirs = (grain.grain(wavering(0.8, seed)[0]) for seed in (0, 1))
    places = (rng.integers(-15, 39 * 32 + 15, (2, 41, 41)) * 6 / 32).astype(np.float32)
    trust = rng.random(ours.shape[1:], np.float32)
    here, weight = ours[INSIDE], trust[INSIDE[1:]] ** 2
    there = np.array([cv2.remap(one, *places[:, :-1, :-1] / 6, cv2.INTER_LINEAR) for one in theirs[INSIDE]])
    energies = [(weight * one[0] ** 2).sum() + grain._DOUBT for one in (here, there)]
    expected = (weight * here * there).sum(axis=(1, 2)) * [np.sqrt(weight.sum() / np.prod(energies)), 1]
    assert np.allclose(grain.agreement(ours, theirs, places, trust), expected, atol=1e-2)


def test_the_likeness_of_grains_agrees_with_numpy():
    words, signs = [], []
    for take in (0, 1):
        minutiae, _, cells = unpack(touch(0, take))
        planes = grain.grain(cells)
        at = (minutiae[0] + 1j * minutiae[1])[:, None] + grain.POINTS * np.exp(1j * minutiae[2, :, None])
        rows, columns = (np.rint(part / 6).astype(int) + 20 for part in (at.imag, at.real))
        seen = np.pad(planes[INSIDE], ((0, 0), (20, 20), (20, 20)))[:, rows, columns]
        signs.append(np.hstack(np.where(seen > 0, 1, -1) * (seen[0] != 0)))
        words.append(grain.grain_words(minutiae, planes))
    like = np.zeros((len(signs[0]), len(signs[1])), np.float32)
    grain.add_likeness(like, *words)
    expected = grain._IN_LIKENESS * (signs[0] @ signs[1].T / 128 - grain._BY_CHANCE)
    assert np.abs(like - expected).mean() < 0.002  # a point may lie just between two cells
