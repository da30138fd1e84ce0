"""Runs the walk-through of docs/administration.md word for word."""

import re
import shlex
import subprocess
from pathlib import Path

from tests.rig import picture

PAGE = (Path(__file__).parents[2] / "docs/administration.md").read_text()


def test_the_first_month(rig, make_rig, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGED_PASSPHRASE", "a passphrase")
    (tmp_path / "staff.csv").write_text(re.search(r"```csv\n(.*?)```", PAGE, re.DOTALL)[1])
    session = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
    steps = [step.splitlines() for step in session.split("$ edged ")[1:]]
    assert len(steps) > 10
    rig.start().door.close()
    for line, *expected in steps:
        words = shlex.split(line)
        if words == ["explain"]:
            rig.door = rig.watch(tmp_path / "front.json")
            assert rig.show(1).opens and not rig.show(3).opens
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = rig.spawn(*words, cwd=tmp_path, **pipes)
        if words[0] == "enrol":
            assert command.stderr.readline().startswith("Show the finger")
            rig.run(
                "simulate", "present", "finger0", *(picture("finger", int(words[1][-1]), n) for n in range(5))
            )
        out, err = command.communicate(timeout=120)
        assert command.returncode == 0, (line, err)
        for text in expected:
            assert text.removeprefix("... ").removesuffix(" ...") in out, line
    rig.stop()
    elsewhere = make_rig(name="elsewhere", init=False)
    elsewhere.door = rig.door
    assert elsewhere.start().show(1).opens
    assert elsewhere.show(3).decision.reason == "no_match"
