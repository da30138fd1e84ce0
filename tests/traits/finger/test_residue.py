import numpy as np
import pytest

from edged.traits.finger.residue import Glass
from edged_drivers.simulated.fingers import impression
from tests.traits.finger.frames import grey, over_residue
from tests.traits.finger.prints import extract, fmr


def after(*touches):
    glass = Glass()
    for image in touches:
        glass.touched(glass.wiped(image))
    return glass


def passes_for(finger, image):
    found = extract(image)
    return not found.refusal and fmr(extract(impression(finger, 0)).template, found.template) <= 1e-4


@pytest.mark.parametrize("strength", [0.15, 0.35])
def test_a_residue_is_wiped_however_many_touches_passed_it_by(strength):
    regular = impression(0, 1)
    tries = [over_residue(impression(stranger, 1), regular, strength, 0.3) for stranger in range(1, 8)]
    assert passes_for(0, tries[-1])
    assert not passes_for(0, after(regular, *tries[:-1]).wiped(tries[-1]))


def test_a_residue_that_shows_light_is_wiped_too():
    regular = impression(0, 1)
    light = grey(200 + 0.25 * (255 - regular))
    assert passes_for(0, light) and not passes_for(0, after(regular).wiped(light))


@pytest.mark.parametrize("finger", range(3))
def test_the_next_regular_gets_in_though_faint_or_at_the_same_place(finger):
    glass = after(impression(0, 1))
    assert passes_for(finger, glass.wiped(grey(200 + 0.25 * impression(finger, 2))))
    assert np.array_equal(glass.wiped(impression(0, 1)), impression(0, 1))
