"""`edged evaluate`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edged.cli import output
from edged.cli.options import JsonOption, TraitName
from edged.domain.errors import EdgedError

app = typer.Typer()

CroppedOption = Annotated[bool, typer.Option("--cropped", help="Palm images are regions already cut.")]
ReportOption = Annotated[Path | None, typer.Option(metavar="HTML", help="Write a page with curves here.")]


class ProtocolName(StrEnum):
    PAIRS = "pairs"
    SPLIT = "split"


@app.command()
def evaluate(
    trait: Annotated[TraitName, typer.Argument(metavar="TRAIT", help="finger, palm or face.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of images for each subject.")],
    method: Annotated[
        list[str] | None,
        typer.Option(help="Default: the daemon's. `nbis` is the peer. Repeat it to compare several."),
    ] = None,
    protocol: Annotated[
        ProtocolName | None,
        typer.Option(help="Every two images, or each subject's first half against all second halves."),
    ] = None,
    cropped: CroppedOption = False,
    scores: Annotated[Path | None, typer.Option(metavar="CSV", help="Write every score here.")] = None,
    report: ReportOption = None,
    attacks: Annotated[
        bool, typer.Option("--attacks", help="Measure liveness, on DIR/live and DIR/<kind of attack>.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Measure accuracy on a folder of labelled images. Needs no site."""
    from edged.evaluation import evaluate as evaluation
    from edged.evaluation.outputs import check_report, check_writable
    from edged.evaluation.tables import evaluation_table, risk_verdict
    from edged.recognition.methods import DEFAULTS

    if attacks:
        if method or protocol or cropped or scores or report:
            raise EdgedError("--attacks measures no matcher", "Give it with no other option but --json")
        _attacks(trait, folder, json)
        return
    check_writable(scores)
    check_report(report)
    names = dict.fromkeys(method or [DEFAULTS[trait.value]])
    chosen = [evaluation.load_method(name, trait.value) for name in names]
    with output.progress() as progress:
        setup = evaluation.prepare(
            trait.value, folder, chosen, protocol.value if protocol else None, cropped, progress
        )
        for note in setup.notes:
            output.remark(note)
        results = evaluation.evaluate(setup, progress)
    if scores:
        evaluation.write_scores(scores, results)
    if json:
        summaries = [result.summary() for result in results]
        output.print_json(summaries[0] if len(summaries) == 1 else {"methods": summaries})
    else:
        table = evaluation_table(results)
        print(table.caption)
        output.print_table(table.header, table.rows)
        for result in results:
            if result.risk:
                print(risk_verdict(result.method, result.risk))
    if report:
        from edged.evaluation.report import evaluation_page

        report.write_text(evaluation_page(results), encoding="utf-8", errors="backslashreplace")


def _attacks(trait: TraitName, folder: Path, json: bool) -> None:
    from edged.evaluation.attacks import evaluate_attacks
    from edged.evaluation.tables import attacks_table

    with output.progress() as progress:
        result = evaluate_attacks(trait.value, folder, progress)
    if json:
        output.print_json(result.summary())
    else:
        table = attacks_table(result)
        print(table.caption)
        output.print_table(table.header, table.rows)
