"""A container's door, whose scanner is simulated."""

from collections.abc import Iterable

import PIL.Image

from edged_drivers.simulated import fingers
from tools.box.containers import Container
from tools.box.disk import REGULAR, STRANGER, TAKES
from tools.box.door import PERSON, SCANNER
from tools.box.harness import expect, until

SIMULATED_DOOR = "--simulated --require finger"


def enrol(box: Container) -> None:
    _bring_touches(box, REGULAR, range(4))
    box.sh(f"sudo edged enrol {PERSON} finger --from touch-[0-3].png")


def expect_verdicts(box: Container) -> None:
    expect(is_granted(box, REGULAR), f"{box.name} denies the regular")
    expect(not is_granted(box, STRANGER), f"{box.name} grants a stranger")


def is_granted(box: Container, subject: int) -> bool:
    _bring_touches(box, subject, [TAKES - 1])
    box.sh("sudo edged status --wait 600")
    decisions = "sudo edged audit export --kind decision --json | wc -l"
    earlier = box.sh(decisions)
    box.sh(f"sudo edged simulate present {SCANNER} touch-{TAKES - 1}.png")
    until(lambda: box.sh(decisions) != earlier, f"a decision at {box.name}")
    allowed: bool = box.json("explain")["allowed"]
    return allowed


def _bring_touches(box: Container, subject: int, takes: Iterable[int]) -> None:
    for take in takes:
        PIL.Image.fromarray(fingers.impression(subject, take)).save(box.home / f"touch-{take}.png")
