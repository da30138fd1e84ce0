"""Several boxes that share their people through a hub. Each command imports psycopg only when it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edged.admin.rules import rules
from edged.admin.site import Site
from edged.cli.options import DEFAULT_SITE, JsonOption, SiteOption, open_site
from edged.cli.output import print_json, print_table, progress, remark, say, some
from edged.host.signals import stop_on_signal

if TYPE_CHECKING:
    from edged.fleet.values import Inheritance

app = typer.Typer()
fleet = typer.Typer(no_args_is_help=True)
app.add_typer(fleet, name="fleet", help="Share people, rules and the audit log between boxes.")

HubOption = Annotated[
    str, typer.Option(envvar="EDGED_HUB", metavar="URL", help="postgresql://USER:PASSWORD@HOST/DATABASE")
]
CertificateOption = Annotated[
    Path | None, typer.Option(help="The hub's certificate or its authority's, or `system`.")
]

_STATUS_KEYS = (
    "role",
    "state",
    "online",
    "behind",
    "erasures_pending",
    "alarms",
    "doors",
    "version",
    "card_format",
)


class Role(StrEnum):
    door = "door"
    enrol = "enrol"
    admin = "admin"


class Work(StrEnum):
    spread = "spread"
    import_ = "import"
    join_ = "join"
    verdict = "verdict"
    history = "history"
    own = "own"
    standing = "standing"


@fleet.command()
def init(
    hub: HubOption,
    box: Annotated[str, typer.Option(help="This box's name in the fleet.")],
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Make the hub in an empty database, with this site as its first admin box."""
    from edged.admin.site import fleet

    fleet.init(open_site(site), hub, box)
    print(f"The hub is made, and {box} is its first admin box. Add another with `edged fleet invite`.")


