import subprocess
import sys

import pytest

from edged_drivers.driver import DeviceFault
from edged_drivers.uru4000.host import PluggedScanner, choose, list_scanners

FRONT = PluggedScanner("05ba:000a", "1-1", "{AB-1}", 1, 5)
BACK = PluggedScanner("05ba:000a", "1-2.3", "{AB-2}", 1, 6)


def test_scanners_are_listed_by_their_numbers_and_strings_are_optional(tmp_path):
    devices = {
        "1-1": {"idVendor": "05ba", "idProduct": "000a", "busnum": 1, "devnum": 5, "serial": "{AB-1}"},
        "1-4": {"idVendor": "045e", "idProduct": "00bd", "busnum": 1, "devnum": 7, "power/control": "auto"},
        "1-5": {"idVendor": "046d", "idProduct": "0825", "busnum": 1, "devnum": 8},
        "1-6": {"idVendor": "05ba"},
    }
    for port, files in devices.items():
        (tmp_path / port / "power").mkdir(parents=True)
        for file, text in files.items():
            (tmp_path / port / file).write_text(f"{text}\n")
    found = list_scanners(tmp_path)
    assert found == [FRONT, PluggedScanner("045e:00bd", "1-4", None, 1, 7, autosuspend=True)]
    assert [scanner.binding for scanner in found] == ['serial = "{AB-1}"', 'port = "1-4"']


def test_a_serial_number_cannot_write_into_the_configuration():
    assert PluggedScanner("05ba:000a", "1-1", 'x"\nrequire = "', 1, 5).binding == 'port = "1-1"'


@pytest.mark.parametrize(("serial", "port"), [("{AB-2}", None), ("ab-2", None), (None, "1-2.3")])
def test_a_binding_picks_its_scanner_and_never_another(serial, port):
    assert choose([FRONT, BACK], serial, port) == BACK
    with pytest.raises(DeviceFault, match=r"is plugged in$") as refused:
        choose([FRONT], serial, port)
    assert refused.value.code == "no_scanner" and "AB-1" in refused.value.remedy


def test_two_scanners_and_no_binding_are_refused_with_both_bindings():
    with pytest.raises(DeviceFault, match=r"^2 scanners fit this reader$") as refused:
        choose([FRONT, BACK], None, None)
    assert refused.value.code == "several_scanners"
    assert 'serial = "{AB-1}" or serial = "{AB-2}"' in refused.value.remedy


def test_scanners_that_share_a_serial_number_are_told_apart_by_port():
    with pytest.raises(DeviceFault) as refused:
        choose([FRONT, PluggedScanner("05ba:000a", "2-1", "{AB-1}", 2, 2)], "{AB-1}", None)
    assert 'port = "1-1" or port = "2-1"' in refused.value.remedy


@pytest.mark.parametrize(
    ("breakage", "code"),
    [
        ("import ctypes.util; ctypes.util.find_library = lambda name: None", "no_libusb"),
        ("import usb.backend.libusb1 as l; l._check = lambda result, check=l._check: check(-99)", "no_usb"),
    ],
)
def test_a_missing_libusb_is_told_from_one_that_cannot_start(breakage, code):
    program = f"""{breakage}
from edged_drivers.uru4000.host import DeviceFault, SystemHost
try:
    SystemHost().library()
except DeviceFault as fault:
    print(fault.code)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == code
