import numpy as np
import pytest

from edged.domain.errors import EdgedError
from edged.domain.progress import silent
from edged.published import tail
from edged.published.training import people_needed, train
from tests.published.people import PUBLISHED, enrolled, made_up


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_fewest_people_give_a_rate_that_tells_them_from_strangers(load, name):
    method = load(name)
    people = made_up(method, people_needed(method), 6, noise=0.02)
    references = [person[: 3 + key % 3] for key, person in enumerate(people)]
    gallery = enrolled(method, train(method, references, silent, quick=True), references)
    fmr = np.array([[each.fmr for each in gallery.verify(one[5], range(len(people)))] for one in people])
    assert np.median(fmr.diagonal()) < 0.02
    assert np.median(fmr) == 1


@pytest.mark.parametrize("name", ["feature", "product", "weighted-sum", "image-pso", "eigen-sum"])
def test_the_stated_rate_holds_for_strangers_on_old_keys_and_new(load, name):
    method, rates = load(name), []
    for seed in range(4):
        people = made_up(method, 64, 4, seed=seed)
        gallery = enrolled(method, train(method, people[:12], silent, quick=True), people[:24])
        rates += [[each.fmr for each in gallery.verify(person[0], range(24))] for person in people[24:]]
    for keys in np.split(np.array(rates), 2, axis=1):
        assert 0 < (keys <= 0.2).mean() <= 0.2
        assert (keys <= 0.02).mean() <= 0.02


def test_too_few_people_are_told_how_many_are_needed(load):
    method = load("sum")
    people = made_up(method, 8, 4)
    with pytest.raises(EdgedError, match=r"needs 8 people .* has 7\. Enrol 1 more"):
        train(method, [people[0][:1], *people[1:]], silent)


def test_a_site_of_identical_people_opens_to_nobody(load):
    method = load("palm-kdda")
    people = [made_up(method, 1, 1)[0] * 4] * 10
    gallery = enrolled(method, train(method, people, silent), people)
    assert gallery.search(people[0][0])[0].fmr > 0.1


def test_the_tail_is_above_the_truth_far_beyond_its_data():
    rng = np.random.default_rng(0)
    truth = np.sort(np.sqrt(rng.chisquare(10, 1_000_000)))
    fitted = tail.fit([tail.Impostors(np.sqrt(rng.chisquare(10, 500)), rng.integers(0, 30, (500, 2)))], 4)
    places = np.array([20, 100, 1000, 10_000, 100_000, 900_000])
    usual = fitted.fmr(truth[places], np.full(6, 4))
    assert (usual >= places / len(truth)).all()
    assert (np.diff(usual) > 0).all()
    assert usual[0] < 0.01
    assert fitted.fmr(truth[places], np.full(6, 8)) == pytest.approx(np.minimum(2 * usual, 1))
