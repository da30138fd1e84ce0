import cv2
import numpy as np
import pytest

from edged.traits.face.energies import energies
from edged.traits.face.features import SIDE_PX, edges, mirror, unit
from edged.traits.face.patches import (
    COST_PER_SQUARED_STEP,
    NEIGHBOUR_SAY,
    PATCH_GRID,
    Packed,
    Shifted,
    likeness,
    packed,
)

SIZE_PX = 150
DARK_SQUARES = np.indices((8, 8)).sum(axis=0) % 2 == 0


def texture(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(SIDE_PX, SIDE_PX)), (0, 0), 1.5)
    return (128 + 150 * noise).clip(0, 255).astype(np.uint8)


def code(picture):
    return packed(edges(picture, SIZE_PX))


def unpacked(face: Packed):
    return np.concatenate([face & 15, face >> 4]).astype(np.float32) - 7


def plain_search(probe, reference):
    def patches(face, down, across):
        tops, lefts = (
            3 + shift + 4 * np.arange(n) for shift, n in zip((down, across), PATCH_GRID, strict=True)
        )
        cut = [[face[:, y : y + 8, x : x + 8][:, DARK_SQUARES].ravel() for x in lefts] for y in tops]
        return unit(np.array(cut))

    shifts = [(down, across) for down in range(-3, 4) for across in range(-3, 4)]
    fits = np.array([np.vecdot(patches(probe, *shift), patches(reference, 0, 0)) for shift in shifts])
    wide = np.pad(fits, ((0, 0), (2, 2), (2, 2)))
    around = wide[:, :-4, 2:-2] + wide[:, 4:, 2:-2] + wide[:, 2:-2, :-4] + wide[:, 2:-2, 4:]
    costs = COST_PER_SQUARED_STEP * np.square(shifts).sum(axis=1)[:, None, None]
    return np.take_along_axis(fits, (fits + NEIGHBOUR_SAY * around - costs).argmax(axis=0)[None], 0).ravel()


def test_correlations_agree_with_a_plain_search():
    probe, *references = (code(texture(seed)) for seed in range(3))
    expected = [
        [plain_search(unpacked(probe), view) for view in (face, mirror(face))]
        for face in map(unpacked, references)
    ]
    assert Shifted(probe).correlations(np.array(references)) == pytest.approx(np.array(expected), abs=1e-3)


def test_four_bits_keep_the_edges():
    face = edges(texture(0), SIZE_PX)
    assert unit(unpacked(packed(face)).ravel()) @ unit(face.ravel()) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_mirroring_commutes_with_the_features(seed):
    pictures = texture(seed), texture(seed)[:, ::-1]
    one, other = (edges(picture, SIZE_PX) for picture in pictures)
    assert unit(mirror(one).ravel()) @ unit(other.ravel()) > 0.999
    assert energies(pictures[0], one) @ energies(pictures[1], other) > 0.999


def test_shifted_picture_is_alike_and_a_flat_one_is_like_nothing():
    flat, face = code(np.zeros((SIDE_PX, SIDE_PX), np.uint8)), code(texture(0))
    assert likeness(Shifted(code(np.roll(texture(0), (2, -4), (0, 1)))).correlations(face[None])) > 0.95
    assert likeness(Shifted(flat).correlations(np.array([flat, face]))) < 0.1
