"""The reports' charts, each as inline SVG."""

import io
from collections.abc import Mapping, Sequence
from statistics import NormalDist

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from edged.evaluation.curves import FAR_GRID, Curves
from edged.evaluation.metrics import Floats
from edged.evaluation.risk import Risk

Runs = Mapping[str, Sequence[Curves]]
"""Each method's runs. A curve is their mean."""

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#222222")  # Okabe and Ito's
_DET_TICKS = np.array([1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])
_PERCENT = FuncFormatter(lambda rate, _: f"{np.format_float_positional(round(100 * rate, 8), trim='-')}%")
_probit = np.vectorize(NormalDist().inv_cdf)


def roc(methods: Runs) -> str:
    axes = _axes("False acceptance rate", "Genuine acceptance rate")
    for n, (name, runs) in enumerate(methods.items()):
        far, frr = _tradeoff(runs)
        axes.semilogx(far, 1 - frr, label=name, color=_colour(n))
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.set_xlim(right=1)
    _show_shares(axes)
    return _svg(axes)


def det(methods: Runs) -> str:
    axes = _axes("False acceptance rate", "False rejection rate")
    lowest = _DET_TICKS[1]
    for n, (name, runs) in enumerate(methods.items()):
        far, frr = _tradeoff(runs)
        axes.plot(_probit(far.clip(max=0.99)), _probit(frr.clip(lowest, 0.99)), label=name, color=_colour(n))
    ticks, labels = _probit(_DET_TICKS), [_PERCENT(tick) for tick in _DET_TICKS]
    left = axes.dataLim.xmin
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks[1:], [f"≤{labels[1]}", *labels[2:]])
    axes.axline((0, 0), slope=1, color="#999999", linestyle=":", label="equal error")
    axes.set(xlim=(min(left, -1), 0.3), ylim=(ticks[1] - 0.1, max(0.3, axes.dataLim.ymax + 0.1)))
    return _svg(axes)


def cmc(methods: Runs) -> str:
    axes = _axes("Rank", "Probes identified within the rank")
    for n, (name, runs) in enumerate(methods.items()):
        shares = np.mean([run.cmc for run in runs], axis=0)
        axes.plot(np.arange(1, len(shares) + 1), shares, marker=".", label=name, color=_colour(n))
    axes.set_xticks([1, 5, 10, 15, 20])
    _show_shares(axes)
    return _svg(axes)


def histogram(curves: Curves) -> str:
    axes = _axes("Score", "Share of scores", height_in=2.6)
    for name, shares, colour in (("impostor", curves.impostor, 5), ("genuine", curves.genuine, 0)):
        axes.stairs(shares, curves.edges, fill=True, alpha=0.6, label=name, color=_colour(colour))
    _show_shares(axes)
    return _svg(axes)


def convergence(methods: Mapping[str, Sequence[Floats]]) -> str:
    axes = _axes("Iteration or generation", "Best fitness")
    for n, (name, histories) in enumerate(methods.items()):
        for partition, history in enumerate(histories):
            label = None if partition else name
            axes.plot(history, marker="os"[n % 2], markevery=[-1], alpha=0.7, label=label, color=_colour(n))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _show_shares(axes)
    return _svg(axes)


def risk(methods: Mapping[str, Risk]) -> str:
    axes = _axes("Predicted false-match rate", "Observed, with 95% bounds")
    floor = 0.1 / max(each.impostors for each in methods.values())
    for n, (name, each) in enumerate(methods.items()):
        points = np.array([(p.predicted, p.observed or np.nan, p.low, p.high) for p in each.points])
        predicted, observed, low, high = points.T
        axes.plot(predicted, observed, marker="o", label=name, color=_colour(n))
        axes.fill_between(predicted, np.maximum(low, floor), high, alpha=0.18, color=_colour(n), linewidth=0)
    axes.plot([floor, 0.3], [floor, 0.3], color="#999999", linestyle=":", label="as predicted")
    axes.set(xscale="log", yscale="log", xlim=(floor, 0.3), ylim=(floor, 1))
    return _svg(axes)


def _tradeoff(runs: Sequence[Curves]) -> tuple[Floats, Floats]:
    """Down to the lowest rate that the impostor scores can show."""
    shown = FAR_GRID * runs[0].impostors >= 0.9
    return FAR_GRID[shown], np.mean([run.frr for run in runs], axis=0)[shown]


def _show_shares(axes: Axes) -> None:
    """The upright axis is in percent, and matplotlib's margins do not take it past 0% or 100%."""
    axes.yaxis.set_major_formatter(_PERCENT)
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, 0), min(high, 1))
    for line in axes.lines:
        line.set_clip_on(False)  # one that runs along 100% is drawn whole


def _colour(n: int) -> str:
    return _COLOURS[n % len(_COLOURS)]


def _axes(across: str, up: str, height_in: float = 4.4) -> Axes:
    axes = Figure((5.6, height_in), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _svg(axes: Axes) -> str:
    figure, text = axes.figure, io.StringIO()
    assert isinstance(figure, Figure)
    axes.xaxis.set_minor_locator(NullLocator())
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
