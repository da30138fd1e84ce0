import re
from types import SimpleNamespace

import numpy as np
import pytest

from edged.evaluation import charts
from edged.evaluation.curves import FAR_GRID

FLAWLESS = {"method": [SimpleNamespace(frr=np.zeros_like(FAR_GRID), cmc=np.ones(20), impostors=10_000)]}


@pytest.mark.parametrize(
    ("chart", "methods"),
    [(charts.roc, FLAWLESS), (charts.cmc, FLAWLESS), (charts.convergence, {"method": [np.ones(5)]})],
    ids=["roc", "cmc", "convergence"],
)
def test_axes_end_at_100_percent_when_there_are_no_errors(chart, methods):
    assert max(map(float, re.findall(r">([\d.]+)%<", chart(methods)))) == 100
