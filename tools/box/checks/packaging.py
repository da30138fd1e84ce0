"""Upgrading and removing the package, by docs/guide/upgrading.md."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.box import manual
from tools.box.checks import first_day
from tools.box.door import CLIENT, NAME, PERSON, RELAY_LINE, Door
from tools.box.harness import CHECKOUT, expect, run, until

_SUBSCRIBE = manual.block("guide/upgrading.md", "signed-by")
UPGRADE_EACH = manual.block("guide/upgrading.md", "for box in")
# As the release's own manual has it.
_RELEASES_SETUP = f"""
sudo edged init
sudo systemctl start edged
sudo edged door pair {NAME} --out /etc/edged/doors/{NAME}.json
printf '[relay]\\nline = {RELAY_LINE}\\nlock = "fail-secure"\\n' | sudo tee /etc/edged/doors/{NAME}.toml
sudo systemctl enable --now {CLIENT}
sudo install -m 600 {first_day.PASSPHRASE_FILE} /etc/edged/backup-passphrase
sudo systemctl enable --now edged-backup.timer
"""


def removal(door: Door) -> None:
    """Removing stops everything. Installing again obeys policy-rc.d, and then brings it all back."""
    box, running = door.box, "systemctl list-units --state=active --plain --no-legend 'edged*'"
    box.sh("sudo apt-get remove -y edged")
    expect(not box.sh(running), "a unit is left")
    expect(not box.holds("ls /usr/lib/edged"), "files are left")
    box.sh(r"printf '#!/bin/sh\nexit 101\n' | sudo install /dev/stdin /usr/sbin/policy-rc.d")
    box.sh("sudo apt-get install -y /media/package/edged_*.deb")
    expect(not box.sh(running), "a unit was started against the policy")
    box.sh("sudo rm /usr/sbin/policy-rc.d; sudo edged service install")
    door.await_ready()
    door.expect_entry()
    box.await_unit("edged-console")
    box.sh("sudo apt-get purge -y edged; sudo test -s /var/lib/edged/store.db")
    expect(not box.holds("ls /etc/systemd/system/*.wants/edged*"), "a purge leaves a unit enabled")


def release(door: Door) -> None:
    """The last release is installed, with a sealed key, and opens its door."""
    first_day.install(door, "release")
    door.connect_scanner()
    door.box.sh(_RELEASES_SETUP)
    door.attend(f"sudo edged enrol {PERSON} finger --yes", "scanner")
    door.await_ready()
    door.expect_entry()


def upgrade(door: Door) -> None:
    """apt upgrades it from a signed repository. The same finger opens the door meanwhile and afterwards."""
    box = door.box
    first_day.bring_kernels(box)
    sign(box.medium / "package")
    box.sh(
        "sudo systemd-run python3.11 -m http.server --bind 127.0.0.1 --directory /media/package/repository"
    )
    box.sh(f"cd /media/package/repository; {subscribe('127.0.0.1:8000')}")
    before = {unit: box.unit(unit, "MainPID") for unit in ("edged", CLIENT)}
    ssh = 'ssh() { sh -c "$2" 2>&1 || { touch failed; false; }; }; echo this-box > boxes'
    box.sh("sudo touch /run/compiler-held")
    with ThreadPoolExecutor() as pool:
        upgrading = pool.submit(box.sh, f"{ssh}\n{UPGRADE_EACH}test ! -e failed")
        try:
            until(lambda: upgrading.done() or box.holds("ls /run/compiler-started"), "the compiler")
            door.expect_entry()
            expect(box.unit("edged", "MainPID") == before["edged"], "the old daemon was stopped first")
        finally:
            box.sh("sudo rm /run/compiler-held")
        said = upgrading.result()
    for unit, process in before.items():
        expect(box.unit(unit, "MainPID") not in ("0", process), f"{unit} was not restarted")
    door.await_ready()
    door.expect_entry()
    door.expect_denial()
    expect("--safeguards" in said, "it does not offer to seal the backups' passphrase")
    box.sh(
        "sudo edged service install --safeguards; sudo systemctl start edged-backup; sudo edged audit verify"
    )
    expect(not box.holds("ls /etc/edged/backup-passphrase"), "the passphrase is still in the clear")


def subscribe(server: str) -> str:
    """The commands after which apt knows this server alone."""
    return f"sudo rm /etc/apt/sources.list\n{_SUBSCRIBE.replace('packages.example.org/edged', server)}"


def sign(packages: Path) -> None:
    with tempfile.TemporaryDirectory() as keys:
        with_keys = ("env", f"GNUPGHOME={keys}")
        run(*with_keys, "gpg", "--batch", "--passphrase=", "--quick-generate-key", "throw-away", "ed25519")
        run(*with_keys, CHECKOUT / "deb/repository", packages, "throw-away")
        run(*with_keys, "gpgconf", "--kill", "gpg-agent")
