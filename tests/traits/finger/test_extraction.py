import itertools

import numpy as np
import pytest

from edged.traits.finger import ridges as ridges_module
from edged.traits.finger.band import ridge_band
from edged.traits.finger.minutiae import ranked_minutiae
from edged.traits.finger.template import pack, unpack
from edged_drivers.simulated.fingers import impression
from tests.traits.finger import frames
from tests.traits.finger.prints import drawn, extract, fmr, ridges_of, touch

INNER = np.s_[12:-12, 12:-12]


def turn_between(a, b, whole=2 * np.pi):
    return np.abs((a - b + whole / 2) % whole - whole / 2)


@pytest.mark.parametrize(("angle", "period"), [(0, 9), (0.4, 6.5), (np.pi / 2, 12.5), (2.3, 8), (3.1, 11)])
def test_ridges_give_their_direction_and_period(angle, period):
    ridges = ridges_of(drawn(angle, period))
    assert turn_between(ridges.direction[INNER], angle, np.pi).max() < 0.06
    assert np.allclose(ridges.period[INNER], period, rtol=0.04)
    assert ridges.quality[INNER].min() > 0.7


def test_creases_do_not_turn_the_flow():
    image = drawn(0.2, 9)
    for row in (100, 109, 118):
        image[row : row + 4] = 230
    assert turn_between(ridges_of(image).direction[INNER], 0.2, np.pi).max() < 0.15


@pytest.mark.parametrize("angle", [0, 0.7, np.pi / 2, 2.5, np.pi])
def test_each_spiral_is_one_minutia_with_its_sense(angle):
    spirals = [(70, 80, 1), (170, 90, -1), (110, 170, 1)]
    found = ranked_minutiae(ridges_of(drawn(angle, 9, spirals)))
    assert found.shape[1] == len(spirals)
    for x, y, sense in spirals:
        nearest = found[:, np.hypot(found[0] - x, found[1] - y).argmin()]
        assert np.hypot(nearest[0] - x, nearest[1] - y) < 5
        assert turn_between(nearest[2], angle - sense * np.pi / 2) < 0.35


def test_a_spiral_is_found_once_wherever_it_lies_between_the_samples():
    for angle, shift in itertools.product((0, 0.5, 1.3), np.arange(0, 3, 0.1)):
        assert ranked_minutiae(ridges_of(drawn(angle, 9, [(120 + shift, 121, 1)]))).shape[1] == 1


def test_wave_kernels_agree_with_numpy():
    rng = np.random.default_rng(0)
    direction, frequency = rng.uniform(0, np.pi, (7, 9)), rng.uniform(0.5, 1, (7, 9))
    normal, planes = np.array([np.cos(direction), np.sin(direction)]), rng.normal(size=(2, 7, 9))
    ends = [(np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])]

    def foretold(wave, axis):
        here, there = ends[axis]
        sense, step = np.sign(np.cos(direction[here] - direction[there])), normal[axis] * frequency
        link = np.exp(-1.5j * (step[here] + sense * step[there]))
        return (wave[there].real + 1j * sense * wave[there].imag) * link, link, sense

    wave, slip, weight = planes[0] + 1j * planes[1], np.zeros((7, 9)), np.zeros((7, 9))
    for axis, (here, _) in enumerate(ends):
        turn = foretold(wave, axis)[0] * wave[here].conj()
        slip[here] += turn.imag * normal[axis][here] / 3
        weight[here] += abs(turn) * normal[axis][here] ** 2
    for axis in (0, 1) * ridges_module._ROUNDS:
        (here, there), (expected, link, sense) = ends[axis], foretold(wave, axis)
        pull = (expected - wave[here]) * (1 - (1 - ridges_module._SIDEWAYS) * normal[axis][here] ** 2) / 3
        wave[here] += pull
        wave[there] -= (pull / link).real + 1j * sense * (pull / link).imag

    planes, normal = planes.astype(np.float32), normal.astype(np.float32)
    links = ridges_module._links(normal, frequency.astype(np.float32))
    assert np.allclose(ridges_module._slips(planes, links, normal), [slip, weight], atol=1e-4)
    assert np.allclose(ridges_module._relax(planes, links, normal), [wave.real, wave.imag], atol=1e-4)


def test_the_sensors_square_leaves_no_detail():
    glass = frames.marked(np.full(frames.SHAPE, 240))
    assert np.abs(ridge_band(glass).detail[170:198, 120:200]).max() < 0.05


def test_the_sensors_marks_are_no_evidence():
    faint = [frames.marked(200 + impression(finger, 0) // 6) for finger in range(6)]
    templates = [extract(image).template for image in faint]
    assert all(fmr(touch(finger, 1), template) < 1e-10 for finger, template in enumerate(templates))
    assert all(fmr(a, b) > 1e-3 for a in templates for b in templates if a is not b)


def test_a_template_survives_packing():
    rng = np.random.default_rng(0)
    for count, rows, columns in ((1, 1, 1), (64, 94, 94), (17, 13, 7)):
        minutiae = (rng.random((4, count)) * [[560], [560], [2 * np.pi], [1.3]]).astype(np.float32)
        cells = (rng.integers(1, 2**16, (rows, columns)) * (rng.random((rows, columns)) < 0.6)).astype(
            np.uint16
        )
        back = unpack(pack(minutiae, cells))
        assert np.array_equal(back.cells, cells)
        assert (np.abs(back.minutiae - minutiae) <= [[0.07], [0.07], [1e-3], [1e-3]]).all()


def test_a_cut_off_template_is_never_read_past_its_end():
    with pytest.raises(ValueError, match="shorter"):
        unpack(touch(0, 0)[:-10])


def test_any_picture_gives_a_template_or_a_refusal():
    rng = np.random.default_rng(0)
    tiled = np.tile(impression(0, 0), (3, 3))
    shapes = [(0, 0), (1, 1), (1, 900), (32, 32), (33, 900), (561, 35), *rng.integers(32, 700, (8, 2))]
    for rows, columns in shapes:
        for image in (tiled[:rows, :columns], np.zeros((rows, columns), np.uint8), tiled.T[:rows, :columns]):
            found = extract(image)
            assert found.template or found.refusal
            assert 0 <= found.quality <= 1


@pytest.mark.parametrize(("top", "left"), [(0, 0), (700, 1900), (1636, 300)])
def test_a_print_is_found_anywhere_on_a_large_page(top, left):
    page = np.full((2000, 2400), 246, np.uint8)
    page[top : top + frames.HEIGHT, left : left + frames.WIDTH] = impression(1, 1)
    found = extract(page)
    assert found.refusal is None
    assert fmr(touch(1, 0), found.template) < 1e-12


def test_an_observer_sees_every_stage_and_changes_nothing():
    stages = {}
    assert extract(impression(0, 0), observe=stages.__setitem__).template == touch(0, 0)
    assert {"ridge band", "sub-bands", "ridge flow", "enhanced ridges", "minutiae"} <= set(stages)
    assert stages["sub-bands"].shape == (12, 61, 55)
    assert np.corrcoef(stages["enhanced ridges"].ravel(), impression(0, 0).ravel())[0, 1] > 0.8


def test_a_colour_picture_gives_the_template_of_its_grey():
    assert extract(np.dstack([impression(0, 0)] * 3)).template == touch(0, 0)
