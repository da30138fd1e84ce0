from edged.evaluation.distractors_palm import people
from edged.evaluation.palm_trials import gallery_of


def test_a_seed_gives_the_same_people_of_four_different_references():
    crowd = list(people(5, seed=3))
    assert crowd == list(people(5, seed=3))
    assert len({reference for person in crowd + list(people(5, seed=4)) for reference in person}) == 40


def test_each_person_matches_only_themselves():
    crowd = list(people(30, seed=0))
    gallery = gallery_of(person[:3] for person in crowd)
    for key, person in enumerate(crowd):
        best, runner_up = gallery.search(person[3])[:2]
        assert best.key == key
        assert best.fmr < 1e-8 < 1e-4 < runner_up.fmr
