"""`edged setup` with options alone. Each box is a folder."""

import os
import tomllib

import gpiod
import pytest

from edged.admin.site import Site
from edged.cli.setup.box import Box
from edged.diagnostics.doctor import box as checks
from edged.host.service.steps import Run
from edged.host.tpm import Tpm
from edged.wire.pairing import Pairing
from edged_drivers.camera.v4l2 import PluggedCamera
from edged_drivers.keyboard.host import PluggedKeyboard
from edged_drivers.osdp_reader.settings import OsdpSettings
from edged_drivers.simulated.osdp_reader import SimulatedOsdpReader
from edged_drivers.uru4000.host import PluggedScanner
from tests.cli.setup.test_questions import levels
from tests.rig import Rig, cli, free_port, picture, until


def setup(root, *options):
    return cli("setup", "--root", root, *options)


def site_of(root):
    return Site(root / "var/lib/edged")


@pytest.fixture
def no_daemon(monkeypatch):
    """Ends the run once the doors and readers are settled."""

    def stop(_):
        raise SystemExit(0)

    monkeypatch.setattr(Box, "start_daemon", stop)


def test_options_alone_end_with_a_finger_opening_the_relay(tmp_path, chip, monkeypatch):
    root, passphrase = tmp_path / "box", tmp_path / "passphrase"
    passphrase.write_text("a passphrase\n")
    monkeypatch.setenv("EDGED_PASSWORD", "long enough now")
    options = ["--simulated", "--yes", "--time-zone", "Asia/Tokyo", "--door", "Main entrance", "--chip", chip]
    options += ["--lock", "fail-secure", "--line", 17, "--active-high", "--operator", "boss", "--no-console"]
    options += ["--person", "Ada", "--consent", "--backups", "--passphrase-file", passphrase]
    first = setup(root, *options, "--pulse")
    assert first.status == 0, first.out + first.err
    assert "1 of 1 person can pass" in first.out and "a passphrase" not in first.out
    assert levels(chip, 17).count(1) == 1
    (backup,) = (root / "var/backups/edged").iterdir()
    assert cli("restore", backup, "--passphrase-file", passphrase, "--site", tmp_path / "copy").status == 0

    files = [site_of(root).config_file, *(root / "etc/edged/doors").iterdir()]
    before = [file.read_bytes() for file in files]
    assert setup(root, *options, "--no-pulse", "--no-backups").status == 0
    assert [file.read_bytes() for file in files] == before and levels(chip, 17).count(1) == 1

    with Rig(site_of(root).folder, init=False) as rig:
        assert [len(rig.audit("--kind", kind)) for kind in ("lock_test", "enrol", "operator_add")] == [
            1,
            1,
            1,
        ]
        rig.start()
        (command,) = (line for line in first.out.splitlines() if "door run" in line)
        rig.spawn(*command.split()[1:])
        until(lambda: rig.status()["doors"]["main-entrance"]["online"])
        rig.run("simulate", "present", "finger0", picture("finger", 9, 5))
        assert levels(chip, 17).count(1) == 1
        rig.run("simulate", "present", "finger0", picture("finger", 0, 5))
        until(lambda: levels(chip, 17)[-1] == 1)


def test_a_line_in_use_is_named_and_a_changed_lock_keeps_its_other_settings(tmp_path, chip):
    root = tmp_path / "box"
    lock = ["--simulated", "--require", "card", "--no-backups", "--chip", chip, "--lock", "fail-safe"]
    assert setup(root, *lock, "--line", 4, "--person", "Ada", "--card", 4711).status == 0
    outputs = root / "etc/edged/doors/front.toml"
    outputs.write_text(f"{outputs.read_text()}pulse_s = 3  # a slow door\n")
    with Rig(site_of(root).folder, init=False) as rig:
        rig.daemon = rig.spawn("run")
        until(site_of(root).running)
        assert (
            "line 4 is in use by the lock of door front. Choose"
            in setup(root, *lock, "--door", "side", "--line", 4).err
        )
        held = gpiod.request_lines(chip, {5: gpiod.LineSettings()})
        assert "`gpioinfo` says which" in setup(root, *lock, "--door", "side", "--line", 5).err
        held.release()
        assert "has 2 doors" in setup(root, *lock, "--line", 6).err
        assert "asks for card already" in setup(root, "--door", "Front", "--require", "pin").err
        assert setup(root, *lock, "--door", "front", "--line", 6, "--active-low").status == 0
    assert "# a slow door" in outputs.read_text()
    relay = {"line": 6, "lock": "fail-safe", "terminal": "NC", "active_low": True, "pulse_s": 3}
    assert tomllib.loads(outputs.read_text())["relay"] == relay | {"chip": str(chip)}


