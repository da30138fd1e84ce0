"""`edged measure face`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edged.cli import output
from edged.cli.commands.measure import group
from edged.domain.errors import EdgedError

app = typer.Typer()


class Study(StrEnum):
    RISK = "risk"
    SEARCH = "search"
    DIRT = "dirt"
    DOUBTED = "doubted"
    SCREENS = "screens"
    FIT = "fit"
    SKETCH = "sketch"


@group.command()
def face(
    study: Annotated[Study, typer.Argument(metavar="STUDY", help="One of those above.")],
    data: Annotated[Path, typer.Argument(help="A folder that holds face/SET and attack/nuaa.")],
    only: Annotated[list[str] | None, typer.Option("--set", help="Only this set. May be repeated.")] = None,
    references: Annotated[int, typer.Option(min=1, max=8, help="For each person, in `risk`.")] = 4,
    people: Annotated[int, typer.Option(min=1, help="In the gallery, in `search`.")] = 10_000,
    plot: Annotated[Path | None, typer.Option(metavar="SVG", help="Draw `risk` here.")] = None,
) -> None:
    """Repeat a study of faces, or fit the face matcher's constants.

    \b
    risk     The stated false-match rates against the observed ones.
    search   What the search loses in a large gallery.
    dirt     Whether a stranger gets in through a smeared lens.
    doubted  The false-match rates of poor pictures.
    screens  Which simulated prints and screens are judged live.
    sketch   New constants for the index.
    fit      New constants for the score.

    After a change to the features, run `sketch` and `fit`, copy their output into the code, and run `risk`.
    """
    from edged.evaluation.outputs import check_report
    from edged.lab.face import face_attacks, face_studies
    from edged.lab.face.face_sets import FOLDERS

    check_report(plot)
    names = only or list(FOLDERS)
    if unknown := [name for name in names if name not in FOLDERS]:
        raise EdgedError(f"there is no set {unknown[0]!r}", f"Choose from: {', '.join(FOLDERS)}")
    with output.progress() as progress:
        studies = {
            Study.RISK: face_studies.risk(data, names, references, plot, progress),
            Study.SEARCH: face_studies.search(data, names, people, progress),
            Study.DIRT: face_studies.dirt(data, only or ["georgia-tech"], progress),
            Study.DOUBTED: face_studies.doubted(data, names, progress),
            Study.SCREENS: face_attacks.study(data, progress),
            Study.FIT: face_studies.fit(data, names, progress),
            Study.SKETCH: face_studies.sketch(data, names, progress),
        }
        lines = list(studies[study])
    print(*lines, sep="\n")