@fleet.command()
def invite(
    box: Annotated[str, typer.Argument(help="The new box's name. An earlier box of that name is replaced.")],
    out: Annotated[Path, typer.Option(help="The file to write.")],
    role: Role = Role.door,
    hours: Annotated[float, typer.Option(min=0, max=720, help="How long the invitation holds.")] = 24,
    host: Annotated[str | None, typer.Option(help="The hub's address, as the new box reaches it.")] = None,
    certificate: CertificateOption = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Write the file with which one box can join, once."""
    from edged.admin.site import fleet

    inheritance = fleet.invite(open_site(site), box, role.value, out, hours, host, certificate)
    say(f"Wrote {out}. Keep it secret, and run `edged fleet join` with it on {box} within {hours:g} hours.")
    if inheritance:
        clients = "and its paired clients" if inheritance.keys else "but its clients must be paired again"
        say(f"The new box gets the doors, readers and settings of the earlier {box}, {clients}.")


@fleet.command()
def join(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase this site's own people and rules.")
    ] = False,
    combine: Annotated[
        bool,
        typer.Option("--combine", help="Groups of the same name become one, and holidays hold for both."),
    ] = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Join a fleet with an invitation, take up its people and rules, and add this site's people to it."""
    from edged.admin.site import fleet, replacement

    here = open_site(site)
    joined = fleet.join(here, file, replace=replace, combine=combine)
    member = joined.member
    say(f"Joined as {member.box}, with the role {member.role}. People: {here.store.people.count()}.")
    if joined.inheritance and joined.inherited:
        _show_inheritance(here, joined.inheritance)
    elif joined.inheritance:
        file = here.folder / replacement.PREDECESSOR_FILE
        remark(f"warning: this site keeps its own settings. Those of the earlier {member.box} are in {file}.")
    _warn_of_card_formats(here)
    if shut_out := rules.shut_out(here):
        remark(f"warning: the fleet's rules give no door to {shut_out} of them. Put them in a group.")


@fleet.command()
def status(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Show each box, whether it is online, and how many changes it has not applied."""
    from edged.admin.site import fleet

    here = open_site(site)
    try:
        found = fleet.status(here)
    finally:
        if here.replica.joined and (unsent := fleet.unsent(here)):
            remark(f"warning: these withdrawals have not reached the hub: {some(unsent)}.")
    _warn_of_card_formats(here)
    if json:
        for box in found.boxes:
            print_json({"box": box.name} | {key: getattr(box, key) for key in _STATUS_KEYS})
        return
    print_table(
        ("box", "role", "version", "state", "online", "behind", "erasures pending", "alarms", "doors"),
        (
            (
                b.name,
                b.role,
                b.version,
                b.state,
                "yes" if b.online else "no",
                b.behind,
                b.erasures_pending,
                b.alarms,
                some(b.doors),
            )
            for b in found.boxes
        ),
    )
    if found.unscrubbed:
        how = (
            f", as {found.scrub_obstacle}"
            if found.scrub_obstacle
            else ". An admin box's daemon sees to them."
        )
        print(f"Erasures pending in the hub's own files: {found.unscrubbed}{how}")


@fleet.command()
def doors(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Show every box's doors."""
    from edged.admin.doors import monitor

    rows = [
        {
            "door": door.name,
            "require": door.require,
            "lockdown": door.lockdown,
            "online": door.online,
            "stands_open": door.state == "stands_open",
            "problem": door.problem,
        }
        for door in monitor.as_reported(open_site(site))
    ]
    _print(rows, json)


@fleet.command()
def readers(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Show every box's readers, as each box last reported them."""
    from edged.admin.site import overview

    rows = [
        {
            "reader": f"{box.name}/{name}",
            "trait": reader.trait,
            "door": reader.door and f"{box.name}/{reader.door}",
            "ready": box.online and reader.ready,
            "problem": (reader.fault or reader.warning) if box.online else "its box is not online",
            **reader.counts,
        }
        for box in overview.boxes(open_site(site))
        for name, reader in (box.status.readers if box.status else {}).items()
    ]
    _print(rows, json)


@fleet.command()
def revoke(box: str, site: SiteOption = DEFAULT_SITE) -> None:
    """Cut a box off at once, and replace the fleet's key."""
    from edged.admin.site import fleet

    fleet.revoke(open_site(site), box)
    say(f"Box {box} is cut off, and the fleet has a new key. It admits nobody once it learns of that.")


@fleet.command("role")
def role_(box: str, role: Role, site: SiteOption = DEFAULT_SITE) -> None:
    """Give another box a new role. It then fetches or erases what that role keeps."""
    from edged.admin.site import fleet

    fleet.change_role(open_site(site), box, role.value)
    say(f"Box {box} has the role {role.value}.")


@fleet.command()
def leave(
    force: Annotated[bool, typer.Option("--force", help="Also if the hub cannot be told.")] = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Become a single box again, with the people and rules that it holds now."""
    from edged.admin.site import fleet

    fleet.leave(open_site(site), force=force)
    print("This is a single box again. It keeps its people, and removals made elsewhere no longer reach it.")


@fleet.command()
def extend(site: SiteOption = DEFAULT_SITE) -> None:
    """Let this box go on admitting people without its hub, for another `offline_hours`."""
    from edged.admin.site import fleet

    fleet.extend(here := open_site(site))
    hours = here.config.offline_hours
    span = "for ever" if hours == "never" else f"for {hours:g} hours from now"
    print(f"This box goes on without its hub {span}. See also `edged withdrawal import`.")


@fleet.command()
def restrictions(json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Show what door and enrol boxes have taken from people at their own doors."""
    from edged.admin.site import fleet

    _print([asdict(bar) for bar in fleet.local_restrictions(open_site(site))], json)


@fleet.command()
def lift(
    person: str,
    box: Annotated[str | None, typer.Option(help="By default, every box.")] = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Give a person back what a door or enrol box has taken from them."""
    from edged.admin.people import people
    from edged.admin.site import fleet

    found = people.named(here := open_site(site), person)
    fleet.lift(here, found.id, box)
    say(f"The fleet's record of {found.name} holds at {f'box {box}' if box else 'every box'} again.")


@fleet.command()
def repair(site: SiteOption = DEFAULT_SITE) -> None:
    """After the hub was restored from a copy: start a new epoch, in which boxes give back what it lost."""
    from edged.admin.site import fleet

    fleet.repair(open_site(site))
    print("The hub has this box's changes again. The other boxes add theirs as they connect.")


@fleet.command()
def move(
    host: Annotated[str | None, typer.Option(help="The hub's new address.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65_535)] = None,
    certificate: CertificateOption = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Have this box reach the same hub at another address, or under another certificate."""
    from edged.admin.site import fleet

    if not (host or port or certificate):
        raise typer.BadParameter("give --host, --port or --certificate.")
    fleet.move(open_site(site), host, port, certificate)
    print("The hub answers there, and this box uses that from now on.")


@fleet.command()
def upgrade(hub: HubOption, site: SiteOption = DEFAULT_SITE) -> None:
    """Bring the hub's tables to this version of edged. It needs the address of the hub's owner."""
    from edged.admin.site import fleet
    from edged.fleet.hub.schema import VERSION

    print(f"The hub had version {fleet.upgrade(open_site(site), hub)}, and has version {VERSION}.")


@fleet.command()
def scrub(
    hub: Annotated[
        str | None, typer.Option(metavar="URL", help="A superuser's, if the owner may not.")
    ] = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Erase removed people's keys from the hub's own files now."""
    from edged.admin.site import fleet

    fleet.scrub(open_site(site), hub)
    print("The hub's files no longer hold the keys of people who were removed. Its backups may.")


@fleet.command()
def bench(
    work: Annotated[list[Work] | None, typer.Argument(help="By default, all of them.")] = None,
    boxes: Annotated[int | None, typer.Option(min=1, max=1000, help="By default 50; 10 for history.")] = None,
    people: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=100_000,
            help="By default 100,000 for import and standing, and 10,000 for join and history.",
        ),
    ] = None,
    times: Annotated[int, typer.Option(min=2, max=200, help="How many changes or touches are timed.")] = 100,
    rows: Annotated[int, typer.Option(min=100, max=10_000_000, help="Audit rows for history.")] = 1_000_000,
    json: JsonOption = False,
) -> None:
    """Measure a throw-away fleet on this machine, which needs PostgreSQL. Your site is not touched."""
    stop = stop_on_signal()
    from edged.lab.fleet.bench import Bench, machine

    for one in work or Work:
        before = machine()
        with progress() as shown:
            bench = Bench(shown, stop)
            figures = {
                Work.spread: partial(bench.spread, boxes or 50, times),
                Work.import_: partial(bench.during_import, boxes or 50, people or 100_000, times),
                Work.own: partial(bench.own_box, times),
                Work.standing: partial(bench.standing, people or 100_000, 5 * times),
                Work.join_: partial(bench.join, people or 10_000),
                Work.verdict: partial(bench.verdict, times),
                Work.history: partial(bench.history, boxes or 10, people or 10_000, rows),
            }[one]()
        if json:
            print_json({"work": one.value} | before | figures)
            continue
        print(f"{one.value}:")
        for name, value in (before | figures).items():
            parts = (
                (f"{key.replace('_', ' ')} {part}" for key, part in value.items())
                if isinstance(value, dict)
                else ()
            )
            print(f"  {name.replace('_', ' ')}: {', '.join(parts) or value}")


def _show_inheritance(site: Site, inheritance: "Inheritance") -> None:
    config = site.config
    doors = some(list(config.doors)) or "none"
    say(f"It has the earlier box's settings. Doors: {doors}. Time zone: {config.time_zone}.")
    if inheritance.keys is None:
        remark(
            "warning: it has none of that box's keys. Pair each door client, screen and OSDP reader again."
        )
    elif inheritance.keys.clients:
        clients = some([key.name for key in inheritance.keys.clients])
        say(f"These clients work again, once this box has the earlier one's address: {clients}.")
    if not all(reader.simulated for reader in config.readers.values()):
        say("Run `edged setup` to bind any reader whose device has moved, and to start this box's own doors.")


def _warn_of_card_formats(site: Site) -> None:
    from edged.admin.site import fleet

    if others := fleet.other_card_formats(site):
        listed = some([f"{box} ({card_format})" for box, card_format in others.items()])
        remark(
            f"warning: this box's card_format is {site.config.card_format}, unlike that of {listed}, so "
            "one card can have two numbers. Make them agree with `edged box set BOX --card-format FORMAT`."
        )


def _print(rows: Sequence[Mapping[str, object]], json: bool) -> None:
    if json:
        for row in rows:
            print_json(row)
    elif rows:
        print_table(
            [key.replace("_", " ") for key in rows[0]], (list(map(_cell, row.values())) for row in rows)
        )


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value
