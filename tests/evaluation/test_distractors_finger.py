import numpy as np

from edged.evaluation.distractors_finger import people
from edged.traits.finger.shortlist import Index
from edged.traits.finger.template import unpack


def test_the_seed_decides_the_people():
    assert list(people(3, 1)) == list(people(3, 1)) != list(people(3, 2))


def test_references_are_distinct_and_as_large_as_real_ones():
    references = [reference for person in people(50, 0) for reference in person]
    assert len(set(references)) == 200
    assert 4500 < np.mean([len(reference) for reference in references]) < 5800
    assert 38 < np.mean([unpack(reference).minutiae.shape[1] for reference in references]) < 55


def test_a_persons_references_resemble_each_other_more_than_anyone_elses():
    everyone, index = list(people(40, 0)), Index()
    for person in everyone:
        index.add(unpack(person[0]))
    assert sum(index.shortlist(unpack(person[1]), 1) == [key] for key, person in enumerate(everyone)) >= 38
