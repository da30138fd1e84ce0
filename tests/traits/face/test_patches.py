import cv2
import numpy as np
import pytest

from edged.traits.face.features import SIDE_PX, coarse, edges, energies, mirror, unit
from edged.traits.face.patches import Fixed, Shifted


def texture(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(SIDE_PX, SIDE_PX)), (0, 0), 1.5)
    return (128 + 150 * noise).clip(0, 255).astype(np.uint8)


def test_correlations_agree_with_a_plain_search():
    probe, reference = edges(texture(0)), edges(texture(1))

    def patch(face, top, left):
        return unit(face[:, top : top + 8 : 2, left : left + 8 : 2].ravel())

    shifts = [(down, across) for down in range(-3, 4) for across in range(-3, 4)]
    expected = [
        max(
            patch(probe, top + y, left + x) @ patch(reference, top, left) - 0.003 * (y * y + x * x)
            for y, x in shifts
        )
        for top in range(4, 49, 4)
        for left in range(8, 45, 4)
    ]
    assert Shifted(probe).correlations(Fixed([reference]))[:, 0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_mirroring_commutes_with_the_features(seed):
    picture = texture(seed)
    assert mirror(edges(picture)) == pytest.approx(edges(picture[:, ::-1]), abs=3e-2)
    assert energies(coarse(picture)) @ energies(coarse(picture[:, ::-1])) > 0.999


def test_shifted_picture_is_alike_and_a_flat_one_is_like_nothing():
    flat = edges(np.zeros((SIDE_PX, SIDE_PX), np.uint8))
    assert Shifted(edges(np.roll(texture(0), (2, -4), (0, 1)))).likeness(Fixed([edges(texture(0))])) > 0.95
    assert Shifted(flat).likeness(Fixed([flat, edges(texture(0))])) < 0.1
