"""Doors and readers."""

from pathlib import Path
from typing import Annotated

import typer

from edged.admin.accounts import keys
from edged.admin.doors import daemon_calls, editing
from edged.admin.doors.exposure import exposure
from edged.cli import door_run
from edged.cli.options import (
    DEFAULT_SITE,
    FactorName,
    HostOption,
    JsonOption,
    SiteOption,
    YesOption,
    open_site,
)
from edged.cli.output import print_json, print_list, print_rows, remark, say
from edged.cli.prompts import confirm
from edged.cli.settings import BoxOption, Settings, make, warn_if_unusable, with_options
from edged.config.edits import BINDINGS, Edit
from edged.door.client import Door, Link, Verdict
from edged.host.signals import stop_on_signal
from edged.wire.messages import MAX_OPEN_S, Alarm, AlarmCleared, Failure, Reset
from edged.wire.pairing import Pairing

app = typer.Typer()
door, reader = (typer.Typer(no_args_is_help=True) for _ in range(2))
app.add_typer(door, name="door", help="Add, change, pair, watch, run and open doors.")
app.add_typer(reader, name="reader", help="Add, change, bind and reset readers.")
door.command("run")(door_run.run)
door.command("pair-osdp")(door_run.pair_osdp)

DoorName = Annotated[
    str, typer.Argument(metavar="[BOX/]DOOR", help="Another box's is changed from an admin box.")
]
ReaderName = Annotated[
    str, typer.Argument(metavar="[BOX/]READER", help="Another box's is changed from an admin box.")
]
MoreReaders = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="--reader R...")]


