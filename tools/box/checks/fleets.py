"""Several boxes on one network, by docs/start/install.md and docs/guide/hub.md."""

import re

from tools.box import manual
from tools.box.checks import packaging
from tools.box.containers import Container, Containers
from tools.box.disk import REGULAR
from tools.box.door import PERSON
from tools.box.harness import expect, until
from tools.box.simulated import SIMULATED_DOOR, enrol, expect_verdicts, is_granted

_EIGHT_COMMANDS = manual.block("start/install.md", "--invite")
_INSTALL = manual.block("start/install.md", "apt-get install")
_INSTALL_HUB = manual.block("guide/hub.md", "apt-get install")
_BACK_UP = manual.block("guide/hub.md", "pg_dumpall")
_RESTORE = manual.block("guide/hub.md", "psql")
_HUB = "hub.example"


def three_boxes(containers: Containers) -> None:
    """Eight commands make a fleet. A finger, the loop for upgrades and a suspension reach every box."""
    boxes = {name: containers.at_the_site(name) for name in "abc"}
    first, *invited = boxes.values()
    first.bring(containers.package)
    for name, command in re.findall(r"(?m)^(\w)\$ (.*)", _EIGHT_COMMANDS):
        boxes[name].sh(f"{command} {SIMULATED_DOOR}" if "edged setup" in command else command)
    enrol(first)
    for box in boxes.values():
        expect_verdicts(box)

    first.sh("mkdir packages; cp edged_*.deb packages")
    packaging.sign(first.home / "packages")
    first.sh("sudo systemd-run python3.11 -m http.server --directory $PWD/packages/repository")
    for box in invited:
        box.bring(first.home / "packages/repository/edged.gpg")
        box.sh(packaging.subscribe(f"{first.name}:8000"))
    said = first.sh(f"printf 'b\\nc\\n' > boxes\n{packaging.UPGRADE_EACH}")
    expect(said.count("Ready.") == len(invited), "the upgrade stopped before the last box")

    first.sh(f"sudo edged person suspend {PERSON}")
    for box in invited:
        expect(not is_granted(box, REGULAR), f"{box.name} grants someone who is suspended")


def hub(containers: Containers) -> None:
    """A hub of its own is lost, and an older backup is restored on a new server. A suspension stands."""
    old_hub = _with_the_package(containers, _HUB)
    fleet_init = re.findall(r"sudo edged fleet init .*", old_hub.sh(_INSTALL_HUB))[0]
    first, second = (_with_the_package(containers, name) for name in "ab")
    for box in (first, second):
        box.sh(_INSTALL)
    first.sh(f"sudo edged setup {SIMULATED_DOOR}")
    enrol(first)
    old_hub.sh("scp hub.crt a:")
    first.sh(f"{fleet_init.replace('NAME', 'a')}; sudo edged fleet invite b --out b.json; scp b.json b:")
    second.sh(f"sudo edged setup --invitation b.json {SIMULATED_DOOR}")
    expect_verdicts(second)

    old_hub.sh(_BACK_UP)
    first.sh(f"sudo edged person suspend {PERSON}; sudo edged person add person-2")
    old_hub.sh("sudo systemctl stop postgresql")
    new_hub = _with_the_package(containers, _HUB)
    new_hub.bring(*(old_hub.home / name for name in ("hub.sql", "hub.crt", "hub.key")))
    new_hub.sh(f"{_INSTALL_HUB.splitlines()[0]}\n{_RESTORE}")
    until(lambda: "hub_diverged" in first.sh("sudo edged alarm list --json"), "the alarm")
    first.sh("sudo edged fleet repair")
    expect(not is_granted(second, REGULAR), "the suspension is lost")
    first.sh(f"sudo edged person resume {PERSON}")
    until(lambda: is_granted(second, REGULAR), "the second box to follow the new hub")


def _with_the_package(containers: Containers, name: str) -> Container:
    container = containers.at_the_site(name)
    container.bring(containers.package)
    return container
