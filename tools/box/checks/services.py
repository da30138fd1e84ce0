"""The units and the package's own environment."""

from tools.box import manual
from tools.box.door import PERSON, Door
from tools.box.harness import expect, until

_REPORT = manual.block("start/hardware.md", "hardware-report").strip()
_FETCH = """\
import sys, urllib.request
token, *paths = sys.argv[1:]
headers = {"Authorization": f"Bearer {token}"}
for path in paths:
    request = urllib.request.Request(f"http://127.0.0.1:7421{path}", None, headers)
    print(urllib.request.urlopen(request).read().decode())
"""


def console(door: Door) -> None:
    """The console serves pages and the API from its sandbox."""
    box = door.box
    fetch = f"python3.11 -c '{_FETCH}' {box.json('token add check --role admin')['token']}"
    until(lambda: box.holds(f"{fetch} /login >/dev/null"), "the console")
    expect(PERSON in box.sh(f"{fetch} /api/v1/people"), "it lists nobody")
    box.sh(f"{fetch} /metrics /api/v1/status /diagnostics >/dev/null")


def journal(door: Door) -> None:
    """The journal has no name, and a mistake in edged.toml fails a reload but keeps the door working."""
    box = door.box
    box.sh("sudo sed -i '1i false_acept = 1' /var/lib/edged/edged.toml")
    expect(not box.holds("sudo systemctl reload edged"), "the reload passed")
    until(lambda: box.holds("sudo journalctl --unit edged --grep false_acept"), "the mistake's name")
    door.expect_entry()
    box.sh("sudo sed -i 1d /var/lib/edged/edged.toml; sudo systemctl reload edged")
    expect(not box.holds(f"sudo journalctl --unit 'edged*' -o json | grep {PERSON}"), "it has a name")


def hardware_report(door: Door) -> None:
    """`edged hardware-report` takes the scanner from the daemon, tests it, and gives it back."""
    said = door.attend(f"{_REPORT} --idle 1 --yes", "scanner", r"Touch \d of|Press the block")
    expect("corners = " in said, "the block was not measured")
    listing = door.box.sh("sudo python3.11 -m zipfile --list report.zip; sudo rm report.zip")
    expect("traffic.jsonl" in listing and "frame-" not in listing, f"the report holds {listing}")
    door.await_ready()


def libraries(door: Door) -> None:
    """Every module loads with what the package holds."""
    door.box.sh("/usr/lib/edged/bin/python -I /media/tools/box/guest/libraries.py")
