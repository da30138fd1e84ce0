"""Keys."""

from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edged.admin import keys
from edged.cli.options import DEFAULT_SITE, HostOption, JsonOption, SiteOption, open_site
from edged.cli.output import print_json, print_table

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="key", help="The keys of doors, observers and administrators, and the site key.")


class Role(StrEnum):
    observer = "observer"
    admin = "admin"


@group.command("list")
def list_(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """List the keys, revoked ones too."""
    rows = [(k.name, k.role, k.door, _day(k.created), _day(k.revoked)) for k in keys.listing(open_site(site))]
    header = ("name", "role", "door", "created", "revoked")
    if not json:
        print_table(header, rows)
    for row in rows if json else ():
        print_json(dict(zip(header, row, strict=True)))


@group.command()
def add(
    name: str,
    out: Annotated[Path, typer.Option(help="The pairing file to write.")],
    role: Role = Role.observer,
    host: HostOption = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Make a key for an observer or an administrator. A door's comes from `edged door pair`."""
    keys.issue(open_site(site), name, role.value, out, host=host)
    print(f"Wrote {out}, with the secret {role} key {name!r}.")


@group.command()
def revoke(name: str, site: SiteOption = DEFAULT_SITE) -> None:
    """Revoke a key. From now on it is sent nothing, even if it is connected."""
    keys.revoke(open_site(site), name)
    print(f"Revoked the key {name!r}.")


@group.command()
def rotate(
    name: str,
    out: Annotated[Path | None, typer.Option(help="The new pairing file.")] = None,
    host: HostOption = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Revoke a key and make another in its place."""
    keys.rotate(open_site(site), name, out, host)
    print(f"Rotated the key {name!r}." + (f" Restart its client with {out}." if out else ""))


@group.command("rotate-site")
def rotate_site(site: SiteOption = DEFAULT_SITE) -> None:
    """Replace the site key, under which the store is encrypted. The daemon may keep running."""
    keys.rotate_site_key(open_site(site))
    print("Rotated the site key. Earlier backups hold the old one, and still restore.")


def _day(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
