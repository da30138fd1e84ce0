"""What installing and uninstalling consist of. Users and folders are declared in service/."""

import shlex
import sysconfig
from pathlib import Path

import edged
from edged.host.service.steps import Remove, Run, Step, Write

LAUNCHER = "usr/local/bin/edged"
MARK = "# Written by `edged service install`."
KEPT = ("/var/lib/edged", "/var/backups/edged", "/etc/edged", "/usr/local/share/edged")
PACKAGE_HOME = Path("/usr/lib/edged")  # the Debian package's Python environment
CACHE = "var/cache/edged"  # as the units have it
_ROOTS_CACHE = "var/cache/edged-root"  # a cache holds code, so root must not load what the daemon may write

UNITS = "etc/systemd/system"
_FILES = {  # each goes under /etc, or in the Debian package under /usr/lib
    "service/edged.sysusers": "sysusers.d/edged.conf",
    "service/edged.tmpfiles": "tmpfiles.d/edged.conf",
    "service/60-edged-gpio.rules": "udev/rules.d/60-edged-gpio.rules",
    "udev/70-edged.rules": "udev/rules.d/70-edged.rules",
    "service/edged.service": "systemd/system/edged.service",
    "service/edged-console.service": "systemd/system/edged-console.service",
    "service/edged-door@.service": "systemd/system/edged-door@.service",
    "service/edged-outputs@.service": "systemd/system/edged-outputs@.service",
    "service/edged-screen@.service": "systemd/system/edged-screen@.service",
    "service/edged-backup.service": "systemd/system/edged-backup.service",
    "service/edged-backup.timer": "systemd/system/edged-backup.timer",
}
_DAEMON, _CONSOLE, _DOORS = "edged.service", "edged-console.service", "edged-door@*.service"
_SCREENS = "edged-screen@*.service"
_SINGLE_UNITS = (_CONSOLE, "edged-backup.timer", "edged-backup.service", _DAEMON)
_DEVICES = tuple(f"--subsystem-match={name}" for name in ("usb", "video4linux", "input", "gpio"))


def program() -> Path:
    return Path(sysconfig.get_path("scripts"), "edged")


def is_packaged(program: Path) -> bool:
    return program.is_relative_to(PACKAGE_HOME)


def has_systemd(root: Path) -> bool:
    return (root / "run/systemd/system").is_dir()


def sources() -> Path:
    """The folder that holds service/ and udev/. An editable install's own copy of them goes stale."""
    checkout = Path(edged.__file__).parents[1]
    editable = (checkout / "service/edged.service").is_file()
    return checkout if editable else Path(sysconfig.get_path("data"), "share/edged")


def package_files(root: Path) -> list[Step]:
    """What the Debian package holds besides its environment."""
    return _files(root / "usr/bin/edged", PACKAGE_HOME / "bin/edged", root / "usr/lib")


def precompile(root: Path, program: Path) -> list[Step]:
    """Gently, since a daemon may be serving its doors meanwhile."""
    words = ("nice", "env", f"NUMBA_CACHE_DIR={root / _ROOTS_CACHE}", str(program), "service", "compile")
    return [Run(words)]


def set_up(root: Path, program: Path) -> list[Step]:
    """Users, folders, rules and units, in the tree at `root`."""
    accounts = [
        Run(("systemd-sysusers", f"--root={root}", "edged.conf")),
        Run(("systemd-tmpfiles", f"--root={root}", "--create", "edged.conf")),
    ]
    if not is_packaged(program):
        enable = Run(("systemctl", f"--root={root}", "enable", _DAEMON))
        return [*_files(root / LAUNCHER, program, root / "etc"), *accounts, enable]
    # The files of an earlier install from a wheel would hide the package's, and links lead to them.
    stale = [link for link in _enabled(root) if link.readlink().is_relative_to(f"/{UNITS}")]
    relink = [Run(("systemctl", f"--root={root}", "enable", link.name)) for link in stale]
    return [*map(Remove, _written(root) + stale), *relink, *accounts]


def share_kernels(root: Path) -> list[Step]:
    """The daemon's user makes its own copy, as root must not write where that user may have put a link."""
    as_daemon = ("setpriv", "--reuid=edged", "--regid=edged", "--clear-groups")
    copy = ("cp", "--recursive", "--remove-destination", "-T", str(root / _ROOTS_CACHE), str(root / CACHE))
    return [
        Run(("chmod", "--recursive", "a+rX", str(root / _ROOTS_CACHE))),  # whatever umask `sudo edged` had
        Run((*as_daemon, *copy), "Make room on the disk, and run this command again"),
    ]


def start(root: Path, program: Path) -> list[Step]:
    """Have the running system take them up. Without a site, the daemon's unit is skipped."""
    udev: list[Step] = [
        Run(("udevadm", "control", "--reload")),
        Run(("udevadm", "trigger", "--settle", *_DEVICES)),
    ]
    enabled = [link.name for link in _enabled(root)]
    restart = "restart" if _DAEMON in enabled or not is_packaged(program) else "try-restart"
    others, see_journal = [unit for unit in enabled if unit != _DAEMON], "`journalctl -u 'edged*'` says why"
    return [
        *(udev if (root / "run/udev/control").exists() else []),  # a container has no udev
        Run(("systemctl", "daemon-reload")),
        Run(("systemctl", restart, _DAEMON), "`journalctl -u edged` says why"),
        Run(("systemctl", "try-restart", _DOORS, _SCREENS, _CONSOLE), see_journal),
        *([Run(("systemctl", "start", *others), see_journal)] if others else []),
    ]


def uninstall(root: Path) -> list[Step]:
    """The users stay, because they own the data."""
    installed = [unit for unit in _SINGLE_UNITS if (root / UNITS / unit).exists()]
    return [
        Run(("systemctl", "stop", _DOORS, _SCREENS, *installed)),
        *take_down(root),
        Run(("systemctl", "daemon-reload")),
    ]


def take_down(root: Path) -> list[Step]:
    return [Remove(path) for path in _enabled(root) + _written(root)]


def is_ours(launcher: Path) -> bool:
    return launcher.is_file() and MARK.encode() in launcher.read_bytes()


def _enabled(root: Path) -> list[Path]:
    links = sorted((root / UNITS).glob("*.wants/*"))
    return [
        link
        for link in links
        if link.is_symlink() and any(map(link.match, (_DOORS, _SCREENS, *_SINGLE_UNITS)))
    ]


def _written(root: Path) -> list[Path]:
    """What is there of an install from a wheel. A link is someone's own, such as a masked unit."""
    paths = [root / "etc" / target for target in _FILES.values()]
    written = [path for path in paths if path.is_file() and not path.is_symlink()]
    return written + [root / LAUNCHER] * is_ours(root / LAUNCHER)


def _files(launcher: Path, program: Path, folder: Path) -> list[Step]:
    return [
        Write(launcher, _launcher(program).encode(), 0o755),
        *(Write(folder / target, (sources() / source).read_bytes()) for source, target in _FILES.items()),
    ]


def _launcher(program: Path) -> str:
    return (
        f"#!/bin/sh\n{MARK} The units and `sudo edged` start here, and so share their models.\n"
        'export EDGED_MODELS="${EDGED_MODELS:-/usr/local/share/edged/models}"\n'
        f'[ -w /{_ROOTS_CACHE} ] && export NUMBA_CACHE_DIR="${{NUMBA_CACHE_DIR:-/{_ROOTS_CACHE}}}"\n'
        f'exec {shlex.quote(str(program))} "$@"\n'
    )
