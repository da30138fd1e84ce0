import numpy as np
import pytest

from edged.published import search


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("run", "bits", "size", "steps"),
    [
        (search.genetic, 64, search.POPULATION, search.GENERATIONS),
        (search.swarm, 14, search.PARTICLES, search.ITERATIONS),
    ],
)
def test_a_search_finds_the_known_best_mask(run, bits, size, steps, seed):
    rng = np.random.default_rng(seed)
    best, worth = rng.random(bits) < 0.5, rng.uniform(1, 2, bits)
    found = list(run(lambda mask: worth @ (mask == best), bits, size, steps, rng))
    assert len(found) == steps + 1
    assert all(rated == worth @ (mask == best) for mask, rated in found)
    assert (np.diff([rated for _, rated in found]) >= 0).all()
    np.testing.assert_array_equal(found[-1][0], best)


def test_the_swarm_beats_as_many_blind_tries():
    rng = np.random.default_rng(0)
    *_, (_, ones) = search.swarm(np.sum, 200, search.PARTICLES, search.ITERATIONS, rng)
    assert ones > (rng.random((search.PARTICLES * (search.ITERATIONS + 1), 200)) < 0.5).sum(axis=1).max() + 5
