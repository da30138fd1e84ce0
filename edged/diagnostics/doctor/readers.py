"""Checks of each reader's device."""

import os
import pwd
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from edged.config.box import ReaderConfig
from edged.diagnostics.doctor.findings import Finding, counted, fail, ok, warn
from edged.wire.status import ReaderStatus
from edged_drivers.driver import DeviceFault
from edged_drivers.events import State
from edged_drivers.uru4000.host import PluggedScanner, choose

_UDEV = "Install the udev rule with `edged service install`, then plug the device in again."
_CABLE = "plug it in again, and try a shorter cable or a powered hub."


def condition(name: str, state: State, simulated: bool) -> Finding:
    check = f"reader {name}"
    if state.fault:
        cause, fix = (
            f"{state.detail.rstrip('.')}.",
            state.remedy or "Read the log with `journalctl -u edged`.",
        )
        if simulated and state.fault not in ("no_model", "no_zxing", "unavailable"):
            fix += f" This device is simulated: end the fault with `edged simulate fault {name} --heal`."
        return fail(check, f"{state.fault}: {cause}", fix)
    if not state.ready:
        return fail(check, "the device never became ready.", f"Restart the daemon; if it stays so, {_CABLE}")
    detail = f"{'simulated' if simulated else 'ready'}: {state.detail}"
    if state.retries:
        faults = counted(state.retries, "fault")
        return warn(check, f"{detail}; it has recovered from {faults}.", f"If that count grows, {_CABLE}")
    return ok(check, f"{detail}.")


def record(name: str, health: ReaderStatus) -> Iterator[Finding]:
    """What the daemon has noticed of a reader over time."""
    if health.warning and not health.grey:
        yield warn(
            f"reader {name} quality",
            "its pictures have become poorer than they were at first; `edged status` has the figures.",
            f"Clean it and check its aim and light, then run `edged reader reset {name}`.",
        )
    if health.wait_s:
        detail = f"failed attempts have slowed it: it waits another {health.wait_s:g} s."
        yield warn(f"reader {name} delay", detail, f"End the wait with `edged reader reset {name}`.")


def udev(
    name: str,
    reader: ReaderConfig,
    owner: int,
    plugged: Sequence[PluggedScanner],
    usb: Path = Path("/dev/bus/usb"),
) -> Iterator[Finding]:
    """Root opens any device, so under sudo its node must show whether the site's owner could."""
    check, node = f"reader {name} udev rule", Path(reader.camera) if reader.camera else None
    if reader.device == "scanner":
        with suppress(DeviceFault):  # the reader's own check tells of that
            scanner = choose(list(plugged), reader.serial, reader.port)
            node = usb / f"{scanner.bus:03}" / f"{scanner.address:03}"
            if scanner.autosuspend:
                yield warn(check, "USB autosuspend is on, and a sleeping scanner feels no finger.", _UDEV)
    if node and node.exists() and owner not in (0, os.geteuid()) and not _open_to(node.stat(), owner):
        yield fail(check, f"no_permission: the site's owner may not open {node}.", _UDEV)


def _open_to(node: os.stat_result, user: int) -> bool:
    groups: list[int] = []
    with suppress(KeyError):
        account = pwd.getpwuid(user)
        groups = os.getgrouplist(account.pw_name, account.pw_gid)
    wanted = 0o600 if node.st_uid == user else 0o060 if node.st_gid in groups else 0o006
    return node.st_mode & wanted == wanted
