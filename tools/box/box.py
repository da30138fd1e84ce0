"""A virtual box, which keeps its disk when it is switched off."""

from pathlib import Path

from tools.box.computer import Computer
from tools.box.machine import Machine


class Box(Computer):
    def __init__(self, folder: Path, system: Path, medium: Path, architecture: str) -> None:
        self.folder, self.medium = folder, medium
        self._system, self._architecture = system, architecture
        self.boot()

    def boot(self) -> None:
        self.machine = Machine(self.folder, self._system, self.medium, self._architecture)

    def shut_down(self) -> None:
        self.sh("sudo systemd-run --on-active=1 --timer-property=AccuracySec=1ms systemctl poweroff")
        self.machine.await_halt()
        self.machine.cut_power()

    def _type(self, script: str) -> tuple[int, str, str]:
        status, output, errors = self.machine.shell.ask(script)
        return status, output, errors
