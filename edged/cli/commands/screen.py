"""The screen at a door."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edged.cli.options import DEFAULT_SITE, HostOption, SiteOption, open_site
from edged.cli.output import say
from edged.door.extras import import_extra
from edged.host.signals import stop_on_signal
from edged.wire.pairing import Pairing

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="screen", help="Tell people at a door what to do, on a tablet or a display.")


class Side(StrEnum):
    entry = "in"
    exit = "out"


class Language(StrEnum):
    en = "en"
    de = "de"
    fr = "fr"
    es = "es"
    pt = "pt"


@group.command()
def pair(
    door: str,
    out: Annotated[Path, typer.Option(help="The file to write.")],
    host: HostOption = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Write a pairing file for a door's screen. Its key can open nothing."""
    from edged.admin.accounts import keys

    key = keys.pair(open_site(site), door, out, host, "screen")
    say(f"Wrote {out}, with a secret key named {key!r}. Start the screen with `edged screen run {out}`.")


@group.command()
def run(
    file: Annotated[Path, typer.Argument(help="A pairing file, from `edged screen pair`.")],
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="For a tablet, 0.0.0.0:7422.")
    ] = "127.0.0.1:7422",
    side: Annotated[Side, typer.Option(help="The `direction` of the readers beside it.")] = Side.entry,
    language: Annotated[Language | None, typer.Option(help="In place of the browser's.")] = None,
) -> None:
    """Serve the screen's page, and print its address."""
    server = import_extra("edged.screen.server", "screen", "a screen")
    logging.basicConfig(level="INFO", format="%(message)s")
    chosen = language.value if language else None
    server.serve(Pairing.load(file), listen, side.value, chosen, stop_on_signal(), say)
