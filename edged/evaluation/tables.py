"""Results as rows of text, for the terminal and the reports alike."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from edged.evaluation.attacks import LIVE, Attacks
from edged.evaluation.evaluate import FARS, Evaluation
from edged.evaluation.papers import GAR
from edged.evaluation.risk import Risk
from edged.evaluation.study import Row, Study

_RATES = {"eer": "EER", GAR: "GAR", "far": "FAR", "frr": "FRR"}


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


def study_table(study: Study) -> Table:
    header = ["Method", "EER [90%]", "GAR at FAR 0.01% [90%]", "Rank 1", "Published", "Processor time"]
    rows = [
        [
            row.method,
            _with_interval(row, row.eers),
            _with_interval(row, row.gars),
            percent(row.rank1),
            ", ".join(f"{_RATES[name]} {100 * rate:.4g}%" for name, rate in (row.published or {}).items()),
            f"{row.cpu_s:.1f} s",
        ]
        for row in study.rows
    ]
    return Table(_study_caption(study), header, rows)


def _with_interval(row: Row, rates: Sequence[float]) -> str:
    mean, bounds = percent(statistics.fmean(rates)), row.interval(rates)
    return f"{mean} [{', '.join(percent(bound)[:-1] for bound in bounds)}]"


def _study_caption(study: Study) -> str:
    cohort, paper, runs = study.cohort, study.cohort.paper, study.rows[0].runs
    text = f"{cohort.people} virtual people with {cohort.samples} samples of each trait"
    if (cohort.people, cohort.samples) != (paper.people, paper.samples):
        text += f" (the full study has {paper.people} with {paper.samples})"
    if paper.develops:
        text += f": {cohort.development} for development and {cohort.tested} for test"
        text += f", of whom {cohort.learners} lend their references to learning"
    text += f". {cohort.samples // 2} references each. Runs: {len(runs)}, with {runs[0].impostors:,} "
    text += f"impostor scores each; seed {study.seed}."
    if runs[0].impostors < 10_000:
        text += " That is too few to show FAR 0.01%, so GAR is taken where no impostor passes."
    return text + (" Quick run: searches are shortened." if study.quick else "")


def risk_table(risks: Mapping[str, Risk]) -> Table:
    header = ["Method", "Predicted", "Observed", "95% bounds", "False matches", "Verdict"]
    rows = [
        [
            name,
            f"{point.predicted:.0e}",
            f"{point.observed:.1e}" if point.observed else "0",
            f"{point.low:.1e} to {point.high:.1e}" if point.low else f"up to {point.high:.1e}",
            f"{point.false_matches:,} of {risk.impostors:,}",
            "holds" if point.holds else "TOO LOW",
        ]
        for name, risk in risks.items()
        for point in risk.points
    ]
    caption = "False-match rates, predicted and observed. Lower rates than these are extrapolated."
    return Table(caption, header, rows)


def risk_verdict(method: str, risk: Risk) -> str:
    """The table of one method's risk, in a line."""
    if failed := [point for point in risk.points if not point.holds]:
        worst = max(failed, key=lambda point: point.low / point.predicted)
        return (
            f"{method} understates its risk here: where it predicts a false-match rate of "
            f"{worst.predicted:.0e}, {worst.observed:.1e} was observed."
        )
    lowest = risk.points[-1].predicted
    return f"{method}'s predicted false-match rate holds here, as far as the data reach ({lowest:.0e})."


def attacks_table(attacks: Attacks) -> Table:
    rows = []
    for kind, counts in attacks.kinds.items():
        error = "-"
        if (accepted := counts.accepted) is not None:
            error = f"BPCER {1 - accepted:.1%}" if kind == LIVE else f"APCER {accepted:.1%}"
        rows.append([kind, *map(str, (counts.refused, counts.unjudged, counts.not_live, counts.live)), error])
    return Table(
        caption="Each image is judged alone at the door's threshold. Rates are of those that pass the gates.",
        header=["Kind", "Refused", "No colour", "Not live", "Live", "Error"],
        rows=rows,
    )
