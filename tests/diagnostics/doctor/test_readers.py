import os

from edged.config.box import ReaderConfig
from edged.diagnostics.doctor import readers
from edged.wire.status import ReaderStatus
from edged_drivers.events import State
from edged_drivers.uru4000.host import PluggedScanner


def test_a_device_that_never_starts_fails():
    assert readers.condition("finger0", State(ready=False), simulated=False).status == "fail"


def test_a_missing_udev_rule_shows_though_this_user_could_open_the_scanner(tmp_path):
    node = tmp_path / "001/005"
    node.parent.mkdir()
    node.touch()

    def statuses(mode, autosuspend):
        node.chmod(mode)
        plugged = [PluggedScanner("05ba:000a", "1-2", None, 1, 5, autosuspend)]
        found = readers.udev("finger0", ReaderConfig(trait="finger"), os.geteuid() + 54321, plugged, tmp_path)
        return [finding.status for finding in found]

    assert statuses(0o664, autosuspend=True) == ["warn", "fail"]
    assert statuses(0o666, autosuspend=False) == []


def test_drift_and_delay_are_passed_on():
    health = ReaderStatus.model_construct(warning="picture quality has fallen", wait_s=4.0)
    drift, delay = readers.record("finger0", health)
    assert drift.fix.startswith("Clean")
    assert "reader reset finger0" in delay.fix
