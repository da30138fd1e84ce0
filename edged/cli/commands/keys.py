"""Keys."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edged.admin.accounts import keys
from edged.admin.people.records import iso
from edged.cli.options import DEFAULT_SITE, HostOption, JsonOption, SiteOption, YesOption, open_site
from edged.cli.output import print_rows
from edged.cli.prompts import confirm

app = typer.Typer()
group = typer.Typer(no_args_is_help=True)
app.add_typer(group, name="key", help="The keys of doors, observers and administrators, and the site key.")


class Role(StrEnum):
    observer = "observer"
    admin = "admin"


@group.command("list")
def list_(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """List the keys, revoked ones too."""
    rows = [
        (k.name, k.role, k.door, iso(k.created), k.revoked and iso(k.revoked))
        for k in keys.listing(open_site(site))
    ]
    print_rows(("name", "role", "door", "created", "revoked"), rows, json)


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


@group.command("rotate-server")
def rotate_server(yes: YesOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Replace the key by which clients know this box. Each then needs a new pairing file."""
    confirm(
        "Replace the box's key? No door opens until its client has a new pairing file.",
        yes=yes,
        unattended=False,
    )
    clients = keys.rotate_server_key(open_site(site))
    print("Rotated the server key.")
    for name in clients:
        print(f"Give {name!r} a new pairing file with `edged key rotate`, and restart it.")
    if clients:
        print("`sudo edged setup` does both for the doors whose locks are on this box.")
