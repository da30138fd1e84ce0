"""Results as rows of text, for the terminal and the reports alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from edged.evaluation.evaluate import FARS, Evaluation


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]


def percent(rate: float) -> str:
    return f"{100 * rate:.3f}%" if 0 < rate < 0.01 else f"{100 * rate:.2f}%"


def evaluation_table(evaluations: Sequence[Evaluation]) -> Table:
    setup, scores = evaluations[0].setup, evaluations[0].scores
    caption = (
        f"{len(setup.dataset.subjects):,} subjects, {len(setup.dataset.images):,} images; protocol "
        f"{setup.protocol}: {len(scores.genuine):,} genuine and {len(scores.impostor):,} impostor scores."
    )
    header = ["Method", "EER", *(f"FRR at FAR {100 * far:g}%" for far in FARS)]
    header += ["Rank 1", "No template", "Refused", "Extraction"]
    rows = []
    for each in evaluations:
        rates = [each.scores.tradeoff.eer, *(each.scores.tradeoff.frr_at(far) for far in FARS)]
        rates += [each.rank1, each.failed_to_acquire, each.refused]
        rows.append([each.method, *map(percent, rates), f"{each.extract_ms:.1f} ms"])
    return Table(caption, header, rows)
