"""Follow docs/install.md word for word under a real systemd, and check what it promises. Needs root.

The last commit is checked, not the work tree. The first box follows the guide and makes a kit. The second
never has a network or a compiler: it installs from the kit, and takes over from the first one's backup.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import PIL.Image
from container import HOME, Box, CheckFailedError, bootstrap, expect, run, until

from edged_drivers.simulated import fingers

CHECKOUT = Path(__file__).resolve().parents[1]
CLONE = f"{HOME}/edged"
REGULAR, STRANGER = 1, 2
DOOR = "edged-door@front"
CHIP = "/run/gpiochip0"
STAND_IN = f"""\
[Service]
Environment=PYTHONPATH=/opt/gpio_stand_in
BindPaths={CHIP}:/dev/gpiochip0
"""
# What the daemon asks of the kernel only when it has hardware or NTP, tried inside its own sandbox.
PROBE = """\
import ctypes, os, socket, usb.backend.libusb1
assert ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)) >= 0
socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 15).bind((0, 2))
assert usb.backend.libusb1.get_backend()
assert os.listdir("/sys/class")
"""


class Guide:
    """The `sh` blocks of the page, by heading. Each is taken once, so that none can be passed over."""

    def __init__(self, page: Path) -> None:
        self.blocks: dict[str, list[str]] = {}
        heading = ""
        for title, block in re.findall(r"(?ms)^#+ ([^\n]+)$|^```sh\n(.*?)^```$", page.read_text()):
            heading = title or heading
            if block:
                self.blocks.setdefault(heading, []).append(block)
        self.unused = {block for blocks in self.blocks.values() for block in blocks}

    def follow(self, box: Box, heading: str, number: int = 0, folder: str = HOME) -> str:
        block = self.blocks[heading][number]
        self.unused.discard(block)
        return box.sh(block, folder)


@contextmanager
def check(name: str) -> Iterator[None]:
    start_s = time.monotonic()
    try:
        yield
    except CheckFailedError:
        print(f"FAIL {name}", flush=True)
        raise
    print(f"ok   {name} ({time.monotonic() - start_s:.0f} s)", flush=True)


def prepare(log: TextIO, work: Path, bare: Path, name: str) -> Box:
    """A bare box with the stand-ins for hardware: pictures of fingers, and a folder for a GPIO chip."""
    box = Box(log, work / name)
    run(log, "cp", "-a", bare, box.tree)
    pictures = work / "fingers"
    pictures.mkdir(exist_ok=True)
    for subject, takes in ((REGULAR, 10), (STRANGER, 1)):
        for take in range(takes):
            PIL.Image.fromarray(fingers.impression(subject, take)).save(pictures / f"{subject}-{take}.png")
    box.give(pictures, "fingers")
    shutil.copytree(work / "origin/tests/door/gpio_stand_in", box.path("/opt/gpio_stand_in"))
    box.path("/etc/tmpfiles.d/chip.conf").write_text(f"d {CHIP} 0777\n")
    changes = box.path(f"/etc/systemd/system/{DOOR}.service.d")
    changes.mkdir()
    (changes / "chip.conf").write_text(STAND_IN)
    return box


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


def first_day(box: Box, guide: Guide) -> None:
    with check("the program installs, and installs again"):
        guide.follow(box, "2. The program", folder=CLONE)
        box.sh("sudo edged service install")
    with check("the service becomes ready"):
        guide.follow(box, "3. The site")
        expect(box.unit("edged", "ActiveState") == "active", "it is not active")
        until(lambda: "readers ready" in box.unit("edged", "StatusText"), "its status line")
        expect(box.sh("sudo find /var/cache/edged -name '*.nbc'"), "nothing is in its cache")
    with check("the door's client starts, and a person enrols at the reader"):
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
    with check("a stranger's finger does not open the door, and the enrolled one does"):
        await_door(box)
        touch(box, STRANGER)
        until(lambda: box.sh("sudo journalctl -q EDGED_OUTCOME=deny"), "a denial")
        expect("1" not in levels(box), "the relay moved")
        expect_entry(box)
    with check("the journal has a decision's fields, and no name"):
        guide.follow(box, "Reloading and the journal")
        entry = json.loads(box.sh("sudo journalctl -n 1 -o json EDGED_OUTCOME=grant"))
        fields = {f"EDGED_{name}" for name in ("DOOR", "READER", "REASON", "DECISION", "PERSON")}
        expect(fields <= entry.keys(), f"it lacks {fields - entry.keys()}")
        expect("person-1" not in box.sh("sudo journalctl -u 'edged*' -o json"), "it has a name")


def sandbox(box: Box, guide: Guide) -> None:
    with check("the daemon's sandbox reaches the face detector, libusb, netlink and the clock's state"):
        guide.follow(box, "Faces")
        box.path("/opt/probe.py").write_text(PROBE)
        box.sh(
            "sudo mkdir -p /run/systemd/system/edged.service.d\n"
            "printf '[Service]\\nExecStartPre=/opt/edged/bin/python /opt/probe.py\\n"
            "ExecStartPre=/usr/local/bin/edged models fetch\\n'"
            " | sudo tee /run/systemd/system/edged.service.d/probe.conf\n"
            "sudo systemctl daemon-reload; sudo systemctl restart edged\n"
            "sudo rm -r /run/systemd/system/edged.service.d; sudo systemctl daemon-reload"
        )
    with check("the site is all the daemon's, and closed to the door's user"):
        expect(not box.sh("sudo find /var/lib/edged ! -user edged"), "root owns a file in it")
        expect(not box.holds("sudo -u edged-door ls /var/lib/edged"), "the door's user can read it")


def faults(box: Box) -> None:
    with check("a wrong configuration fails the reload, and the old one stays"):
        daemon = box.unit("edged", "MainPID")
        box.sh("sudo sed -i '1i false_acept = 1' /var/lib/edged/edged.toml")
        expect(not box.holds("sudo systemctl reload edged"), "the reload passed")
        until(lambda: "false_acept" in box.sh("sudo journalctl -u edged"), "the mistake's name")
        box.sh("sudo sed -i 1d /var/lib/edged/edged.toml")
        expect_entry(box)
        expect(box.unit("edged", "MainPID") == daemon, "the daemon was restarted")
    with check("the watchdog restarts a frozen daemon"):
        freeze(box, "edged")
        expect_entry(box)
    with check("the watchdog restarts a door's client that froze while unlocked, and the door locks"):
        box.sh("sudo edged door open front --for 60")
        until(lambda: levels(box)[-1] == "1", "the relay", 20)
        freeze(box, DOOR)
        expect(levels(box)[-1] == "0", "the door is unlocked")
        expect_entry(box)


def freeze(box: Box, unit: str) -> None:
    frozen = box.unit(unit, "MainPID")
    box.sh(f"sudo bash -c 'kill -STOP {frozen}'")
    until(lambda: box.unit(unit, "MainPID") not in ("0", frozen), "a new process")
    expect("Watchdog timeout" in box.sh(f"sudo journalctl -u {unit}"), "it was not the watchdog")
    until(lambda: box.unit(unit, "ActiveState") == "active", "readiness")


def upkeep(box: Box, guide: Guide, origin: Path) -> None:
    with check("the backup's service runs, and its timer waits"):
        expect(".backup" in guide.follow(box, "Scheduled backups"), "there is no backup")
        expect(box.unit("edged-backup.timer", "SubState") == "waiting", "the timer does not wait")
    with check("the site key moves to other media, and the daemon waits for it"):
        box.sh("sudo mkdir -m 700 /mnt/key")
        guide.follow(box, "The key on other media")
        expect(not box.holds("sudo test -e /var/lib/edged/keys/site.key"), "the key is still in the site")
        box.sh("sudo mv /mnt/key /mnt/away")
        expect(not box.holds("sudo systemctl restart edged"), "the daemon starts without the key")
        box.sh("sudo mv /mnt/away /mnt/key")
        expect_entry(box)
    with check("the units get the key as a credential"):
        guide.follow(box, "As a credential")
        expect(not box.holds("sudo -u edged test -r /mnt/key/site.key"), "they can read its file")
        expect_entry(box)
    with check("an upgrade keeps the people"):
        project = origin / "pyproject.toml"
        project.write_text(re.sub(r'(?m)^version = ".*"', 'version = "999"', project.read_text(), count=1))
        identity = ("-c", "user.name=check", "-c", "user.email=check@localhost")
        run(box.log, "git", "-C", origin, *identity, "commit", "--all", "--message", "A later version")
        box.give(origin, "origin")
        door = box.unit(DOOR, "MainPID")
        guide.follow(box, "Upgrading", folder=CLONE)
        expect("Version: 999" in box.sh("/opt/edged/bin/pip show edged"), "the old version is there")
        expect(box.unit(DOOR, "MainPID") != door, "the door's client is still the old one")
        expect_entry(box)
    with check("it all comes back after a reboot"):
        box.power_off()
        box.boot()
        expect_entry(box)
        expect(box.unit("edged-backup.timer", "ActiveState") == "active", "the timer is off")
        expect(not box.sh("systemctl list-units --failed --plain --no-legend 'edged*'"), "a unit failed")
    with check("uninstalling stops it all and keeps the data, and installing again brings it back"):
        guide.follow(box, "Uninstalling")
        box.sh("sudo /opt/edged/bin/edged service uninstall")
        expect(not box.sh("systemctl list-units --plain --no-legend 'edged*'"), "a unit is left")
        box.sh(f"sudo /opt/edged/bin/edged service install; sudo systemctl enable --now {DOOR}")
        expect_entry(box)


def replacement(box: Box, guide: Guide, first: Box) -> None:
    with check("a bare box with no network installs from the kit"):
        box.give(first.path(f"{CLONE}/kit"), "kit")
        guide.follow(box, "On the box")
    with check("it takes over from a backup"):
        box.give(max(first.path("/var/backups/edged").glob("*.backup")), "site.backup")
        box.give(first.path("/etc/edged/backup-passphrase"), "passphrase")
        guide.follow(box, "Replacing a box")
        rehearsal = f"/etc/systemd/system/{DOOR}.service.d/rehearsal.conf"
        shutil.copy(first.path(rehearsal), box.path(rehearsal))
        box.sh("sudo systemctl daemon-reload")
        guide.follow(box, "4. The door")
        expect_entry(box)


def follow_guide(log: TextIO, work: Path, bare: Path, models: Path) -> None:
    origin = work / "origin"
    run(log, "git", "clone", CHECKOUT, origin)
    guide, box = Guide(origin / "docs/install.md"), prepare(log, work, bare, "first")
    with check("the system packages install"):
        guide.follow(box, "1. System packages")
        box.give(origin, "origin")
        box.give(models, "models")
        box.sh("git clone origin edged")
    with check("the kit is made, with a folder in the place of the package index"):
        wanted = (f"{origin}[systemd,relay]", "hatchling", "setuptools", "wheel")
        run(log, sys.executable, "-m", "pip", "download", "--dest", box.path("/opt/index"), *wanted)
        box.path("/etc/pip.conf").write_text("[global]\nno-index = true\nfind-links = /opt/index\n")
        guide.follow(box, "No network", 0, CLONE)
        guide.follow(box, "No network", 1, CLONE)
    with box.booted():
        first_day(box, guide)
        sandbox(box, guide)
        faults(box)
        upkeep(box, guide, origin)
    second = prepare(log, work, bare, "second")
    with second.booted():
        replacement(second, guide, box)
    with check("every block of the guide was run"):
        expect(not guide.unused, f"not these: {guide.unused}")


def host_mirror(log: TextIO) -> str:
    mirrors = run(log, "apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    expect(mirrors, "apt knows no Debian mirror. Run `apt-get update`, or give --mirror.")
    return mirrors[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--models", type=Path, required=True, help="a folder that holds every pretrained model"
    )
    parser.add_argument("--mirror", help="a Debian mirror; by default, the one that this host's apt uses")
    parser.add_argument("--bare", type=Path, help="where to keep the bare tree between runs")
    options = parser.parse_args()
    work = Path(tempfile.mkdtemp(prefix="edged-nspawn-"))
    bare = options.bare or work / "bare"
    print(f"The log is {work / 'log'}.", flush=True)
    with (work / "log").open("a") as log:
        try:
            if not bare.exists():
                with check("a bare Debian 12 tree is built"):
                    bootstrap(log, bare, options.mirror or host_mirror(log))
            follow_guide(log, work, bare, options.models)
        except (CheckFailedError, OSError, subprocess.TimeoutExpired) as error:
            sys.exit(f"error: {error}\nThe trees and the log are kept in {work}.")
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
