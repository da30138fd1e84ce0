"""The audit log and backups."""

import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from edged.cli import prompts
from edged.cli.options import DEFAULT_SITE, JsonOption, SiteOption
from edged.cli.output import print_json, progress
from edged.site import audit_export
from edged.site import backup as backups
from edged.site.site import Site
from edged.store.audit import Filter

app = typer.Typer()
audit = typer.Typer(no_args_is_help=True)
app.add_typer(audit, name="audit", help="Export and verify the audit log.")

PassphraseFile = Annotated[Path | None, typer.Option(help="Read the passphrase from this file.")]


class Outcome(StrEnum):
    grant = "grant"
    deny = "deny"


def _moment(what: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d", "%Y-%m-%d %H:%M"], help=f"{what}, in the site's time zone.")


@audit.command()
def export(
    since: Annotated[datetime | None, _moment("From this time")] = None,
    before: Annotated[datetime | None, _moment("Up to this time")] = None,
    kind: Annotated[str | None, typer.Option(help="Such as decision, door, alarm or enrol.")] = None,
    door: str | None = None,
    person: str | None = None,
    outcome: Outcome | None = None,
    json: JsonOption = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Print the audit log as CSV, or as a line of JSON for each event."""
    here = Site(site)
    start, end = (t.replace(tzinfo=here.config.zone).timestamp() if t else None for t in (since, before))
    person_id = here.store.people.named(person).id if person else None
    rows = audit_export.events(here, Filter(start, end, kind, door, person_id, outcome and outcome.value))
    if not json:
        audit_export.write_csv(sys.stdout, rows)
    for row in rows:
        print_json(row)


@audit.command()
def verify(site: SiteOption = DEFAULT_SITE) -> None:
    """Check that no row of the audit log was edited, dropped, added or moved."""
    print(f"The audit log is whole: {Site(site).store.audit.verify()} rows.")


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, or a folder for dated backups.")],
    keep: Annotated[int, typer.Option(min=1, help="In a folder: how many to keep.")] = 14,
    passphrase_file: PassphraseFile = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Write the whole site into one encrypted file. The daemon may keep running."""
    here = Site(site)
    here.store  # noqa: B018 - names a missing site before the passphrase is asked for
    passphrase = prompts.passphrase(passphrase_file, new=True)
    with progress() as report:
        if file.is_dir():
            file = backups.make_in(here, file, passphrase, keep, report)
        else:
            backups.make(here, file, passphrase, report)
    print(f"Wrote {file}. Without its passphrase it cannot be restored.")


@app.command()
def restore(file: Path, passphrase_file: PassphraseFile = None, site: SiteOption = DEFAULT_SITE) -> None:
    """Make the site again from a backup, in an empty or new folder. Paired doors keep working."""
    manifest = backups.restore(Site(site), file, prompts.passphrase(passphrase_file, new=False))
    print(f"Restored the backup of {manifest.made:%Y-%m-%d %H:%M} UTC into {site}.")
    print("warning: people and keys removed since then come back. See `edged person list`, `edged key list`.")
