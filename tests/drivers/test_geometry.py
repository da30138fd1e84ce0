import numpy as np
import pytest

from edged_drivers.events import Geometry
from edged_drivers.geometry import upright
from edged_drivers.uru4000.protocol import CORNERS


@pytest.mark.parametrize(
    ("turned", "mirrored", "expected"),
    [
        (False, False, [[1, 2], [3, 4]]),
        (True, False, [[4, 3], [2, 1]]),
        (False, True, [[2, 1], [4, 3]]),
        (True, True, [[3, 4], [1, 2]]),
    ],
)
def test_turning_and_mirroring_are_undone(turned, mirrored, expected):
    picture = upright(np.array([[1, 2], [3, 4]], np.uint8), Geometry(turned, mirrored))
    assert picture.tolist() == expected
    assert picture.flags.c_contiguous


def test_the_lit_part_of_a_frame_becomes_the_window():
    frame = np.full((290, 384), 255, np.uint8)
    frame[:, 15:372] = 0
    dark = upright(frame, Geometry(corners=CORNERS)) < 128
    assert dark.shape == (364, 328)
    assert np.flatnonzero(dark[0])[[0, -1]].tolist() == [39, 288]
    assert np.flatnonzero(dark[363])[[0, -1]].tolist() == [1, 327]


def test_ridges_keep_their_contrast():
    ridges = (128 + 100 * np.sin(np.arange(290) * 2 * np.pi / 7)).astype(np.uint8)[:, None].repeat(384, 1)
    middle = upright(ridges, Geometry(corners=CORNERS))[20:-20, 100:200]
    assert middle.std() > 0.98 * ridges.std()
