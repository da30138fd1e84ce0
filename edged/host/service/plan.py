"""What installing and uninstalling consist of. Users and folders are declared in service/."""

import shlex
import sysconfig
from pathlib import Path

import edged
from edged.host.service.steps import Remove, Run, Step, Write

LAUNCHER = "usr/local/bin/edged"
MARK = "# Written by `edged service install`."
KEPT = ("/var/lib/edged", "/var/backups/edged", "/etc/edged", "/usr/local/share/edged")

UNITS = "etc/systemd/system"
_FILES = {
    "service/edged.sysusers": "etc/sysusers.d/edged.conf",
    "service/edged.tmpfiles": "etc/tmpfiles.d/edged.conf",
    "service/60-edged-gpio.rules": "etc/udev/rules.d/60-edged-gpio.rules",
    "udev/70-edged.rules": "etc/udev/rules.d/70-edged.rules",
    "service/edged.service": f"{UNITS}/edged.service",
    "service/edged-console.service": f"{UNITS}/edged-console.service",
    "service/edged-door@.service": f"{UNITS}/edged-door@.service",
    "service/edged-backup.service": f"{UNITS}/edged-backup.service",
    "service/edged-backup.timer": f"{UNITS}/edged-backup.timer",
}
_DOORS = "edged-door@*.service"
_SINGLE_UNITS = ("edged-console.service", "edged-backup.timer", "edged-backup.service", "edged.service")
_DEVICES = tuple(f"--subsystem-match={name}" for name in ("usb", "video4linux", "input", "gpio"))


def program() -> Path:
    return Path(sysconfig.get_path("scripts"), "edged")


def sources() -> Path:
    """The folder that holds service/ and udev/. An editable install's own copy of them goes stale."""
    checkout = Path(edged.__file__).parents[1]
    editable = (checkout / "service/edged.service").is_file()
    return checkout if editable else Path(sysconfig.get_path("data"), "share/edged")


def set_up(root: Path, program: Path) -> list[Step]:
    """Users, folders, rules and units, in the tree at `root`."""
    return [
        Write(root / LAUNCHER, _launcher(program).encode(), 0o755),
        *(Write(root / target, (sources() / source).read_bytes()) for source, target in _FILES.items()),
        Run(("systemd-sysusers", f"--root={root}", "edged.conf")),
        Run(("systemd-tmpfiles", f"--root={root}", "--create", "edged.conf")),
        Run(("systemctl", f"--root={root}", "enable", "edged.service")),
    ]


def start(root: Path) -> list[Step]:
    """Have the running system take them up. Without a site, the daemon's unit is skipped."""
    udev: list[Step] = [
        Run(("udevadm", "control", "--reload")),
        Run(("udevadm", "trigger", "--settle", *_DEVICES)),
    ]
    return [
        *(udev if (root / "run/udev/control").exists() else []),  # a container has no udev
        Run(("systemctl", "daemon-reload")),
        Run(("systemctl", "restart", "edged.service"), "`journalctl -u edged` says why"),
        Run(("systemctl", "try-restart", _DOORS), "`journalctl -t edged-door` says why"),
    ]


def uninstall(root: Path) -> list[Step]:
    """The users stay, because they own the data."""
    installed = [unit for unit in _SINGLE_UNITS if (root / UNITS / unit).exists()]
    return [
        Run(("systemctl", "stop", _DOORS, *installed)),
        *take_down(root),
        Run(("systemctl", "daemon-reload")),
    ]


def take_down(root: Path) -> list[Step]:
    links = sorted((root / UNITS).glob("*.wants/*"))
    enabled = [link for link in links if any(map(link.match, (_DOORS, *_SINGLE_UNITS)))]
    written = [root / target for target in _FILES.values() if (root / target).exists()]
    launcher = [root / LAUNCHER] if is_ours(root / LAUNCHER) else []
    return [Remove(path) for path in enabled + written + launcher]


def is_ours(launcher: Path) -> bool:
    return launcher.is_file() and MARK.encode() in launcher.read_bytes()


def _launcher(program: Path) -> str:
    return (
        f"#!/bin/sh\n{MARK} The units and `sudo edged` start here, and so share a face detector.\n"
        'export EDGED_MODELS="${EDGED_MODELS:-/usr/local/share/edged/models}"\n'
        f'exec {shlex.quote(str(program))} "$@"\n'
    )
