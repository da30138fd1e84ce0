"""A computer that is used as a technician uses one: through a shell."""

import json
from abc import ABC, abstractmethod
from typing import Any

from tools.box.harness import expect, log, until


class Computer(ABC):
    name = "box"

    def sh(self, script: str) -> str:
        """As an ordinary user who has sudo. Returns the standard output."""
        status, output, errors = self._run(script)
        expect(status == 0, f"status {status} from {script}\n{output[-2000:]}{errors[-2000:]}")
        return output.strip()

    def holds(self, script: str) -> bool:
        return self._run(script)[0] == 0

    def json(self, command: str) -> Any:
        return json.loads(self.sh(f"sudo edged {command} --json"))

    def unit(self, name: str, key: str) -> str:
        return self.sh(f"systemctl show --value --property {key} {name}")

    def await_unit(self, name: str) -> None:
        until(lambda: self.unit(name, "ActiveState") == "active", f"{name} to be active")

    def _run(self, script: str) -> tuple[int, str, str]:
        log.info("%s$ %s", self.name, script)
        status, output, errors = self._type(script)
        log.info("%s%s[status %d]", output, errors, status)
        return status, output, errors

    @abstractmethod
    def _type(self, script: str) -> tuple[int, str, str]:
        """The status, the standard output and the standard error."""
