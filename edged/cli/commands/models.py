"""`edged models`."""

from pathlib import Path
from typing import Annotated

import typer

from edged.host import models

app = typer.Typer()
group = typer.Typer(help="The face detector.", no_args_is_help=True)
app.add_typer(group, name="models")


@group.command()
def fetch(
    folder: Annotated[
        Path | None, typer.Option("--from", metavar="DIR", help="Copy it from this folder; needs no network.")
    ] = None,
) -> None:
    """Get the face detector from the model hub or a folder, and check its hash.

    It goes to the folder that EDGED_MODELS names, or else to ~/.local/share/edged/models.
    """
    print(f"The face detector is ready: {models.fetch(folder)}")
