"""`edged measure palm`"""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from edged.cli.commands.measure import group

app = typer.Typer()


class Study(StrEnum):
    STRANGERS = "strangers"
    BACKGROUNDS = "backgrounds"
    ROOMS = "rooms"
    FLICKER = "flicker"
    DIRT = "dirt"
    CROPS = "crops"
    CUTTERS = "cutters"
    RISK = "risk"
    DOUBTED = "doubted"
    CASCADE = "cascade"
    FIT_FINDER = "fit-finder"
    FIT_LANDMARKS = "fit-landmarks"


@group.command()
def palm(
    study: Annotated[Study, typer.Argument(metavar="STUDY", help="One of those above.")],
    data: Annotated[Path, typer.Argument(help="A folder that holds palm/SET and face/SET.")],
    people: Annotated[int, typer.Option(min=1, help="The size of the gallery in `cascade`.")] = 10_000,
) -> None:
    """Repeat a study of palms, or fit the weights of a hand finder.

    \b
    strangers      Whether other palms, faces or clutter get in at a site of 100.
    backgrounds    Who is recognised when turned, lit from one side, or in front of an office.
    rooms          Who is found and recognised in real rooms, without and with the hand models.
    flicker        Who is recognised under a flickering lamp.
    dirt           Who is recognised through a dirty lens.
    crops          The same, for cropped files.
    cutters        Who is recognised from files that another program has cropped.
    risk           The stated false-match rates against the observed ones.
    doubted        The same, for poor frames.
    cascade        What the search loses in a large gallery.
    fit-finder     New weights for finding the valleys between the fingers.
    fit-landmarks  New weights for placing the valleys from the hand models' landmarks.
    """
    from edged.lab.palm import palm_fit, palm_studies

    studies: dict[Study, Callable[[Path], palm_studies.Rows]] = {
        Study.STRANGERS: palm_studies.strangers,
        Study.BACKGROUNDS: palm_studies.backgrounds,
        Study.ROOMS: palm_studies.rooms,
        Study.FLICKER: palm_studies.flicker,
        Study.DIRT: palm_studies.dirt,
        Study.CROPS: palm_studies.crops,
        Study.CUTTERS: palm_studies.cutters,
        Study.RISK: palm_studies.risk,
        Study.DOUBTED: palm_studies.doubted,
        Study.CASCADE: partial(palm_studies.cascade, size=people),
        Study.FIT_FINDER: palm_fit.finder,
        Study.FIT_LANDMARKS: palm_fit.landmarks,
    }
    for label, result in studies[study](data):
        print(f"{label}: {dict(result) if isinstance(result, dict) else result}", flush=True)
