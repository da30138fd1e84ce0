"""Badges."""

from pathlib import Path
from typing import Annotated

import typer

from edged.admin.people import badges, people
from edged.cli.options import DEFAULT_SITE, PersonArgument, SiteOption, YesOption, open_site
from edged.cli.output import remark
from edged.cli.prompts import confirm

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="badge", help="Lock biometrics to a QR badge that their owner carries.")


@group.command()
def issue(
    person: PersonArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="Where to write the new badge.")],
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Lock all that a person has enrolled to a new badge. They need not enrol again."""
    here = open_site(site)
    found = people.named(here, person)
    with badges.issued(here, found, out) as badge:
        badges.lock(here, found.id, badge.public)
    print(f"Locked {found.name}'s biometrics to the badge {out}. Hand it to them, and delete the file.")
    for warning in badges.warnings(here, found):
        remark(f"warning: {warning}")
    remark(f"Backups made earlier hold them unlocked. `edged person erasure {found.id}` lists those.")


@group.command()
def remove(person: PersonArgument, yes: YesOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Withdraw a lost badge, and erase what is locked to it. Its holder must enrol again."""
    here = open_site(site)
    found = people.named(here, person)
    confirm(f"Withdraw {found.name}'s badge, and erase the biometrics that are locked to it?", yes=yes)
    badges.remove(here, found.id)
    print(f"Withdrew {found.name}'s badge. Enrol them again with `edged enrol --badge`.")
