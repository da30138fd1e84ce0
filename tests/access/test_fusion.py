import numpy as np
import pytest

from edged.access.fusion import fisher
from edged.evaluation.fusion import evidence


@pytest.mark.parametrize("traits", [1, 2, 3])
def test_strangers_reach_a_fused_rate_as_often_as_it_says(traits):
    fused = np.array(list(map(fisher, np.random.default_rng(traits).random((200_000, traits)).tolist())))
    for rate in (0.1, 0.01, 0.001):
        assert np.mean(fused <= rate) == pytest.approx(rate, rel=0.15)


def test_one_excellent_trait_does_not_outscore_two_good_ones():
    assert evidence([1e-200, 0.5]) < evidence([1e-6, 1e-6])
