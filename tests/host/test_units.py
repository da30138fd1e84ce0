import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.rig import cli

SERVICE = Path(__file__).parents[2] / "service"
SERVICES = ["edged.service", "edged-door@.service", "edged-backup.service", "edged-console.service"]
SERVICES += ["edged-screen@.service"]
OUTPUTS = "edged-outputs@.service"


def analyse(tool, *words):
    return subprocess.run([tool("systemd-analyze"), *words], capture_output=True, text=True)


def setting(unit, key):
    return re.findall(rf"(?m)^{key}=(.*)$", (SERVICE / unit).read_text())


@pytest.mark.parametrize("unit", [*SERVICES, OUTPUTS, "edged-backup.timer"])
def test_systemd_finds_nothing_to_say_about_a_unit(tool, unit):
    result = analyse(tool, "verify", SERVICE / unit)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_systemd_would_notice_a_mistake(tool, tmp_path):
    unit = tmp_path / "edged.service"
    unit.write_text((SERVICE / unit.name).read_text().replace("WatchdogSec", "WatchdogSek"))
    assert "WatchdogSek" in analyse(tool, "verify", unit).stderr


@pytest.mark.parametrize("unit", [*SERVICES, OUTPUTS])
def test_exposure_is_at_most_two(tool, unit):
    report = analyse(tool, "security", "--offline=true", SERVICE / unit).stdout
    assert float(re.search(r"Overall exposure level for \S+: ([\d.]+)", report)[1]) <= 2.0


@pytest.mark.parametrize("unit", SERVICES)
def test_a_unit_runs_commands_and_options_that_exist(unit):
    commands = setting(unit, "Exec(?:Start|Reload)")
    assert commands
    for command in commands:
        words = shlex.split(command.replace("${KEEP}", "14").replace("$OPTIONS", ""))
        assert words[:2] == ["/usr/bin/env", "edged"]
        assert cli(*words[2:], "--help").status == 0


def test_the_doors_watchdog_sends_a_signal_that_the_locks_guard_outlives():
    guard = (SERVICE.parent / "edged/door/guard.py").read_text()
    ignored = re.search(r"for number in \((.*)\):\n.*SIG_IGN", guard)[1]
    assert setting("edged-door@.service", "WatchdogSignal")[0] in re.findall(r"SIG\w+", ignored)