def test_a_restored_box_gets_its_doors_whole_outputs_file(tmp_path, chip):
    old, new, passphrase = tmp_path / "old", tmp_path / "new", tmp_path / "passphrase"
    passphrase.write_text("a passphrase\n")
    lock = ["--simulated", "--require", "card", "--chip", chip, "--lock", "fail-safe", "--line", 4]
    assert setup(old, *lock, "--no-backups").status == 0
    outputs = old / "etc/edged/doors/front.toml"
    contact = f'[contact]\nchip = "{chip}"\nfire = 23  # the panel\n'
    broker = f'[mqtt]\nhost = "127.0.0.1"\nport = {free_port()}\nusername = "a"\npassword_file = "password"\n'
    outputs.write_text(f"{outputs.read_text()}\n{contact}{broker}")
    assert setup(old, "--passphrase-file", passphrase).status == 0
    (backup,) = (old / "var/backups/edged").iterdir()
    assert cli("restore", backup, "--passphrase-file", passphrase, "--site", site_of(new).folder).status == 0
    again = setup(new, "--no-backups")
    assert "Door front is paired, and its client runs" in again.out
    assert f"only the earlier box had {new}/etc/edged/doors/password. Put it back" in again.err
    assert (new / "etc/edged/doors/front.toml").read_text() == outputs.read_text()


def test_a_door_is_paired_again_after_the_server_key_is_replaced(tmp_path):
    assert setup(tmp_path, "--simulated", "--require", "card", "--no-backups").status == 0
    file = tmp_path / "etc/edged/doors/front.json"
    before = Pairing.load(file)
    assert cli("key", "rotate-server", "--yes", "--site", site_of(tmp_path).folder).status == 0
    assert setup(tmp_path, "--no-backups").status == 0
    after = Pairing.load(file)
    assert after.server_key != before.server_key and after.public_key != before.public_key


def test_a_client_that_only_publishes_is_not_waited_for(tmp_path, chip):
    lock = ["--simulated", "--require", "card", "--no-backups", "--chip", chip]
    assert setup(tmp_path, *lock, "--lock", "none").status == 0
    (tmp_path / "etc/edged/doors/front.toml").write_text(
        f'[mqtt]\nhost = "127.0.0.1"\nport = {free_port()}\n'
    )
    assert "its client runs" in setup(tmp_path, *lock, "--lock", "none").out


def scanner(port, serial=None):
    return PluggedScanner("05ba:000a", port, serial, 1, 2)


def test_a_device_is_never_guessed_among_several_and_a_keyboard_never_at_all(tmp_path, usb, no_daemon):
    assert "no free fingerprint reader is plugged in" in setup(tmp_path).err
    usb.scanners += [scanner("1-1", "A"), scanner("1-2")]
    usb.keyboards.append(PluggedKeyboard("ffff:0035", "1-3", "Reader", ()))
    usb.cameras.append(PluggedCamera("Camera", "/dev/video7", "/dev/v4l/by-id/usb-camera"))
    assert "Name one of 1-1, 1-2; as an option, that is --reader finger=PLACE" in setup(tmp_path).err
    assert "--reader card=PLACE" in setup(tmp_path, "--require", "card").err
    assert "Did you mean 'finger'?" in setup(tmp_path, "--reader", "fingre=1-1").err
    assert setup(tmp_path, "--reader", "1-1").status == 2
    assert not site_of(tmp_path).config.doors
    assert setup(tmp_path, "--reader", "finger=1-1", "--reader", "card=1-3").status == 0
    assert setup(tmp_path, "--door", "side", "--require", "finger|face+qr").status == 0
    assert "no free fingerprint reader" in setup(tmp_path, "--door", "back", "--require", "finger").err
    config = site_of(tmp_path).config
    bound = {name: one.serial or one.port or one.camera for name, one in config.readers.items()}
    camera = "/dev/v4l/by-id/usb-camera"
    assert bound == {"finger0": "A", "card0": "1-3", "finger1": "1-2", "face0": camera, "qr0": camera}
    assert config.doors["front"].require == "card+finger"


