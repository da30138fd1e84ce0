"""The site key's other homes, and its loss, by docs/guide/backups.md."""

import shutil

from tools.box import manual
from tools.box.checks.first_day import PASSPHRASE_FILE
from tools.box.door import CLIENT, PERSON, Door
from tools.box.harness import expect, until

_BACK_UP_NOW = manual.block("guide/backups.md", "service passphrase")
_RECOVER = manual.block("guide/backups.md", "edged.lost")
_MOVE_KEY = manual.block("guide/backups.md", "/mnt/key")
_WITH_PASSPHRASE = f'sudo() {{ command sudo EDGED_PASSPHRASE="$(cat {PASSPHRASE_FILE})" "$@"; }}'
_NEWEST_BACKUP = "$(sudo find /var/backups/edged -name '*.backup' | sort | tail -1)"
_OUTPUTS = "/etc/edged/doors/front.toml"
_MEDIUM = """
cp /media/key.ext4 .
echo "$PWD/key.ext4 /mnt/key ext4 loop,nofail" | sudo tee -a /etc/fstab
sudo mkdir /mnt/key; sudo systemctl daemon-reload; sudo mount /mnt/key
"""


def cleared_tpm(door: Door) -> None:
    """The TPM is cleared and a door's client is lost with its outputs file. A backup brings all back."""
    box = door.box
    box.sh(f"echo '# by hand' | sudo tee -a {_OUTPUTS}; sudo systemctl restart {CLIENT}")
    until(lambda: box.holds("sudo grep 'by hand' /var/lib/edged/doors/front.toml"), "the site's copy")
    shown = box.sh(_BACK_UP_NOW)
    expect(box.sh(f"cat {PASSPHRASE_FILE}") in shown, "it shows another passphrase")
    box.sh(f"sudo cp {_NEWEST_BACKUP} site.backup")
    box.sh(f"sudo systemctl disable --now {CLIENT}; sudo rm {_OUTPUTS}")
    box.shut_down()
    shutil.rmtree(box.folder / "tpm")
    box.boot()
    door.connect_scanner()
    expect(not box.holds("sudo edged person list"), "the site opens with another TPM")
    box.sh(f"{_WITH_PASSPHRASE}\n{_RECOVER.strip()} --passphrase-file {PASSPHRASE_FILE}")
    door.await_ready()
    door.expect_entry()
    box.sh(f"sudo grep 'by hand' {_OUTPUTS}; sudo systemctl start edged-backup")
    expect(not box.holds("sudo -u edged edged person list"), "the new key is not sealed")
    box.sh("sudo rm -r /var/lib/edged.lost site.backup")


def key_on_other_media(door: Door) -> None:
    """The site key moves to another medium. Without that, the site stays shut, and with it the door opens."""
    box = door.box
    box.sh(f"sudo edged service install --no-seal\n{_MEDIUM}")
    box.sh(_MOVE_KEY)
    door.await_ready()
    door.expect_entry()
    box.sh("sudo systemctl start edged-backup")
    box.sh("sudo systemctl stop edged edged-console; sudo umount /mnt/key")
    expect(not box.holds(f"sudo edged person show {PERSON}"), "the site opens without the medium")
    box.sh("sudo systemctl start --no-block edged; sleep 20; sudo mount /mnt/key")
    door.await_ready()
    door.expect_entry()
    box.sh("sudo systemctl start edged-console")
