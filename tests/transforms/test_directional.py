import numpy as np
import pytest

from edged.transforms.directional import Wedges, magnitudes, pyramid, pyramid_level, smooth, split


def grating(angle_deg, period, wave=np.cos):
    """Lines that run at this angle."""
    rows, columns = np.mgrid[:96, :96]
    angle = np.radians(angle_deg)
    return wave((rows * np.cos(angle) - columns * np.sin(angle)) * 2 * np.pi / period).astype(np.float32)


@pytest.mark.parametrize("level", [1, 2, 3])
def test_smoothing_is_the_b3_spline_with_holes(level):
    image = np.random.default_rng(level).random((37, 50))
    gap = 2 ** (level - 1)
    padded, taps = np.pad(image, 2 * gap, mode="reflect"), np.array([1, 4, 6, 4, 1]) / 16
    expected = sum(
        taps[i] * taps[j] * padded[i * gap :, j * gap :][:37, :50] for i in range(5) for j in range(5)
    )
    np.testing.assert_allclose(smooth(image, level), expected, atol=1e-6)


def test_levels_and_the_residue_add_up_to_the_picture():
    image = np.random.default_rng(0).integers(0, 256, (40, 33), np.uint8)
    residue = smooth(smooth(smooth(image, 1), 2), 3)
    np.testing.assert_allclose(sum(pyramid(image, 3)) + residue, image, atol=1e-3)


@pytest.mark.parametrize(("level", "period"), [(1, 4), (2, 7), (3, 14)])
@pytest.mark.parametrize("half_width", [22.5, 67.5])
def test_gain_is_the_cos2_wedge(level, period, half_width):
    for angle in (0, 35, 100, 160):
        away = np.abs((angle - np.arange(8) * 22.5 + 90) % 180 - 90)
        gain = np.cos(np.minimum(away / half_width, 1) * np.pi / 2)[:, None, None] ** 2
        lines, wedges = grating(angle, period), Wedges(level, 8, half_width)
        middle = np.s_[:, 30:-30, 30:-30]
        assert np.abs(split(lines, wedges) - gain * lines)[middle].max() < 0.15
        assert np.abs(magnitudes(lines, wedges) - gain)[middle].max() < 0.15


def test_quadrature_turns_a_cosine_into_a_sine():
    response = split(grating(45, 7), Wedges(2, 4, 45), quadrature=True)[1]
    assert np.abs(response - grating(45, 7, np.sin))[20:-20, 20:-20].max() < 0.1


def test_narrow_sub_bands_add_up_to_the_level():
    band = pyramid_level(np.random.default_rng(1).random((50, 61)), 2)
    np.testing.assert_allclose(split(band, Wedges(2, 8, 22.5)).sum(0), band, atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (45, 38)])
@pytest.mark.parametrize("step", [2, 3, 4])
def test_a_step_samples_the_full_result_at_any_size(shape, step):
    band, wedges = pyramid_level(np.random.default_rng(2).random(shape), 3), Wedges(3, 6, 45)
    full = split(band, wedges)
    np.testing.assert_allclose(split(band, wedges, step=step), full[:, ::step, ::step], atol=1e-6)
