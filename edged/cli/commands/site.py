"""Making a site, and running its daemon."""

import time
from pathlib import Path
from typing import Annotated

import typer

from edged.admin.site import Site
from edged.cli.options import DEFAULT_SITE, JsonOption, SiteOption
from edged.cli.output import print_json, print_table, say
from edged.domain.errors import EdgedError
from edged.domain.rights import Actor
from edged.host.signals import stop_on_signal
from edged.wire.connection import Connection, NoAnswerError
from edged.wire.messages import Status, Sync
from edged.wire.pairing import Pairing
from edged.wire.status import ReaderStatus, SiteStatus

app = typer.Typer()


@app.command()
def init(
    simulated: Annotated[bool, typer.Option("--simulated", help="Use simulated devices.")] = False,
    require: Annotated[
        str, typer.Option(help="The front door's rule, such as finger+palm or finger|card+pin.")
    ] = "finger",
    time_zone: Annotated[str | None, typer.Option(help="By default, this box's.")] = None,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Make a site: its configuration, keys and store."""
    from edged.admin.site import setup
    from edged.cli.settings import warn_if_unusable

    here = Site(site)
    setup.init(here, simulated=simulated, require=require, time_zone=time_zone)
    say(f"Made the site {site}, with the door front. Start its service or `edged run`, then enrol.")
    warn_if_unusable(here, "front")


@app.command()
def run(site: SiteOption = DEFAULT_SITE) -> None:
    """Run the daemon in the foreground. SIGTERM stops it; SIGHUP reloads its configuration."""
    stop = stop_on_signal()
    from edged.daemon import daemon
    from edged.host import systemd

    systemd.start_logging()
    daemon.run(Site(site, Actor("edged")), stop)


@app.command()
def reload(site: SiteOption = DEFAULT_SITE) -> None:
    """Have the daemon take up edged.toml. If that has a mistake, the daemon keeps what it had."""
    Site(site).call(Sync(config=True), 600.0)
    print("Reloaded.")


@app.command()
def status(
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the daemon to be ready.")] = 0,
    key: Annotated[
        Path | None, typer.Option(help="Ask with this observer's or admin's pairing file.")
    ] = None,
    json: JsonOption = False,
    site: SiteOption = DEFAULT_SITE,
) -> None:
    """Show the readers, doors and clock. Status 0 once the daemon is ready."""
    deadline = time.monotonic() + wait
    while True:
        try:
            with Connection(Pairing.load(key)) if key else Site(site).connect() as connection:
                state = SiteStatus.model_validate(connection.call(Status(), 3.0))
            if state.ready or time.monotonic() >= deadline:
                break
        except NoAnswerError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(0.05)
    if json:
        print_json(state.model_dump(mode="json"))
    else:
        _show(state)
    if not state.ready:
        raise EdgedError("the daemon is still starting", "Wait for it with --wait SECONDS")


def _show(state: SiteStatus) -> None:
    readers, doors = state.readers.items(), state.doors.items()
    unwell = bool(state.alarms or state.alerts_failing) or any(reader.fault for _, reader in readers)
    word = "Starting" if not state.ready else "Running, and needs attention" if unwell else "Ready"
    print(f"{word}. People: {state.people}.")
    print(f"Clock: {'trusted' if state.clock.trusted else 'not trusted'}; {state.clock.detail}.\n")
    print_table(
        ("reader", "trait", "door", "state", "granted", "denied", "try again", "median ms", "retries"),
        (
            (name, r.trait, r.door, _state(r), *r.counts.values(), r.latency_ms.median, r.retries)
            for name, r in readers
        ),
    )
    print()
    print_table(
        ("door", "requires", "connected", "state", "lock-down", "stands open"),
        (
            (
                name,
                d.require,
                _yes(d.online),
                d.state.replace("_", " "),
                "on" if d.lockdown else "off",
                _yes(d.stands_open),
            )
            for name, d in doors
        ),
    )
    if state.areas:
        print()
        print_table(("area", "people"), state.areas.items())
    notes = [f"reader {name}: {r.detail}" for name, r in readers if r.fault]
    notes += [f"reader {name}: {r.warning}" for name, r in readers if r.warning]
    notes += [f"door {name} denies: {d.problem}" for name, d in doors if d.problem]
    if state.rebuilding:
        notes.append(f"{state.rebuilding} enrolments await new templates.")
    if state.audit_failing:
        notes.append("the audit log cannot be written, so nobody is let in. Run `edged doctor`.")
    if state.config_fault:
        notes.append(f"the last good configuration is in use, because {state.config_fault}")
    if state.unreached:
        notes.append(
            f"these boxes have yet to hear of an evacuation or its end: {', '.join(state.unreached)}."
        )
    if state.evacuation:
        say("An evacuation is under way. `edged evacuate off` ends it.")
    for note in (*notes, *state.alerts_failing):
        say(f"warning: {note}")
    for alarm in state.alarms:
        say(f"ALARM {alarm.id}: {alarm}")


def _yes(value: bool) -> str:
    return "yes" if value else "no"


def _state(reader: ReaderStatus) -> str:
    if not reader.ready:
        return reader.fault or "starting"
    word = "enrolling" if reader.enrolling else f"slowed, {reader.wait_s} s" if reader.wait_s else "ready"
    return f"{word} (simulated)" if reader.simulated else word
