import numpy as np
import pytest

from edged.evaluation import metrics


@pytest.mark.parametrize("seed", range(20))
def test_rates_agree_with_trying_every_threshold(seed):
    rng = np.random.default_rng(seed)
    genuine, impostor = (rng.normal(mean, 1, size).round(seed % 3) for mean, size in ((2, 40), (0, 500)))
    thresholds = [*np.unique([*genuine, *impostor]), np.inf]
    far = np.array([(impostor >= threshold).mean() for threshold in thresholds])
    frr = np.array([(genuine < threshold).mean() for threshold in thresholds])
    curve = metrics.tradeoff(genuine, impostor)
    assert curve.eer == pytest.approx(np.interp(0, frr - far, far))
    for rate in (0, 0.002, 0.01, 0.3, 1):
        assert curve.frr_at(rate) == frr[far <= rate].min()


@pytest.mark.parametrize(("genuine", "eer"), [(1.0, 0), (0.0, 0.5), (-1.0, 1)])
def test_perfect_blind_and_backward_scores(genuine, eer):
    assert metrics.tradeoff(np.full(3, genuine), np.zeros(5)).eer == eer


def test_a_tie_is_not_rank_one_and_a_stranger_has_no_rank():
    scores = np.array([[3.0, 1, 2], [2, 2, 0], [5, 5, 5], [4, 3, 1]])
    mated = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 1]], bool)
    assert metrics.ranks(scores, mated).tolist() == [1, 2, 3]


@pytest.mark.parametrize(("runs", "t"), [(2, 6.314), (10, 1.833), (30, 1.699)])
def test_the_interval_is_students(runs, t):
    rates = np.linspace(0.49, 0.51, runs)
    reach = t * rates.std(ddof=1) / np.sqrt(runs)
    assert metrics.student(rates.tolist()) == pytest.approx((0.5 - reach, 0.5 + reach), abs=1e-5)


def test_wilsons_interval_has_its_known_values():
    assert metrics.wilson(0.5, 10, 0.95) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert metrics.wilson(0, 10, 0.95) == pytest.approx((0, 0.2775), abs=1e-4)
