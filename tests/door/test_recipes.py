"""Runs what the manual's pages on wiring, integrations and the wire tell their reader to type."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from edged.door.osdp_reader import read_key
from edged.wire.messages import parse_from_daemon
from tests.docs.pages import blocks
from tests.door.bench import PYTHONPATH, Chip, until
from tests.rig import cli, free_port


def commands(block):
    return [shlex.split(line.removeprefix("edged ")) for line in block.splitlines()]


def test_a_client_on_another_machine(make_rig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rig, chip = make_rig("card"), Chip(tmp_path / "chip")
    rig.run("box", "set", "--endpoint", f"tcp://0.0.0.0:{free_port()}", "--yes")
    (outputs,) = blocks("guide/wiring.md", "toml")
    Path("front.toml").write_text(outputs.replace("]\n", ']\nchip = "chip"\n'))
    pairing, starting = commands(blocks("guide/wiring.md", "sh")[0].replace("box.example", "127.0.0.1"))
    rig.run(*pairing)
    rig.spawn("run")
    rig.spawn(*starting, env={"PYTHONPATH": PYTHONPATH})
    until(lambda: rig.attempt("status").status == 0, 600)
    until(lambda: rig.status()["doors"]["front"]["online"])
    rig.run("door", "open", "front", "--for", 60)
    until(lambda: chip.levels(17) == [0, 1])


def test_both_ways_to_an_osdp_key(tmp_path, monkeypatch, tool):
    monkeypatch.chdir(tmp_path)
    by_hand, from_panel = blocks("guide/integrations.md", "sh")
    Path("front.toml").write_text(blocks("guide/integrations.md", "toml")[0].replace("/dev/", "absent/"))
    assert "cannot be used as a serial port" in cli(*commands(from_panel)[0]).err  # test_osdp.py has a panel
    tool("openssl")
    subprocess.run(["sh", "-c", by_hand], check=True)
    assert len(read_key(Path("osdp.key"))) == 16


def test_the_door_in_python(bench):
    (bench.folder / "door.json").rename(bench.folder / "front.json")
    (program,) = blocks("reference/wire.md", "python")
    with subprocess.Popen([sys.executable, "-c", program], cwd=bench.folder) as door:
        try:
            until(lambda: bench.server.online("front"))
            assert bench.outcome() == "opened"
        finally:
            door.kill()


def test_the_sample_messages_are_what_the_daemon_sends():
    samples = [json.loads(text) for text in blocks("reference/wire.md", "json")]
    assert "decision" in [sample["type"] for sample in samples]
    for sample in samples:
        assert sample.items() <= json.loads(parse_from_daemon(json.dumps(sample).encode()).encode()).items()
