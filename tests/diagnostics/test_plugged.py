import tomllib

from edged.config.box import ReaderConfig
from edged.diagnostics.plugged import inventory
from edged_drivers.camera import v4l2
from edged_drivers.camera.v4l2 import PluggedCamera
from edged_drivers.keyboard import reader as keyboards
from edged_drivers.keyboard.reader import PluggedKeyboard
from edged_drivers.uru4000 import host
from edged_drivers.uru4000.host import PluggedScanner

SCANNERS = [
    PluggedScanner("05ba:000a", f"1-{number}", serial, 1, number)
    for number, serial in enumerate(["{A-1}", "twin", "twin", None], 1)
]
KEYBOARDS = [PluggedKeyboard("ffff:0035", f"2-{number}", "Reader", ()) for number in range(2)]


def test_each_line_binds_its_own_device_and_no_other(tmp_path):
    cameras = []
    for number in range(2):
        link, node = tmp_path / f"usb-{number}-video-index0", tmp_path.resolve() / f"video{number}"
        link.symlink_to(node)
        cameras.append(PluggedCamera("Cam", str(node), str(link)))
    for index, one in enumerate(inventory(SCANNERS, cameras, KEYBOARDS, {})):
        reader = ReaderConfig(
            trait={"scanner": "finger", "camera": "palm", "keyboard": "card"}[one.kind],
            **tomllib.loads(one.binding),
        )
        users = [other.readers for other in inventory(SCANNERS, cameras, KEYBOARDS, {"mine": reader})]
        assert users == [["mine"] * (place == index) for place in range(8)]


def test_devices_lists_without_a_site(make_rig, monkeypatch):
    rig, plugged = make_rig(init=False), []
    monkeypatch.setattr(host, "list_scanners", lambda: plugged)
    monkeypatch.setattr(v4l2, "list_cameras", list)
    monkeypatch.setattr(keyboards, "plugged", list)
    assert "No supported scanner" in rig.run("devices").err
    plugged += SCANNERS[:1]
    assert 'serial = "{A-1}"' in rig.run("devices").out
    assert [line["binding"] for line in rig.run("devices", "--json").lines] == ['serial = "{A-1}"']
