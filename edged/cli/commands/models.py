"""`edged models`."""

from pathlib import Path
from typing import Annotated

import typer

from edged.cli import output
from edged.host import models

app = typer.Typer()
group = typer.Typer(help="The models that find faces and hands, and judge liveness.", no_args_is_help=True)
app.add_typer(group, name="models")


@group.command()
def fetch(
    folder: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Copy those that this folder holds; needs no network."),
    ] = None,
) -> None:
    """Get every model from its publisher or from a folder, and check its hash.

    They go to the folder that EDGED_MODELS names, or else to ~/.local/share/edged/models.
    """
    failures, lacking = [], []
    for model, error in models.fetch(folder):
        if error is None:
            print(f"The {model.role} is ready: {models.path_of(model.file_name)} ({model.credit})")
        elif folder and not (folder / model.file_name).exists():
            lacking.append(error)
        else:
            failures.append(error)
    # A folder need hold only the models that a site uses, but one that gives nothing is a mistake.
    fatal = failures or (lacking if len(lacking) == len(models.CATALOGUE) else [])
    for error in lacking + failures:
        if not fatal or error is not fatal[0]:
            output.remark(f"warning: {error}")
    if fatal:
        raise fatal[0]
