"""The `sh` blocks of start/ and guide/, typed into a shell as a reader would type them."""

import contextlib
import json
import re
from pathlib import Path

import pytest

from tests.docs.pages import CHECKOUT, DOCS, Terminal, block, blocks, commands, prose, shell_blocks
from tests.rig import cli, picture, until

# Most blocks of these pages need root, systemd or a package. `make test-box` follows those.
ON_THE_VIRTUAL_BOX = [
    "start/hardware.md",
    "start/install.md",
    "guide/backups.md",
    "guide/hub.md",
    "guide/install-pip.md",
    "guide/upgrading.md",
]
# Each of these has a test of its own, in that file.
WITH_OWN_TEST = {
    "start/demo.md": __file__,
    "guide/history.md": __file__,
    "guide/people.md": __file__,
    "guide/screen.md": __file__,
    "guide/sign-in.md": __file__,
    "guide/staff-lists.md": __file__,
    "guide/troubleshooting.md": __file__,
    "guide/fleet.md": "tests/fleet/test_manual.py",
    "guide/integrations.md": "tests/door/test_recipes.py",
    "guide/wiring.md": "tests/door/test_recipes.py",
}
# No daemon runs for these, so nothing is sent to the addresses or devices that they name.
ON_A_STOPPED_SITE = [
    "guide/alerts.md",
    "guide/card-readers.md",
    "guide/doors.md",
    "guide/evacuation.md",
    "guide/rules.md",
    "guide/scanners.md",
    "guide/visitors.md",
    "guide/withdrawals.md",
]


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGED_SITE", str(tmp_path / "site"))
    with contextlib.closing(Terminal(tmp_path)) as opened:
        yield opened


def pages():
    return [str(path.relative_to(DOCS)) for part in ("start", "guide") for path in (DOCS / part).glob("*.md")]


def test_something_runs_every_page_that_has_shell_blocks():
    with_blocks = {page for page in pages() if shell_blocks(page)}
    assert with_blocks == {*ON_THE_VIRTUAL_BOX, *WITH_OWN_TEST, *ON_A_STOPPED_SITE}, (
        f"Run each page's `sh` blocks, and name the page in a table of {Path(__file__).name}."
    )
    for page, test in WITH_OWN_TEST.items():
        assert re.search(rf'\("{page}"', (CHECKOUT / test).read_text()), f"{test} does not read {page}"


@pytest.mark.parametrize("page", ON_THE_VIRTUAL_BOX)
def test_something_runs_every_block_of_a_page_that_needs_root(page):
    runners = [
        *CHECKOUT.glob("tools/box/checks/*.py"),
        Path(__file__),
        CHECKOUT / "tests/fleet/test_manual.py",
    ]
    source = "".join(path.read_text() for path in runners).replace("\\n", "\n")
    followed = {block(page, words) for words in re.findall(rf'block\(\s*"{page}",\s*"([^"]+)"', source)}
    assert followed == set(shell_blocks(page))


def test_every_command_is_in_a_block_that_something_runs():
    for page in pages():
        assert not re.search(r"\n\n {4}\S", prose(DOCS / page)), f"docs/{page} has an indented block"
        assert page in ON_THE_VIRTUAL_BOX or not blocks(page, "console"), f"docs/{page} has a `console` block"


@pytest.mark.parametrize("page", ON_A_STOPPED_SITE)
def test_a_page_runs_on_a_stopped_site(make_rig, terminal, page):
    make_rig("card+pin|qr").run("person", "add", "Ada")
    terminal.follow(page)


def test_the_demo_leads_to_a_first_grant(make_rig, terminal, tmp_path):
    demo, *lines = commands("start/demo.md")
    assert demo == "make demo"  # it installs edged; tests/diagnostics/test_demo.py runs the demo itself
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/activate").touch()
    rig, explained = make_rig(init=False), []
    for line in lines:
        shown = terminal.type(line)
        if "door watch" in line:
            until(lambda: rig.status()["doors"]["front"]["online"])
        elif "simulate type" in line:
            until(lambda: len(rig.audit("--kind", "decision")) > len(explained))
        elif "explain" in line:
            explained.append(shown)
    terminal.type("wait")
    assert "nobody's" in explained[0]
    assert "Ada" in explained[1]
    assert [row["outcome"] for row in rig.audit("--kind", "decision")] == ["deny", "grant"]


def test_setting_up_without_hardware(terminal, tmp_path):
    terminal.type("unset EDGED_SITE")
    terminal.type(block("start/install.md", "--simulated"))
    (site,) = (tmp_path / "trial").rglob("edged.toml")
    assert "person-1" in cli("person", "list", "--site", site.parent).out


def test_an_operator_and_a_provider_are_added(rig, terminal, tmp_path):
    (tmp_path / "secret.txt").write_text("made-up")
    terminal.type("export EDGED_PASSWORD='ten characters+'")
    for line in commands("guide/sign-in.md"):
        terminal.type(line.removeprefix("sudo "))
    assert "front-desk" in terminal.type("edged sso show")


def test_a_backup_is_made_and_restored(rig, terminal):
    rig.run("person", "add", "Ada")
    terminal.type("export EDGED_PASSPHRASE='a made-up passphrase'")
    terminal.type(block("guide/backups.md", "edged backup site.backup").removeprefix("sudo "))
    terminal.type("export EDGED_SITE=restored")
    terminal.type(block("guide/backups.md", "sudo edged restore site.backup").removeprefix("sudo "))
    assert "Ada" in terminal.type("edged person list")


def test_a_person_from_enrolment_to_removal(make_rig, terminal):
    rig = make_rig("finger|card+pin").start()
    for line in commands("guide/people.md"):
        if not line.startswith("edged enrol"):
            terminal.type(line)
            continue
        terminal.type(f"{line} &")
        until(lambda: rig.status()["readers"]["finger0"]["enrolling"])
        rig.run("simulate", "present", "finger0", *(picture("finger", 1, take) for take in range(5)))
        terminal.type("wait $!")
    assert "Enrolled Ada" in terminal.shown
    assert rig.run("person", "list", "--json").lines == []


def test_a_staff_list_is_imported(rig, terminal, tmp_path):
    (tmp_path / "staff.csv").write_text(blocks("guide/staff-lists.md", "csv")[0])
    terminal.follow("guide/staff-lists.md")
    assert sorted(one["name"] for one in rig.run("person", "list", "--json").lines) == ["Ada", "Ben"]


def test_the_history_is_explained_reported_and_followed(make_rig, terminal, tmp_path):
    rig = make_rig("card")
    rig.run("person", "add", "Ada", "--card", 7)
    assert rig.start().type("card0", 7).opens
    *lines, following = commands("guide/history.md")
    for line in lines:
        terminal.type(line)
    assert "Ada" in (tmp_path / "front.csv").read_text()
    terminal.type(f"{following} &")
    decision = rig.type("card0", 8).decision
    until(lambda: decision.id in terminal.shown)
    assert "cursor" in json.loads(next(row for row in terminal.shown.splitlines() if decision.id in row))


def test_a_screen_is_paired_served_and_revoked(rig, terminal):
    pairing, serving, revoking = commands("guide/screen.md")
    terminal.type(pairing)
    terminal.type(f"{serving} &")
    until(lambda: "http://127.0.0.1:7422/" in terminal.shown)
    terminal.type(revoking)


def test_a_fault_is_looked_for_and_rehearsed(rig, terminal, tmp_path):
    rig.start()
    terminal.follow("guide/troubleshooting.md")
    assert "finger0" in (tmp_path / "doctor.html").read_text()