def test_a_lost_device_is_replaced_unasked_only_where_no_other_door_could_be_meant(tmp_path, usb, no_daemon):
    usb.scanners[:] = [scanner("1-1", "A")]
    setup(tmp_path)
    usb.scanners[:] = [scanner("1-1", "B")]
    setup(tmp_path)
    assert site_of(tmp_path).config.readers["finger0"].serial == "B"
    usb.scanners.append(scanner("1-2", "C"))
    setup(tmp_path, "--door", "side")
    usb.scanners[:] = [scanner("1-4", "D")]
    assert "--reader finger0=PLACE" in setup(tmp_path).err
    assert "Name that with --door" in setup(tmp_path, "--reader", "finger=1-4").err
    setup(tmp_path, "--door", "side", "--reader", "finger=1-4")
    assert "no free fingerprint reader" in setup(tmp_path, "--reader", "finger0=1-4").err
    assert "has 0 readers for card" in setup(tmp_path, "--door", "side", "--reader", "card=1-3").err
    assert [one.serial for one in site_of(tmp_path).config.readers.values()] == ["B", "D"]


def test_a_wiegand_reader_with_a_keypad_is_one_device(tmp_path, chip, usb, no_daemon):
    wires = f"wiegand:5,6:{chip}"
    assert setup(tmp_path, "--reader", f"card={wires}", "--reader", f"pin={wires}").status == 0
    assert site_of(tmp_path).config.devices() == [("card0", "pin0")]
    assert "new device" not in setup(tmp_path, "--reader", f"card={wires}").out
    second = setup(tmp_path, "--door", "side", "--reader", f"card=wiegand:6,7:{chip}")
    assert "line 6 is in use by reader card0" in second.err
    assert "no serial port" in setup(tmp_path, "--door", "side", "--reader", "card=osdp:/dev/ttyNone").err


def test_an_osdp_reader_in_install_mode_gets_its_key(tmp_path, usb, no_daemon):
    twin = SimulatedOsdpReader(None)
    with twin.connect(OsdpSettings("line", 3, 9600, bytes(16))) as line:
        assert (
            setup(tmp_path, "--reader", f"card=osdp:{line},3", "--reader", f"pin=osdp:{line},3").status == 0
        )
    site = site_of(tmp_path)
    assert {(site.folder / one.key_file).read_text().strip() for one in site.config.readers.values()} == {
        twin.key.hex()
    }


def test_a_face_door_gets_its_models_from_a_folder(tmp_path, shared, no_daemon, monkeypatch):
    monkeypatch.setenv("EDGED_MODELS", str(tmp_path / "models"))
    door = ("--simulated", "--require", "face+card")
    assert setup(tmp_path, *door).status == 0 and not (tmp_path / "models").exists()
    assert setup(tmp_path, *door, "--models", shared / "models").status == 0
    assert [one.status for one in checks.needed_models(site_of(tmp_path), None)] == ["ok"]


def test_nobody_is_enrolled_without_consent(tmp_path):
    result = setup(tmp_path, "--simulated", "--person", "Ada")
    assert "add --consent" in result.err and not site_of(tmp_path).store.people.count()


def test_the_machine_itself_needs_root_and_systemd(tmp_path, monkeypatch):
    monkeypatch.delenv("EDGED_SITE", raising=False)
    monkeypatch.setattr("edged.host.tpm.BOX", Tpm(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert "with sudo, or try it in a folder" in cli("setup", "--console").err
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert "systemd does not run" in cli("setup").err
    assert not any(tmp_path.iterdir())


def test_a_door_believes_simulated_devices_only_while_it_has_one(tmp_path, monkeypatch):
    commands = []
    monkeypatch.setattr(Run, "do", lambda step: commands.append(" ".join(step.words)))
    box = Box(Tpm(tmp_path), tmp_path)
    box.start_door("front", simulated=True)
    (drop_in,) = tmp_path.glob("etc/systemd/system/edged-door@front.service.d/*")
    assert "--allow-simulated" in drop_in.read_text()
    commands.clear()
    box.start_door("front", simulated=False)
    unit = "edged-door@front.service"
    assert commands == ["systemctl daemon-reload", f"systemctl stop {unit}", f"systemctl enable --now {unit}"]
    assert not drop_in.exists()
