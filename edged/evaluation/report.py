"""One self-contained page for an evaluation or a study. It holds rates and curves, and no picture."""

from collections.abc import Iterable, Sequence
from html import escape

from edged.evaluation import charts
from edged.evaluation.curves import curves_of
from edged.evaluation.evaluate import Evaluation
from edged.evaluation.study import Study
from edged.evaluation.tables import Table, evaluation_table, risk_table, study_table

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; margin: 2rem auto;
       max-width: 72rem; padding: 0 1rem; overflow-wrap: anywhere; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #ddd; text-align: right; }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); gap: 2rem; }
figure { margin: 0; break-inside: avoid; }
figcaption { font-weight: 600; }
svg { width: 100%; height: auto; }
"""


def evaluation_page(evaluations: Sequence[Evaluation]) -> str:
    setup = evaluations[0].setup
    sections = [_table(evaluation_table(evaluations)), _notes(setup.notes)]
    sections += _curves({each.method: [curves_of(each.scores)] for each in evaluations})
    if risks := {each.method: each.risk for each in evaluations if each.risk}:
        chart = {"Below the dotted line, the prediction is on the safe side": charts.risk(risks)}
        sections += ["<h2>Stated risk</h2>", _figures(chart), _table(risk_table(risks))]
    return _page(f"{setup.trait.capitalize()} accuracy on {setup.dataset.root.resolve().name}", sections)


def study_page(study: Study) -> str:
    sections = [
        _table(study_table(study)),
        "<p>The published figures were measured on the papers' own databases, not on these images.</p>",
        _notes(study.cohort.notes + study.notes),
        *_curves({row.method: row.runs for row in study.rows}),
    ]
    if searches := {row.method: row.convergence for row in study.rows if row.convergence}:
        sections += [
            "<h2>Mask searches</h2>",
            "<p>A line for each partition. A search ends early at 100%, which no mask can better.</p>",
            _figures({"Convergence": charts.convergence(searches)}),
        ]
    return _page(f"Study: {study.cohort.paper.name}", sections)


def _curves(methods: charts.Runs) -> list[str]:
    several = any(len(runs) > 1 for runs in methods.values())
    return [
        "<h2>Curves</h2>",
        _figures({"ROC": charts.roc(methods), "DET": charts.det(methods), "CMC": charts.cmc(methods)}),
        f"<h2>Score histograms{' of the first run' if several else ''}</h2>",
        _figures({name: charts.histogram(runs[0]) for name, runs in methods.items()}),
    ]


def _figures(drawings: dict[str, str]) -> str:
    figures = (
        f"<figure><figcaption>{escape(title)}</figcaption>{svg}</figure>" for title, svg in drawings.items()
    )
    return f'<div class="charts">{"".join(figures)}</div>'


def _table(table: Table) -> str:
    body = "".join(f"<tr>{_each('td', row)}</tr>\n" for row in table.rows)
    return (
        f'<p>{escape(table.caption)}</p><div class="table"><table>'
        f"<thead><tr>{_each('th', table.header)}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _notes(notes: Sequence[str]) -> str:
    return f"<ul>{_each('li', notes)}</ul>" if notes else ""


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _page(title: str, sections: Sequence[str]) -> str:
    head = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>"
    )
    return "\n".join([head, f"<body><h1>{escape(title)}</h1>", *sections, "</body></html>\n"])
