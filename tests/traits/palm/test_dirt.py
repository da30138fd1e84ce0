import numpy as np
import pytest

from edged.traits.palm.dirt import shows_dirt
from tests.traits import cameras
from tests.traits.palm import measure
from tests.traits.palm.generated import frame


@pytest.mark.parametrize("hand", range(3))
def test_marks_that_stay_while_the_hand_moves_are_found(hand):
    takes = [frame(hand, take) for take in range(4)]
    assert shows_dirt(takes) is False
    assert shows_dirt([cameras.dirty(take, 0.02) for take in takes])


def test_a_hand_that_never_moved_or_pictures_of_several_cameras_tell_nothing():
    assert shows_dirt([frame(0, 0)] * 4) is None
    assert shows_dirt([frame(0, take)[:, take:] for take in range(4)]) is None


def test_bands_that_stand_still_are_not_dirt():
    banded = [cameras.banded(frame(0, take), 20, 0.1, np.random.default_rng(0)) for take in range(4)]
    assert shows_dirt(banded) is False


def test_real_hands_through_a_clean_window_are_enrolled(shared):
    palms = measure.frames(shared / "data", "casia-hand", slice(-20, None))
    palms += measure.frames(shared / "data", "coep-hand", slice(-10, None))
    assert not any(shows_dirt(takes[:4]) for takes in palms)
