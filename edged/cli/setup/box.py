"""The box that is being set up: the machine itself, or a folder that stands for it."""

import os
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from edged.admin.doors import readers
from edged.admin.site import Site, backup
from edged.cli.output import say
from edged.domain.errors import EdgedError, ForbiddenError, UnavailableError
from edged.host import tpm
from edged.host.service import passphrase, plan
from edged.host.service.steps import Remove, Run, Step, Write

DAEMON, CONSOLE = "edged.service", "edged-console.service"
CONSOLE_PORT = 7421
_START_S = 1800.0  # as the daemon's unit allows, since a first start may compile
_CONNECT_S = 180.0


class Box:
    """The machine itself, whose programs systemd runs."""

    def __init__(self, system: tpm.Tpm, site_folder: Path) -> None:
        self.tpm, self.root, self._site_folder = system, system.root, site_folder
        self.doors_folder = self.root / "etc/edged/doors"
        self.backups_folder = self.root / "var/backups/edged"
        self.site = Site(site_folder)
        self.closing_notes: list[str] = []

    def prepare(self) -> None:
        if os.geteuid() != 0:
            raise ForbiddenError(
                "only root can set this box up",
                "Run this with sudo, or try it in a folder with `--simulated --root FOLDER`",
            )
        if not plan.has_systemd(self.root):
            raise UnavailableError(
                "systemd does not run on this box", "Set it up in a folder with `--root FOLDER`"
            )
        if not self.doors_folder.is_dir():
            raise UnavailableError("edged's service is not installed", "Install it", "service install")

    def reopen_site(self) -> None:
        """For after the settings or the membership were changed from outside."""
        self.site = Site(self._site_folder)

    def pairing_file(self, door: str) -> Path:
        return self.doors_folder / f"{door}.json"

    def outputs_file(self, door: str) -> Path:
        return self.doors_folder / f"{door}.toml"

    def start(self, unit: str, *words: str | Path) -> None:
        """Now and at every boot. `words` are the command that the unit runs."""
        Run(("systemctl", "enable", "--now", unit), _see_journal(unit)).do()

    def stop(self, unit: str) -> None:
        Run(("systemctl", "stop", unit)).do()

    def start_daemon(self) -> None:
        self.start(DAEMON, "run")
        self._wait(DAEMON, lambda: bool((status := readers.status(self.site)) and status.ready), _START_S)

    @contextmanager
    def daemon_paused(self) -> Iterator[None]:
        """For work with a device that a running daemon holds."""
        if not self.site.running():
            yield
            return
        try:
            self.stop(DAEMON)
            yield
        finally:
            self.start_daemon()

    def start_door(self, door: str, *, simulated: bool) -> None:
        """Only a door with a simulated reader believes one, and it stops doing so with the next run."""
        unit, options = door_unit(door), ["--allow-simulated"] if simulated else []
        rehearsal = self.root / plan.UNITS / f"{unit}.d/rehearsal.conf"
        if simulated != rehearsal.exists():
            text = b"[Service]\nEnvironment=OPTIONS=--allow-simulated\n"
            self.carry_out([Write(rehearsal, text) if simulated else Remove(rehearsal)])
            self.stop(unit)
        self.start(
            unit, "door", "run", self.pairing_file(door), "--outputs", self.outputs_file(door), *options
        )

    def await_door(self, door: str) -> None:
        def online() -> bool:
            status = readers.status(self.site)
            return status is not None and door in status.doors and status.doors[door].online

        self._wait(door_unit(door), online, _CONNECT_S)

    def start_console(self) -> None:
        def listens() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", CONSOLE_PORT)) == 0

        self.start(CONSOLE)
        self._wait(CONSOLE, listens, _CONNECT_S)

    def start_backups(self) -> None:
        """Makes the first one at once."""
        self.start("edged-backup.timer")
        Run(("systemctl", "start", "edged-backup.service"), _see_journal("edged-backup")).do()

    def is_enabled(self, unit: str) -> bool:
        return any(link.is_symlink() for link in (self.root / plan.UNITS).glob(f"*.wants/{unit}"))

    def carry_out(self, steps: Iterable[Step]) -> None:
        for step in steps:
            step.do()
        Run(("systemctl", "daemon-reload")).do()

    def close(self) -> None:
        for note in self.closing_notes:
            say(note)

    def _wait(self, unit: str, condition: Callable[[], bool], patience_s: float) -> None:
        deadline_s = time.monotonic() + patience_s
        while not condition():
            self._check_running(unit)
            if time.monotonic() > deadline_s:
                raise UnavailableError(f"{unit} is not ready after {patience_s:g} s", self._log_of(unit))
            time.sleep(0.2)

    def _check_running(self, unit: str) -> None:
        """systemd starts it again if it ends."""

    def _log_of(self, unit: str) -> str:
        return _see_journal(unit)


class FolderBox(Box):
    """Nothing outside the folder changes. Its programs are children of this one, and end with it."""

    def __init__(self, root: Path, site_folder: Path | None) -> None:
        system = tpm.Tpm(root)
        super().__init__(system, site_folder or system.site)
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._commands: dict[str, list[str]] = {}

    def prepare(self) -> None:
        self._site_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.doors_folder, self.backups_folder, self._log_file(DAEMON).parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def start(self, unit: str, *words: str | Path) -> None:
        if unit in self._children or (unit == DAEMON and self.site.running()):
            return
        command = [sys.executable, "-m", *self._remember(unit, *words)]
        with self._log_file(unit).open("w") as log:
            self._children[unit] = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )

    def stop(self, unit: str) -> None:
        if child := self._children.pop(unit, None):
            child.terminate()
            child.wait()

    def start_console(self) -> None:
        self._remember(CONSOLE, "console")

    def start_backups(self) -> None:
        backup.make(self.site, self.backups_folder, passphrase.read(self.tpm))

    def carry_out(self, steps: Iterable[Step]) -> None:
        for step in steps:
            step.do()

    def close(self) -> None:
        for unit in reversed(list(self._children)):
            self.stop(unit)
        if self._commands:
            say("In a folder nothing goes on running. Start each of these in a terminal of its own:")
        for command in self._commands.values():
            say(f"  {shlex.join(command)}")
        super().close()

    def _remember(self, unit: str, *words: str | Path) -> list[str]:
        self._commands[unit] = ["edged", *map(str, words), "--site", str(self._site_folder)]
        return self._commands[unit]

    def _check_running(self, unit: str) -> None:
        if unit in self._children and self._children[unit].poll() is not None:
            last = self._log_file(unit).read_text(errors="replace").strip().rpartition("\n")[2]
            raise EdgedError(
                f"{unit} has ended: {last.removeprefix('error: ').rstrip('.')}", self._log_of(unit)
            )

    def _log_file(self, unit: str) -> Path:
        return self.root / "var/log" / f"{unit}.log"

    def _log_of(self, unit: str) -> str:
        return f"See {self._log_file(unit)}"


def door_unit(door: str) -> str:
    return f"edged-door@{door}.service"


def _see_journal(unit: str) -> str:
    return f"`journalctl -u {unit}` says why. Mend that, and run `sudo edged setup` again"
