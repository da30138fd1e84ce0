import itertools

import numpy as np
import pytest

from edged.evaluation.distractors_finger import people
from edged.evaluation.finger_risk import joined_rates, single_rates
from edged.evaluation.finger_sets import accepted, enrolled, held_out, made, read_set, scanned
from edged.evaluation.finger_studies import door
from edged.evaluation.harder import only_tip
from edged.traits.finger import risk, shortlist
from edged.traits.finger.template import unpack
from tests.traits.finger.prints import touch


def regulars(count):
    return [[touch(finger, take) for take in range(2)] for finger in range(count)]


def test_search_finds_each_finger_in_a_crowd_and_scores_it_as_verify_does():
    gallery = enrolled(itertools.chain(people(300, 0), regulars(6)))
    for finger in range(6):
        found = gallery.search(touch(finger, 2))
        assert found[0].key == 300 + finger
        assert found[0].fmr < 1e-12 < 1e-5 < found[1].fmr
        assert found == gallery.verify(touch(finger, 2), [candidate.key for candidate in found])
        assert found == sorted(found, key=lambda candidate: -candidate.score)


def test_a_removed_key_is_never_found_and_its_room_is_used_again():
    gallery = enrolled(regulars(3))
    gallery.remove(1)
    assert len(gallery) == 2
    assert {candidate.key for candidate in gallery.search(touch(1, 2))} == {0, 2}
    gallery.add(7, [touch(4, 0)])
    assert gallery.search(touch(4, 2))[0].key == 7
    assert gallery.search(touch(1, 2))[0].fmr > 1e-3
    for key in (0, 2, 7):
        gallery.remove(key)
    assert gallery.search(touch(0, 2)) == enrolled([]).search(touch(0, 2)) == []


def test_a_finger_enrolled_under_two_keys_shows_under_both():
    twice = [[touch(0, 0)] * 10, [touch(0, 1)]]
    found = enrolled(itertools.chain(twice, people(50, 0))).search(touch(0, 2))
    assert {candidate.key for candidate in found[:2]} == {0, 1}


def test_votes_agree_with_numpy():
    probe, index = unpack(touch(0, 2)), shortlist.Index()
    for reference in (unpack(touch(finger, 0)) for finger in range(3)):
        slot = index.add(reference)
        ours, a = reference.minutiae[:, : shortlist.KEPT], reference.descriptors[:, : shortlist.KEPT, None]
        b = probe.descriptors[:, None, : shortlist.ASKED]
        differ = np.bitwise_count((a[1:] ^ b[1:]) & a[0] & b[0]).sum(axis=0, dtype=int)
        like = np.bitwise_count(a[0] & b[0]) - 2 * differ + 16
        theirs = probe.minutiae[:, (like * 64 + np.arange(like.shape[1])).argmax(axis=1)]
        here, there = (np.subtract.outer(m[0] + 1j * m[1], m[0] + 1j * m[1]) for m in (ours, theirs))
        turns = np.exp(1j * (theirs[2] - ours[2]))
        turn = np.add.outer(turns, turns) / 2
        miss = abs(there - turn * here) ** 2 / (100 + 0.02 * abs(here) ** 2) + 12 * (1 - abs(turn) ** 2)
        votes = ((1 - miss).clip(0) * (here * there != 0)) @ like.max(axis=1).clip(0)
        assert index.votes(probe)[slot] == pytest.approx(votes.max(), rel=0.02)


def test_the_risk_falls_with_the_score_and_rises_with_the_references():
    rates = np.array([[risk.fmr(score, count) for count in (1, 4, 10)] for score in (-1e6, 8, 30, 120, 1e6)])
    assert (rates[0] == 1).all()
    assert (np.diff(rates, axis=0) < 0).all()
    assert (np.diff(rates[1:], axis=1) > 0).all()
    assert 0 < rates[-1, 0] < rates[-2, -1] < 1e-30


def test_real_strangers_pass_no_more_often_than_predicted(shared):
    whole = held_out(read_set(shared / "data/finger/fvc2004-db2b"))
    for fingers in whole, made(only_tip, whole):
        everyone = [accepted(finger) for finger in fingers]
        for rates in single_rates(everyone), joined_rates([finger[:4] for finger in everyone], everyone):
            assert len(rates) > 120
            assert all((rates <= level).mean() <= level for level in (0.1, 0.01, 0.001))


def test_a_door_lets_in_enrolled_real_fingers_and_no_others(shared):
    fingers = read_set(shared / "data/finger/uareu")
    outcomes = door(fingers, [list(map(scanned, finger)) for finger in fingers])
    assert outcomes["right"] >= 79
    assert outcomes["wrong"] == 0
    assert outcomes["stranger denied"] == 160
