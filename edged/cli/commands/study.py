"""`edged study`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edged.cli import output
from edged.cli.commands.evaluate import CroppedOption, ReportOption
from edged.cli.options import JsonOption

app = typer.Typer()


class StudyName(StrEnum):
    PALM_FINGER = "palm-finger"
    FACE_PALM_IMAGE = "face-palm-image"
    FACE_PALM_EIGEN = "face-palm-eigen"


Folders = Annotated[
    list[Path] | None,
    typer.Option(metavar="DIR", help="A folder of images for each subject. Repeat it to join sets."),
]


@app.command()
def study(
    name: Annotated[StudyName, typer.Argument(help="The paper.")],
    finger: Folders = None,
    palm: Folders = None,
    face: Folders = None,
    cropped: CroppedOption = False,
    method: Annotated[list[str] | None, typer.Option(help="Only this row. May be repeated.")] = None,
    runs: Annotated[int | None, typer.Option(min=1, max=1000, help="Default: the full study's.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Short searches, and one run.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides who is paired, and every split.")] = 0,
    report: ReportOption = None,
    json: JsonOption = False,
) -> None:
    """Run one paper's experiment on virtual people, with the default fusion as the last row."""
    from edged.evaluation import study as studies
    from edged.evaluation.cohort import gather
    from edged.evaluation.outputs import check_report
    from edged.evaluation.papers import PAPERS
    from edged.evaluation.tables import study_table

    check_report(report)
    paper = PAPERS[name.value]
    chosen = studies.load_rows(paper, method or [])
    with output.progress() as progress:
        cohort = gather(
            paper, {"finger": finger or [], "palm": palm or [], "face": face or []}, seed, progress
        )
        for note in cohort.notes:
            output.remark(note)
        result = studies.run(cohort, chosen, progress, runs=runs, quick=quick, cropped=cropped, seed=seed)
    for note in result.notes:
        output.remark(note)
    if json:
        output.print_json(result.summary())
    else:
        table = study_table(result)
        print(table.caption)
        output.print_table(table.header, table.rows)
    if report:
        from edged.evaluation.report import study_page

        report.write_text(study_page(result), encoding="utf-8", errors="backslashreplace")
