import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from edged_drivers.keyboard import keymap
from edged_drivers.keyboard.keymap import InputEvent, Keymap
from edged_drivers.keyboard.reader import KeyboardReader, KeyboardSettings
from edged_drivers.simulated.keyboard import SimulatedKeyboard, key_events
from tests.drivers.running import Running

ROOT = Path(__file__).parents[3]
NODE = "/dev/input/event7"
DEVICE = """\
P: /devices/usb1/{port}/{port}:1.0/input/input{n}/event{n}
N: input/event{n}
E: DEVNAME=/dev/input/event{n}
E: SUBSYSTEM=input
A: dev=13:{n}

P: /devices/usb1/{port}/{port}:1.0/input/input{n}
E: SUBSYSTEM=input
A: name={name}
A: capabilities/key={keys}

P: /devices/usb1/{port}
E: SUBSYSTEM=usb
A: idVendor=ffff
A: idProduct=0035

"""
KEYBOARD, MOUSE = "e080ffdf01cfffff fffffffffffffffe", "70000 0 0 0 0"
IOCTLS = f"""\
@DEV {NODE}
EVIOCGID 0 0300FFFF35001001
EVIOCGNAME 7 {b"Reader".hex().upper():0<512}
EVIOCGVERSION 0 01000100
EVIOCGBIT(0) 4 01000000
EVIOCGEFFECTS 0 00000000
"""
GRABBED = "request 40044590: emulated, result 0"  # EVIOCGRAB, which umockdev answers by itself


def test_the_twin_types_under_the_real_driver_without_evdev(monkeypatch):
    monkeypatch.setitem(sys.modules, "evdev", None)
    twin = SimulatedKeyboard()
    with Running(KeyboardReader(KeyboardSettings("card", None, "hex"), twin)) as run:
        for text in ("00Ff", "é?", "1" * 5000, "10"):
            twin.type(text)
        run.until(lambda: len(run.readings) == 4)
    assert [entry.text or entry.problem for entry in run.readings] == ["255", "garbled", "too_long", "16"]


def test_half_a_pin_does_not_outlive_an_unplugging():
    twin = SimulatedKeyboard()
    with Running(KeyboardReader(KeyboardSettings("pin", None), twin)) as run:
        run.ready()
        twin.type("12", enter=False)
        run.wait(1)
        twin.plugged = False
        run.fault("unplugged")
        twin.plugged = True
        assert run.ready().retries == 1
        twin.type("0034")
        run.reading()
    assert [entry.text or entry.problem for entry in run.readings] == ["unfinished", "0034"]


def test_the_key_codes_are_the_kernels():
    from evdev import ecodes

    for prefix, keys in (("KEY_", "0123456789ABCDEF"), ("KEY_KP", "0123456789")):
        assert "".join(keymap.PLAIN[ecodes.ecodes[prefix + key]] for key in keys) == keys.lower()
    assert {keymap.PLAIN[code] for code in (ecodes.KEY_ENTER, ecodes.KEY_KPENTER, ecodes.KEY_TAB)} == {"\n"}
    for name in dir(keymap):
        if name.startswith(("KEY_", "EV_", "SYN_")):
            assert getattr(keymap, name) == ecodes.ecodes[name]


def test_a_held_key_counts_once_and_lost_events_show():
    held = [InputEvent(keymap.EV_KEY, 2, value) for value in (1, 2, 2, 0)]
    assert Keymap().characters([*held, InputEvent(keymap.EV_SYN, keymap.SYN_DROPPED, 0)]) == "1\ufffd"


@pytest.fixture
def observe(tool, tmp_path):
    """Runs the driver on evdev under umockdev, beside a second keyboard and a mouse."""

    def run(port, texts=()):
        devices = [
            ("1-2", 7, "Reader", KEYBOARD),
            ("1-3", 8, "Console", KEYBOARD),
            ("1-4", 9, "Mouse", MOUSE),
        ]
        (tmp_path / "devices").write_text(
            "".join(DEVICE.format(port=at, n=n, name=name, keys=keys) for at, n, name, keys in devices)
        )
        (tmp_path / "ioctls").write_text(IOCTLS)
        command = [tool("umockdev-run"), "-d", tmp_path / "devices", "-i", f"{NODE}={tmp_path / 'ioctls'}"]
        if texts:
            script = [
                f"E: {second}.000000 {event.type:04x} {event.code:04x} {event.value}\n"
                for second, text in enumerate(texts)
                for event in key_events(text)
            ]
            (tmp_path / "events").write_text("".join(script))
            command += ["-e", f"{NODE}={tmp_path / 'events'}"]
        command += ["--", sys.executable, "-m", "tests.drivers.keyboard.observe", port]
        traced = os.environ | {"UMOCKDEV_DEBUG": "ioctl"}
        result = subprocess.run(command, cwd=ROOT, env=traced, capture_output=True, text=True, timeout=60)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout) | {"grabs": result.stderr.count(GRABBED)}

    return run


def test_cards_come_through_evdev_from_the_bound_port(observe):
    seen = observe("1-2", ["\n"] + ["0012345678\n", "12?4\n"] * 15)
    assert seen["plugged"] == ["Reader (ffff:0035 on port 1-2)", "Console (ffff:0035 on port 1-3)"]
    assert set(seen["entries"]) == {"12345678", "garbled"}
    assert seen["grabs"] == 1


@pytest.mark.parametrize(("port", "fault"), [("", "unbound"), ("1-4", "no_reader")])
def test_no_keyboard_is_taken_on_a_guess(observe, port, fault):
    seen = observe(port)
    assert (seen["fault"], seen["grabs"]) == (fault, 0)
    assert 'port = "1-2" for Reader' in seen["remedy"]
