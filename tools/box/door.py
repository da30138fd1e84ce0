"""The virtual box's one door: its scanner, its relay's line and its decisions."""

import itertools
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from tools.box.box import Box
from tools.box.disk import REGULAR, STRANGER, TAKES
from tools.box.harness import expect, until

NAME, CLIENT, SCANNER, PERSON = "front", "edged-door@front", "finger0", "person-1"
RELAY_LINE = 5
_IS_HIGH = "grep -q 'edged.* out hi' /sys/kernel/debug/gpio"
ENROLLING = r"Show the \w+ at|Not taken|taken \(quality|does not agree|did not match"

Showing = Callable[[int], object]
"""Shows a reader what the regular or the stranger has."""


class Door:
    def __init__(self, box: Box) -> None:
        self.box = box

    def connect_scanner(self) -> None:
        """After each boot. The simulated devices need the package's libraries."""
        self.box.sh("sudo systemctl start box-devices")
        self.box.machine.devices.ask("plug", "scanner")

    def present(self, device: str, subject: int, take: int = TAKES - 1) -> None:
        self.box.machine.devices.ask("present", device, f"/media/pictures/{device}-{subject}-{take}.png")

    def touch(self, subject: int) -> None:
        self.present("scanner", subject)

    def attend(self, command: str, device: str, request: str = ENROLLING) -> str:
        """Runs a command. For each line of its output that matches `request`, the regular does as asked."""
        self.box.sh(": > said")
        with ThreadPoolExecutor() as pool:
            running, shown = pool.submit(self.box.sh, f"({command}) 2>&1 | tee -a said"), 0
            while not wait([running], timeout=5).done:
                if len(asked := re.findall(request, self.box.sh("cat said"))) > shown:
                    if "block" in asked[shown]:
                        self.box.machine.devices.ask("present", device, "/media/pictures/block.png")
                    else:
                        self.present(device, REGULAR, shown % (TAKES - 1))
                    shown += 1
            return running.result()

    def states(self, reader: str) -> list[str]:
        """What the running daemon has told the journal of it: ready, starting, or a fault's code."""
        told = self.box.sh(
            "sudo journalctl --boot --quiet --output=cat "
            f"_PID=$(systemctl show --value --property MainPID edged) EDGED_READER={reader}"
        )
        return re.findall(rf"(?m)^reader {reader}: (\w+): ", told)

    def await_ready(self, reader: str = SCANNER) -> None:
        """`edged status` would say it in one go, but takes the box many times as long."""
        until(lambda: self.states(reader)[-1:] == ["ready"], f"{reader} to be ready")
        self.box.await_unit(CLIENT)  # until it has started again, systemd shows the last one's status
        until(lambda: self.box.unit(CLIENT, "StatusText").startswith("connected"), "the door's client")
        self.box.await_unit("edged")

    def unlocked(self) -> bool:
        """Whether the relay's line is high now, as the kernel tells."""
        return self.box.holds(f"sudo {_IS_HIGH}")

    def await_unlocked(self) -> None:
        """Inside the box, since a busy host could sleep through a whole pulse."""
        self.box.sh(f'sudo timeout 60 sh -c "until {_IS_HIGH}; do sleep 0.1; done"')

    def pulses(self) -> int:
        """How often the relay's line has risen since the boot."""
        levels = re.findall(r" set (\d)", self.box.sh("sudo cat /sys/kernel/tracing/trace"))
        return [level for level, _ in itertools.groupby(levels)].count("1")

    def expect_entry(self, reader: str = SCANNER, show: Showing | None = None) -> None:
        before = self.pulses()
        self._expect("grant", reader, lambda: (show or self.touch)(REGULAR))
        until(lambda: self.pulses() > before, "the relay")
        until(lambda: not self.unlocked(), "the lock")
        expect(self.pulses() == before + 1, "the relay pulsed twice")

    def expect_denial(self, reader: str = SCANNER, show: Showing | None = None, who: int = STRANGER) -> None:
        before = self.pulses()
        self._expect("deny", reader, lambda: (show or self.touch)(who))
        expect(self.pulses() == before, "the relay moved")

    def _expect(self, outcome: str, reader: str, act: Callable[[], object]) -> None:
        journal = f"sudo journalctl --boot --quiet --output=cat EDGED_READER={reader} EDGED_DOOR={NAME}"

        def decisions() -> list[str]:
            return self.box.sh(journal).splitlines()

        earlier = len(decisions())
        act()
        until(lambda: len(decisions()) > earlier, f"a decision at {reader}")
        new = decisions()[earlier:]  # a camera may first ask for another try
        granted = any(": grant (" in one for one in new)
        expect(granted == (outcome == "grant"), f"{reader} should {outcome}, and the journal says: {new}")
