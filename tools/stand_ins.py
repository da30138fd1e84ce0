"""A container's door: pictures for fingers, and a folder for the GPIO chip."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import PIL.Image
from container import Box, until
from guide import Guide

from edged_drivers.simulated import fingers

REGULAR, STRANGER = 1, 2
DOOR = "edged-door@front"
CHIP = "/run/gpiochip0"
STAND_IN = f"""\
[Service]
Environment=PYTHONPATH=/opt/gpio_stand_in
BindPaths={CHIP}:/dev/gpiochip0
"""


def equip(box: Box, checkout: Path) -> None:
    pictures = box.tree.with_name("fingers")
    pictures.mkdir(exist_ok=True)
    for subject, takes in ((REGULAR, 10), (STRANGER, 1)):
        for take in range(takes):
            PIL.Image.fromarray(fingers.impression(subject, take)).save(pictures / f"{subject}-{take}.png")
    box.give(pictures, "fingers")
    shutil.copytree(checkout / "tests/door/gpio_stand_in", box.path("/opt/gpio_stand_in"))
    box.path("/etc/tmpfiles.d/chip.conf").write_text(f"d {CHIP} 0777\n")
    changes = box.path(f"/etc/systemd/system/{DOOR}.service.d")
    changes.mkdir()
    (changes / "chip.conf").write_text(STAND_IN)


def levels(box: Box) -> list[str]:
    return [row.split()[1] for row in box.sh(f"sudo cat {CHIP}/17").splitlines()]


def touch(box: Box, subject: int, take: int = 0) -> None:
    box.sh(f"sudo edged simulate present finger0 fingers/{subject}-{take}.png")


def await_door(box: Box) -> None:
    def online() -> object:
        return json.loads(box.sh("sudo edged status --wait 900 --json"))["doors"]["front"]["online"]

    until(online, "the door's client")


def expect_entry(box: Box) -> None:
    await_door(box)
    before = levels(box).count("1")
    touch(box, REGULAR, 9)
    until(lambda: levels(box).count("1") == before + 1, "the relay", 20)
    until(lambda: levels(box)[-1] == "0", "the lock", 20)


def enrol(box: Box, guide: Guide) -> None:
    guide.follow(box, "Rehearsing without a scanner")
    guide.follow(box, "4. The door")
    with ThreadPoolExecutor() as pool:
        enrolment = pool.submit(guide.follow, box, "5. The first person")
        enrolling = "sudo edged status --json | grep '\"enrolling\": true'"
        until(lambda: enrolment.done() or box.holds(enrolling), "the enrolment")
        for take in range(9):
            if box.holds(enrolling):
                touch(box, REGULAR, take)
        enrolment.result()
