"""Options that no test of their command's own part gives."""

import subprocess
import threading

import PIL.Image
import PIL.ImageOps
import pytest

from edged.domain.errors import EdgedError
from edged.wire.pairing import Pairing
from tests.rig import PATIENCE_S, cli, picture


def test_a_key_has_its_role_and_names_the_host_that_was_given(rig, tmp_path):
    rig.configure(endpoint="tcp://0.0.0.0:7420")
    rig.run("key", "add", "desk", "--role", "admin", "--host", "one.example", "--out", tmp_path / "old")
    rig.run("key", "rotate", "desk", "--host", "two.example", "--out", tmp_path / "new")
    rig.run("door", "pair", "front", "--host", "three.example", "--out", tmp_path / "door")
    pairings = [Pairing.load(tmp_path / name) for name in ("old", "new", "door")]
    assert [(one.role, one.endpoint) for one in pairings] == [
        ("admin", "tcp://one.example:7420"),
        ("admin", "tcp://two.example:7420"),
        ("door", "tcp://three.example:7420"),
    ]
    live = {key["name"] for key in rig.run("key", "list", "--json").lines if not key["revoked"]}
    assert live == {"local-admin", "desk", "front"}


def test_mirrored_prints_at_another_resolution_are_the_same_finger(rig, tmp_path):
    files = [tmp_path / f"{take}.png" for take in range(5)]
    for take, file in enumerate(files):
        plain = PIL.Image.open(picture("finger", 1, take))
        PIL.ImageOps.mirror(PIL.ImageOps.scale(plain, 2)).save(file, compress_level=1)
    rig.run("enrol", "one", "finger", "--dpi", 1000, "--mirrored", "--from", *files[:4])

    def who(*words):
        return rig.run("identify", "finger", *words, "--json").lines[0]["person"]

    assert who(picture("finger", 1, 5)) == who(files[4], "--dpi", 1000, "--mirrored") == "one"
    assert who(files[4], "--dpi", 1000) is None


def test_explain_answers_for_another_time(make_rig):
    rig = make_rig("card")
    rig.run("person", "add", "one", "--card", 1, "--valid-until", "2090-01-01 12:00")
    said = [
        rig.run("explain", "--person", "one", "--at", f"2090-01-01 {at}").out for at in ("11:59", "12:00")
    ]
    assert "one can pass" in said[0] and "one cannot pass" in said[1]


def test_a_watcher_that_only_observes_opens_nothing(make_rig):
    rig = make_rig("card")
    rig.run("person", "add", "one", "--card", 1)
    rig.start()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    watcher = rig.spawn("door", "watch", rig.pair("front"), "--observe", "--json", **pipes)
    watcher.stderr.readline()
    assert rig.type("card0", 1).opens
    line = watcher.stdout.readline()
    assert '"outcome": "grant"' in line and '"opened": false' in line


def test_a_door_client_names_the_mistake_in_its_outputs(rig, tmp_path):
    (outputs := tmp_path / "outputs.toml").write_text("[rleay]\n")
    words = ("door", "run", rig.pair("front"), "--outputs", outputs, "--allow-simulated")
    client = rig.spawn(*words, stderr=subprocess.PIPE)
    assert "rleay" in client.communicate(timeout=PATIENCE_S)[1] and client.returncode == 1


@pytest.mark.parametrize(("command", "module"), [("demo", "simulate"), ("bench", "bench")])
@pytest.mark.parametrize("option", ["--finger", "--palm", "--face"])
def test_a_folder_of_pictures_that_is_not_there_is_named(
    monkeypatch, shared, tmp_path, command, module, option
):
    monkeypatch.setenv("EDGED_MODELS", str(shared / "models"))
    monkeypatch.setattr(f"edged.cli.commands.{module}.stop_on_signal", threading.Event)
    result = cli(command, option, tmp_path / "absent")
    assert result.status == 1 and "absent" in result.err


def test_a_self_test_fails_for_a_serial_number_that_no_scanner_has(tmp_path):
    result = cli("selftest", "--simulated", "--serial", "other", "--out", tmp_path / "result.json")
    assert result.status == 1 and "bind the reader" in result.out


def test_a_studys_seed_decides_its_cohort(monkeypatch):
    def gather(paper, folders, seed, progress):
        raise EdgedError(f"asked for seed {seed}", "Stop")

    monkeypatch.setattr("edged.evaluation.cohort.gather", gather)
    assert "asked for seed 7" in cli("study", "palm-finger", "--seed", 7).err


def test_an_uninstall_can_be_rehearsed(monkeypatch, tmp_path):
    monkeypatch.setattr("edged.cli.commands.service._ROOT", tmp_path)
    steps = cli("service", "uninstall", "--dry-run").out.splitlines()
    assert steps and all(step.startswith("would ") for step in steps)
