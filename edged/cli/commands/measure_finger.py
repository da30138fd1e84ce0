"""`edged measure finger`"""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from edged.cli.commands.measure import group

app = typer.Typer()


class Study(StrEnum):
    ACCURACY = "accuracy"
    WRITE_HARDER = "write-harder"
    DOORS = "doors"
    COVERAGE = "coverage"
    ABLATION = "ablation"
    PROOF = "proof"
    DOUBTED = "doubted"
    SECOND_TOUCH = "second-touch"
    CASCADE = "cascade"
    VECTORS = "vectors"
    RESIDUE = "residue"
    FIT = "fit"


@group.command()
def finger(
    study: Annotated[Study, typer.Argument(metavar="STUDY", help="One of those above.")],
    data: Annotated[Path, typer.Argument(help="A folder that holds finger/SET/FINGER/PICTURE.")],
    out: Annotated[Path, typer.Option(help="Where `write-harder` writes.")] = Path("harder"),
    people: Annotated[int, typer.Option(min=1, help="The gallery of `cascade`.")] = 10_000,
) -> None:
    """Repeat a study of fingers, or fit the weights of their score.

    \b
    accuracy      Equal error rates, of prints as taken, harder and uncoached.
    write-harder  Write those prints as folders for `edged evaluate`.
    doors         What becomes of each touch at a door.
    coverage      What the mosaic adds, and whether a weak enrolment is known in advance.
    ablation      The error rates when gradients, and not the contourlet, give the ridges' flow.
    proof         The stated false-match rates against the observed ones.
    doubted       The same, for poor pictures.
    second-touch  What a second touch gives regulars and strangers.
    cascade       What the search loses in a large gallery.
    vectors       Which vector instructions the hot loops use.
    residue       Who gets in on a print that was left on the glass.
    fit           New weights. After a change to the evidence, copy them into the code and run `proof`.
    """
    from edged.lab.finger import (
        finger_fit,
        finger_residue,
        finger_risk,
        finger_second_touch,
        finger_studies,
        vectors,
    )
    from edged.lab.finger.finger_sets import Rows, Sets, read_sets

    studies: dict[Study, Callable[[Sets], Rows]] = {
        Study.ACCURACY: finger_studies.accuracy,
        Study.WRITE_HARDER: partial(finger_studies.write_harder, out=out),
        Study.DOORS: finger_studies.doors,
        Study.COVERAGE: finger_studies.coverage,
        Study.ABLATION: finger_studies.ablation,
        Study.PROOF: finger_risk.proof,
        Study.DOUBTED: finger_risk.doubted,
        Study.SECOND_TOUCH: finger_second_touch.second_touch,
        Study.CASCADE: partial(finger_studies.cascade, size=people),
        Study.VECTORS: lambda sets: vectors.vectors(),
        Study.RESIDUE: finger_residue.residue,
        Study.FIT: finger_fit.fit,
    }
    for label, result in studies[study](read_sets(data)):
        print(f"{label}: {result}", flush=True)
