"""`edged service`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from edged.cli.options import DEFAULT_SITE
from edged.cli.output import remark
from edged.domain.errors import EdgedError
from edged.host.service import obstacles, plan
from edged.host.service.steps import Step
from edged.site.site import Site

app = typer.Typer()
group = typer.Typer(help="Run edged under systemd.", no_args_is_help=True)
app.add_typer(group, name="service")

DryRun = Annotated[bool, typer.Option("--dry-run", help="List the steps, and change nothing.")]
_ROOT = Path("/")


@group.command()
def install(dry_run: DryRun = False) -> None:
    """Make the users, folders, udev rules and units, and restart what runs. Run it again after an upgrade."""
    steps = plan.set_up(_ROOT, plan.program()) + plan.start(_ROOT)
    _carry_out(steps, obstacles.to_installing(_ROOT), dry_run)
    if dry_run:
        return
    if Site(DEFAULT_SITE).config_file.exists():
        print("Installed, and the daemon is ready.")
    else:
        print("Installed. Next: `sudo edged init`, then `sudo systemctl start edged`.")


@group.command()
def uninstall(dry_run: DryRun = False) -> None:
    """Stop the daemon, the doors and the backups, and remove their units and rules. The data stays."""
    _carry_out(plan.uninstall(_ROOT), obstacles.to_managing(_ROOT), dry_run)
    if not dry_run:
        print(f"Uninstalled. The users stay, and so does what is in {', '.join(plan.KEPT)}.")


def _carry_out(steps: list[Step], problems: Iterable[EdgedError], dry_run: bool) -> None:
    for problem in problems:
        if not dry_run:
            raise problem
        remark(f"warning: {problem}")
    for step in steps:
        print(f"would {step}" if dry_run else step, flush=True)
        if not dry_run:
            step.do()
