import numpy as np
import pytest

from edged.host.images import read_image
from edged.traits.finger import energy_region
from edged.traits.finger.energy import FingerEnergyExtractor, energies
from edged.transforms import contourlet


def loop(x, y):
    """Half circles above a point, and straight ridges below it."""
    row, column = np.indices((350, 320))
    reach = np.hypot(column - x, np.minimum(row - y, 0))
    return (128 + 90 * np.cos(2 * np.pi * reach / 9)).astype(np.uint8)


@pytest.mark.parametrize("centre", [(160, 170), (90, 230), (215, 100)])
def test_the_core_is_where_ridges_curve_most(centre):
    image = loop(*centre)
    found = energy_region.core(energy_region.enhance(image), energy_region.ridge_cells(image))
    assert np.hypot(*np.subtract(found, centre)) < 12


def test_enhancement_keeps_the_ridges_in_place_through_noise():
    clean = loop(160, 170)
    noisy = (clean * 0.3 + np.random.default_rng(0).normal(80, 12, clean.shape)).astype(np.uint8)
    binary = energy_region.enhance(noisy)
    assert set(np.unique(binary)) == {0, 255}
    assert ((binary > 0) == (clean > 128)).mean() > 0.9


def test_energies_follow_the_formula():
    region = np.random.default_rng(0).integers(0, 2, (128, 128), np.uint8) * 255
    bands = [band for level in contourlet.decompose(region).bands[::-1] for band in level]
    s = np.array([np.abs(band - band.mean()).mean() for band in bands])
    levels = np.split(np.round(255 * (s - s.min()) / np.ptp(s)), [32, 48, 56])
    np.testing.assert_allclose(energies(region), np.concatenate([e / e.sum() for e in levels]), atol=2e-3)


@pytest.mark.parametrize(
    "image",
    [
        np.full((350, 320), 200, np.uint8),
        np.random.default_rng(0).integers(0, 256, (350, 320), np.uint8),
        np.zeros((1, 1), np.uint8),
        np.zeros((70, 5000), np.uint8),
    ],
)
def test_a_picture_without_ridges_is_refused(image):
    extraction = FingerEnergyExtractor().extract(image)
    assert extraction.template is None
    assert extraction.refusal


def test_real_prints_are_nearer_their_own_finger(shared):
    extractor = FingerEnergyExtractor()
    paths = sorted(shared.glob("data/finger/uareu/012_*/0[1-3].png"))
    vectors = np.array([np.frombuffer(extractor.extract(read_image(p)).template, "<f4") for p in paths])
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=-1) + 9 * np.eye(len(paths))
    assert (distances.argmin(axis=1) // 3 == np.arange(len(paths)) // 3).mean() > 0.5
