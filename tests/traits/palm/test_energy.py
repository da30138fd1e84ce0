import numpy as np
import pytest

from edged.traits.palm.energy import FIVE_LEVELS, FOUR_LEVELS, PalmEnergyExtractor
from edged_drivers.simulated import hands


@pytest.mark.parametrize(
    ("levels", "counts"), [(FOUR_LEVELS, [32, 16, 8, 4]), (FIVE_LEVELS, [64, 32, 16, 8, 4])]
)
def test_each_level_shares_255_among_its_directions(levels, counts):
    values = np.frombuffer(PalmEnergyExtractor(levels).extract(hands.impression(1, 0)).template, "<f4")
    assert len(values) == sum(counts)
    np.testing.assert_allclose(np.add.reduceat(values, np.cumsum(counts) - counts), 255, rtol=1e-5)


def test_energy_gathers_in_the_direction_of_the_lines():
    row, column = np.indices((256, 256))
    region = (128 + 60 * np.cos(2 * np.pi * (80 * column + 12 * row) / 256)).astype(np.uint8)
    values = np.frombuffer(PalmEnergyExtractor().extract(region, cropped=True).template, "<f4")
    assert values[:32].argmax() == 9  # a slope of 0.15, in 16 steps from -1 to 1


def test_a_region_is_not_taken_for_a_frame_nor_a_flat_one_for_a_palm():
    extractor, texture = (
        PalmEnergyExtractor(),
        np.random.default_rng(0).integers(90, 130, (128, 128), np.uint8),
    )
    assert extractor.extract(texture, cropped=True).template
    assert extractor.extract(texture).refusal.reason == "no_hand"
    assert extractor.extract(np.full((128, 128), 120, np.uint8), cropped=True).template is None
