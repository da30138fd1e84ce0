"""`edged person` and `edged group`, with no daemon."""

import io
import json
import sys

import pytest

from edged.cli import prompts
from edged.domain.errors import EdgedError


def shown(rig, name):
    return rig.run("person", "show", name, "--json").lines[0]


def listed(rig, *search):
    return [one["name"] for one in rig.run("person", "list", *search, "--json").lines]


def test_a_rename_keeps_the_person_and_refuses_a_taken_name(rig):
    for name in ("ann", "bob"):
        rig.run("person", "add", name)
    before = shown(rig, "ann")
    rig.run("person", "set", "ann", "--name", "Ann Test")
    assert shown(rig, "ann test") == before | {"name": "Ann Test"}
    assert "already someone named 'Ann Test'" in rig.fails("person", "set", "bob", "--name", "ANN TEST")


def test_each_setting_can_be_given_changed_and_cleared(make_rig):
    rig = make_rig("card+pin")
    rig.run("group", "add", "staff")
    options = (
        "--group STAFF --valid-from 2098-01-01 --valid-until 2099-01-01 --consent 2026-05-04 --card 0x11"
    )
    options += " --employee-id e1 --require pin --door front"
    expected = {"groups": ["staff"], "valid_from": "2098-01-01", "valid_until": "2099-01-01", "cards": [17]}
    expected |= {"consent": "2026-05-04", "employee_id": "e1", "exceptions": {"front": "pin"}}
    rig.run("person", "add", "one", *options.split())
    assert shown(rig, "e1").items() >= (expected | {"state": "not_yet_valid"}).items()
    settings = ("groups", "valid-from", "valid-until", "consent", "card", "employee-id", "require")
    rig.run("person", "set", "one", *(f"--clear={setting}" for setting in settings))
    assert not any(shown(rig, "one")[key] for key in expected)
    rig.run("person", "set", "one", *options.split())
    assert shown(rig, "one").items() >= expected.items()
    assert "pin at front" in rig.run("person", "show", "one").out


def test_an_exception_never_weakens_a_door_that_it_does_not_name(make_rig):
    rig = make_rig("finger+palm")
    rig.run("door", "add", "back", "--reader", "finger1")
    rig.run("door", "add", "side", "--reader", "finger2", "palm2", "--require", "finger")
    assert rig.run("person", "add", "one", "--require", "palm").out.splitlines()[1:] == [
        "At door front they show finger+palm, as everyone does.",
        "At door back they show finger, as everyone does.",
        "At door side they show palm, in place of finger.",
    ]
    assert "back has no palm reader" in rig.fails(
        "person", "set", "one", "--require", "palm", "--door", "back"
    )
    assert "with --door" in rig.fails("person", "set", "one", "--require", "face")


def test_an_exception_warns_when_it_needs_a_longer_pin(make_rig):
    rig = make_rig("card+pin")
    rig.run("person", "add", "one")
    rig.run("pin", "issue", "one")
    for number in range(10):
        rig.run("person", "add", f"other-{number}")
    assert "too short" in rig.run("person", "set", "one", "--require", "pin", "--door", "front").err
    rig.run("pin", "issue", "one")
    assert not rig.run("person", "set", "one", "--require", "pin", "--door", "front").err


def test_the_first_group_says_who_loses_which_door(rig):
    rig.run("person", "add", "regular", "--card", 5)
    said = rig.run("group", "add", "staff", "--yes").err
    assert "lose the doors front" in said and "regular" in said
    assert "lose" not in rig.run("group", "add", "lab").err


def test_a_terminal_is_asked_and_no_means_no(monkeypatch):
    monkeypatch.setattr(sys, "stdin", terminal := io.StringIO("n\n"))
    terminal.isatty = lambda: True
    with pytest.raises(EdgedError, match="nothing was changed"):
        prompts.confirm("Go on?", yes=False)


@pytest.mark.parametrize("name", ["\u200d", "\u3164", "a\x1b[2Jb", "a\u202eb", "ann\u200e", "x" * 101])
def test_an_unseen_steering_or_look_alike_name_is_refused_and_never_printed_raw(rig, name):
    rig.run("person", "add", "ann")
    said = rig.fails("person", "add", name) + rig.attempt("person", "show", name).err
    assert said.replace("\n", "").isprintable() and listed(rig) == ["ann"]


def test_escapes_in_a_files_name_are_written_out(rig, tmp_path):
    file = tmp_path / "a\x1b[2Jb"
    said = rig.fails("person", "import", file) + rig.run("door", "pair", "front", "--out", file).out
    assert "\x1b" not in said and said.count("\\x1b[2Jb") == 2


def test_a_search_ignores_case_and_accents_and_a_slip_gets_a_suggestion(rig):
    rig.run("person", "add", "José Test", "--employee-id", "e42")
    rig.run("person", "add", "other")
    assert listed(rig, "JOSE") == listed(rig, "e42") == ["José Test"]
    for slip in ("jose", "Jsoé Test"):
        assert "Did you mean 'José Test'?" in rig.fails("person", "suspend", slip)
    assert "person list" in rig.fails("person", "suspend", "zzz")


def test_only_expired_people_with_biometrics_are_erased_and_only_when_told(rig):
    for subject, name in enumerate(("leaver", "regular"), 1):
        rig.enrol(name, subject)
    rig.run("person", "set", "leaver", "--valid-until", "2020-01-01")
    rig.run("person", "add", "without", "--valid-until", "2020-01-01")
    rig.run("clock", "--accept")
    assert "--yes" in rig.fails("person", "erase-expired")
    rig.run("person", "erase-expired", "--yes")
    assert listed(rig) == ["regular", "without"]


def test_an_export_is_a_new_private_file(rig, tmp_path):
    rig.run("person", "add", "one", "--card", 5)
    rig.run("person", "export", "one", "--out", file := tmp_path / "one.json")
    assert json.loads(file.read_text())["cards"] == [5] and file.stat().st_mode & 0o077 == 0
    assert "exists already" in rig.fails("person", "export", "one", "--out", file)


def test_a_name_in_bytes_that_are_not_utf_8_is_nobody(rig):
    assert "there is no" in rig.fails("person", "show", "a\udcffb")
