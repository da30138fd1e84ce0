import tracemalloc

import numpy as np
import pytest

from edged.evaluation.distractors_palm import people
from edged.traits.palm import risk
from edged.traits.palm.gallery import PAGE, SHORTLIST, PalmGallery
from tests.traits.palm.generated import template


def gallery_of(hands):
    gallery = PalmGallery()
    for hand in hands:
        gallery.add(hand, [template(hand, take) for take in range(2)])
    return gallery


def test_an_empty_gallery_has_no_candidates():
    assert PalmGallery().search(template(0, 2)) == []
    assert PalmGallery().verify(template(0, 2), []) == []


def test_verify_answers_in_the_order_asked():
    candidates = gallery_of(range(4)).verify(template(1, 2), [3, 1, 0, 1])
    assert [candidate.key for candidate in candidates] == [3, 1, 0, 1]
    assert [candidate.fmr < 1e-12 for candidate in candidates] == [False, True, False, True]


def test_search_finds_a_palm_beyond_the_shortlist_s_size_and_scores_it_as_verify_does():
    gallery = PalmGallery()
    for key, references in enumerate(people(max(PAGE, SHORTLIST) // 4 + 20, seed=1), 100):
        gallery.add(key, references)
    for hand in range(4):
        gallery.add(hand, [template(hand, take) for take in range(2)])
    for hand in range(4):
        found = gallery.search(template(hand, 2))
        assert found[0].key == hand
        assert found[1].fmr > 1e-5
        assert found == sorted(found, key=lambda candidate: -candidate.score)
        assert found == gallery.verify(template(hand, 2), [candidate.key for candidate in found])


def test_a_removed_palm_is_not_found_even_after_its_room_is_reused():
    gallery = gallery_of(range(3))
    gallery.remove(1)
    assert {candidate.key for candidate in gallery.search(template(1, 2))} == {0, 2}
    gallery.add(3, [template(3, 0)])
    assert len(gallery) == 3
    assert gallery.search(template(3, 2))[0].key == 3
    assert gallery.search(template(1, 2))[0].fmr > 1e-3


def test_a_key_scores_as_its_best_reference_and_pays_for_each():
    gallery = PalmGallery()
    gallery.add(0, [template(0, 0)])
    gallery.add(1, [template(1, 0), template(0, 0), template(2, 0)])
    one, three = gallery.verify(template(0, 1), [0, 1])
    assert three.score == one.score
    assert three.fmr / one.fmr == pytest.approx(3)


def test_a_growing_gallery_never_takes_more_than_2600_bytes_a_reference():
    gallery, references, count = PalmGallery(), [template(0, 0)] * 4, 2 * PAGE
    tracemalloc.start()
    for key in range(count):
        gallery.add(key, references)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 2000 < peak / (4 * count) < 2600


def test_a_key_needs_a_reference():
    with pytest.raises(ValueError, match="at least one"):
        PalmGallery().add(0, [])


def test_the_rate_falls_from_one_as_the_score_rises():
    rates = risk.fmr(np.linspace(-1, 9, 200), np.full(200, 10))
    assert rates[0] == 1
    assert (np.diff(rates) <= 0).all()
    assert 0 < rates[-1] < 1e-20