@door.command("add")
@with_options("door")
def door_add(
    name: DoorName,
    settings: Settings,
    readers: Annotated[list[str], typer.Option("--reader", help="Its readers.")],
    more: MoreReaders = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Add a door, which by default requires all that its readers read. Then pair it with `door pair`.

    A new reader named for its trait, such as finger1, is added with it.
    """
    settings["readers"] = [*readers, *(more or [])]
    here = open_site(site)
    make(here, Edit(act="add", kind="door", name=name, settings=settings))
    warn_if_unusable(here, name)


@door.command("set")
@with_options("door", clear=True)
def door_set(
    name: DoorName,
    settings: Settings,
    readers: Annotated[
        list[str] | None, typer.Option("--reader", help="All its readers from now on.")
    ] = None,
    more: MoreReaders = None,
    yes: YesOption = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Change a door's settings. It asks before it makes the door easier to pass."""
    if more and not readers:
        raise typer.BadParameter(f"{more[0]!r} follows no option. Put a title of several words in quotes.")
    if readers:
        settings["readers"] = [*readers, *(more or [])]
    make(open_site(site), Edit(act="change", kind="door", name=name, settings=settings), yes=yes)


@door.command("list")
def door_list(box: BoxOption = None, json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """List the doors, with what each one's rule does not stop and the cheapest rule that would."""
    config = editing.config_at(open_site(site), box)
    rows = [
        {"name": name, "title": config.door_title(name), "readers": one.readers, "require": one.require}
        | vars(exposure(config, name))
        for name, one in config.doors.items()
    ]
    print_list(
        rows,
        json,
        ("door", "title", "readers", "requires", "does not stop", "a safer rule"),
        lambda d: (
            d["name"],
            d["title"],
            ", ".join(d["readers"]),
            d["require"],
            "; ".join(d["fooled_by"]),
            d["cheapest"],
        ),
        dict,
    )


@door.command("remove")
def door_remove(name: DoorName, yes: YesOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """Remove a door, with its rules and keys. Its readers stay, as desk readers."""
    confirm(f"Remove the door {name}, with its rules and keys?", yes=yes)
    make(open_site(site), Edit(act="remove", kind="door", name=name), yes=yes)


@door.command()
def pair(
    name: str,
    out: Annotated[Path, typer.Option(help="The file to write.")],
    host: HostOption = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Write everything that a door needs to connect into one file."""
    key = keys.pair(open_site(site), name, out, host)
    say(f"Wrote {out}, with a secret key named {key!r}. Keep it on the door's box alone.")


@door.command()
def watch(
    file: Path,
    observe: Annotated[bool, typer.Option("--observe", help="Only listen; never take the lease.")] = False,
    json: JsonOption = False,
) -> None:
    """Act as a door that drives no lock, and print each decision."""
    stop = stop_on_signal()
    with Door(Pairing.load(file), allow_simulated=True, observe=observe) as client:
        for event in client.events(stop):
            match event:
                case Link():
                    remark(f"{event.detail} (lock-down)" if event.lockdown else event.detail)
                case Failure():
                    remark(f"warning: {event.error}")
                case Alarm() | AlarmCleared() if json:
                    print_json(event.model_dump())
                case Alarm():
                    about = " ".join(filter(None, (event.alarm, event.person, event.reader, event.detail)))
                    say(f"{event.time} {event.door or 'site'}: ALARM {about}")
                case AlarmCleared():
                    print(f"The alarm {event.id} is no longer open.", flush=True)
                case Verdict():
                    if event.opens:
                        client.report("opened", event.decision.id)
                    _show(event, json)


@door.command("open")
def open_(
    name: str,
    seconds: Annotated[
        float,
        typer.Option(
            "--for", min=0.1, max=MAX_OPEN_S, help="Seconds to stay open, which the door's max_open_s caps."
        ),
    ] = 5,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Open a door from here. The audit log records who did."""
    decision = daemon_calls.open_door(open_site(site), name, seconds)
    print(f"Told door {name} to open for {seconds:g} s (decision {decision}).")


@reader.command("add")
@with_options("reader")
def reader_add(
    name: ReaderName,
    trait: FactorName,
    settings: Settings,
    out: Annotated[bool, typer.Option("--out", help="Short for --direction out.")] = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Add a reader. Until a door names it, it is a desk reader, for enrolment only."""
    settings = {"trait": trait.value, **settings} | ({"direction": "out"} if out else {})
    make(open_site(site), Edit(act="add", kind="reader", name=name, settings=settings))


@reader.command("set")
@with_options("reader", clear=True)
def reader_set(
    name: ReaderName, settings: Settings, yes: YesOption = False, site: SiteOption = DEFAULT_SITE
) -> None:
    """Change a reader's settings. It asks before it makes a door easier to pass."""
    make(open_site(site), Edit(act="change", kind="reader", name=name, settings=settings), yes=yes)


@reader.command("list")
def reader_list(box: BoxOption = None, json: JsonOption = False, site: SiteOption = DEFAULT_SITE) -> None:
    """List the readers."""
    config = editing.config_at(open_site(site), box)
    header = ("name", "title", "trait", "door", "direction", "simulated", "device")
    rows = [
        (
            name,
            config.reader_title(name),
            one.trait,
            config.door_of(name),
            one.direction,
            one.simulated,
            one.serial or one.port or one.camera or one.line or (one.wiegand and f"GPIO {one.wiegand}"),
        )
        for name, one in config.readers.items()
    ]
    print_rows(header, rows, json)


@reader.command("remove")
def reader_remove(name: ReaderName, site: SiteOption = DEFAULT_SITE) -> None:
    """Remove a reader that serves no door."""
    make(open_site(site), Edit(act="remove", kind="reader", name=name))


@reader.command("pair")
def reader_pair(name: str, site: SiteOption = DEFAULT_SITE) -> None:
    """Give an OSDP reader in install mode its key. Stop the daemon first, since it holds the line."""
    from edged.admin.doors import osdp_keys

    osdp_keys.pair_reader(open_site(site), name)
    print(f"The reader {name} has its key.")


@reader.command()
@with_options("reader", only=BINDINGS)
def bind(name: ReaderName, settings: Settings, site: SiteOption = DEFAULT_SITE) -> None:
    """Bind a reader to one device, as `edged devices` lists them, in place of the one that it had."""
    if not settings:
        raise typer.BadParameter("give --serial, --port, --camera, --line or --wiegand.")
    make(open_site(site), Edit(act="bind", kind="reader", name=name, settings=settings))


@reader.command()
def reset(name: str, site: SiteOption = DEFAULT_SITE) -> None:
    """End a reader's delay after failures, and have it learn its usual picture quality afresh."""
    open_site(site).call(Reset(reader=name))
    print(f"Reset the reader {name}.")


def _show(verdict: Verdict, json: bool) -> None:
    decision = verdict.decision
    if verdict.missed:
        remark(f"warning: {verdict.missed} decisions were lost on the way; the audit log has them.")
    if json:
        print_json(decision.model_dump() | {"opened": verdict.opens, "refusal": verdict.refusal})
    else:
        say(f"{decision.time} {verdict}")
