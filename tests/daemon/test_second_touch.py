"""A second touch adds to a near miss, at a door whose one finger is enrolled by its tip alone."""

import cv2
import numpy as np
import pytest

from edged.recognition import second_touch
from edged.traits.base import TwoTouches
from edged_drivers.simulated.fingers import impression
from tests.rig import Rig

PAD, LEFT, RIGHT = np.s_[210:], np.s_[70:, :150], np.s_[70:, -150:]


def saved(folder, name, finger, take, *parts):
    whole = impression(finger, take)
    image = np.full_like(whole, 255)
    for part in parts:
        image[part] = whole[part]
    cv2.imwrite(str(folder / f"{name}.png"), image)
    return folder / f"{name}.png"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("second")
    with Rig(folder / "site") as rig:
        tips = [saved(folder, f"tip{take}", 0, take, np.s_[:150]) for take in range(2)]
        rig.run("enrol", "one", "finger", "--from", *tips)
        rig.configure(false_accept=2e-8, window_s=120)
        saved(folder, "left", 0, 5, PAD, LEFT)
        saved(folder, "right", 0, 6, PAD, RIGHT)
        saved(folder, "stranger", 7, 6, PAD, RIGHT)
        yield rig.start()


def opens(site, *names):
    """After a whole touch, which ends whatever went before."""
    assert site.show(0).opens
    return [site.present(site.folder.with_name(f"{name}.png")).opens for name in names]


def test_two_parts_of_a_finger_open_together_and_are_then_spent(site):
    assert opens(site, "left", "right", "left") == [False, True, False]


def test_the_same_part_counts_once_however_often_it_is_shown(site):
    assert opens(site, "right", "right", "right") == [False] * 3


def test_a_strangers_touch_neither_finishes_a_near_miss_nor_leaves_it_standing(site):
    assert opens(site, "left", "stranger", "right") == [False] * 3


def test_a_near_miss_ends_with_the_doors_window(site):
    site.configure(window_s=0.001)
    site.run("reload")
    assert opens(site, "left", "right") == [False] * 2
    site.configure(window_s=120)
    site.run("reload")


def test_behind_a_badge_two_parts_add_up_only_while_it_is_shown_for_each(site, tmp_path):
    badge = tmp_path / "badge.png"
    with Rig(tmp_path / "site", "qr+finger") as rig:
        tips = site.folder.parent.glob("tip?.png")
        rig.run("enrol", "one", "finger", "--badge", badge, "--from", *tips)
        rig.configure(false_accept=2e-8, window_s=120)
        rig.start()

        def opens_after(*names):
            files = [badge if name == "badge" else site.folder.with_name(f"{name}.png") for name in names]
            return [rig.present(file, reader="qr0" if file == badge else "finger0").opens for file in files][
                -1
            ]

        assert not opens_after("badge", "left")
        assert opens_after("badge", "right")
        assert not opens_after("badge", "left", "right")
        assert not opens_after("badge", "left", "badge", "stranger")


@pytest.mark.parametrize("people", [1, 4, 8, 100])
@pytest.mark.parametrize("near_miss", [1.01, 30, None])
def test_a_strangers_second_touch_has_no_more_than_the_doors_risk(people, near_miss):
    """After a regular's touch at a multiple of the budget, or after their own. All rates are evenly spread.

    The others who are enrolled take three quarters of their budgets.
    """
    risk, rng = 0.2, np.random.default_rng(0)
    budget = risk / people
    first, second, added, link = rng.random((4, 30_000))
    if near_miss:
        first[:] = min(1, near_miss * budget)
    else:
        first, link = np.minimum(1, budget + first / people), 0 * link  # their best among everyone
    let_in = [
        second_touch.fmr(one, two, TwoTouches(one, more, same), risk) <= budget
        for one, two, more, same in zip(first, second, added, link, strict=True)
    ]
    assert 0.7 * budget < np.mean(let_in) <= 1.03 * risk - 0.75 * (people - 1) * budget
