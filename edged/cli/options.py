"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class TraitName(StrEnum):
    finger = "finger"
    palm = "palm"
    face = "face"


DEFAULT_SITE = Path("/var/lib/edged")

SiteOption = Annotated[
    Path, typer.Option("--site", envvar="EDGED_SITE", readable=False, help="The site's folder.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON only.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
HostOption = Annotated[str | None, typer.Option(help="This box's name or address, as the client reaches it.")]
