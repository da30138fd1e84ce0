"""What keeps the site's secrets: the TPM, the units' users, and a keypad that reaches no login prompt."""

from tools.box import manual
from tools.box.checks.first_day import PASSPHRASE_FILE
from tools.box.checks.readers import added
from tools.box.disk import STRANGER
from tools.box.door import PERSON, Door
from tools.box.harness import expect, until
from tools.box.keypad import Keypad, card_of

_BRING_PROMPT_BACK = manual.block("start/install.md", "systemctl unmask")


def sealed(door: Door) -> None:
    """The site key and the backups' passphrase are sealed to the TPM, and a backup restores."""
    box = door.box
    clear = f"sudo grep -rlF -e {PERSON} -f {PASSPHRASE_FILE} /etc /var/lib/edged /var/backups/edged"
    expect(not box.holds(clear), "a name or the passphrase is on the disk in the clear")
    expect(not box.holds("sudo -u edged edged person list"), "the site opens without the TPM")
    expect(not box.holds("sudo -u edged-door ls /var/lib/edged"), "the door's user can read the site")
    expect(not box.sh("sudo find /var/lib/edged ! -user edged"), "root owns a file in the site")
    restored = box.sh(
        "sudo systemctl start edged-backup\n"
        "backup=$(sudo find /var/backups/edged -name '*.backup' | sort | tail -1)\n"
        f"sudo edged restore $backup --passphrase-file {PASSPHRASE_FILE} --site restored\n"
        "sudo edged person list --site restored; sudo rm -r restored"
    )
    expect(PERSON in restored.splitlines()[-1], "the backup lacks the person")


def login_prompt(door: Door) -> None:
    """A keypad's digits reach the screen's login prompt until `edged setup` turns that off. It can return."""
    box, keypad = door.box, Keypad(door.box)
    on_screen = f"sudo grep -a 'login: {card_of(STRANGER)}' /dev/vcs1"
    with keypad.plugged():
        keypad.show_card(STRANGER)
        until(lambda: box.holds(on_screen), "the digits to show, as on any box")
        with added(door, "card", f"--port {keypad.port()}"):
            box.sh("sudo edged setup --yes; sudo systemctl stop edged")
            box.sh(r"printf '\033c' | sudo tee /dev/tty1")
            keypad.press("ctrl", "alt", "delete")
            keypad.press("ctrl", "alt", "f2")
            keypad.show_card(STRANGER)
            box.sh("sleep 3")  # for a prompt to start, or the box to go down
            expect(not box.holds("sudo grep -a login: /dev/vcs[0-9]*"), "a screen has a login prompt")
            box.sh("sudo systemctl start edged")
    box.sh(_BRING_PROMPT_BACK)
    until(lambda: box.holds("sudo grep -a login: /dev/vcs1"), "the prompt to come back")
