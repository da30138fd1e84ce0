import numpy as np
import pytest
import usb.core

from edged_drivers.simulated import sensor
from edged_drivers.simulated.fingers import impression
from edged_drivers.simulated.scanner import SimulatedScanner


def test_a_print_that_nobody_reads_is_given_up():
    scanner = SimulatedScanner(patience_s=0.05)
    assert all(left.wait(20) for left in [scanner.present(impression(0, 0)) for _ in range(2)])


def test_an_unknown_fault_is_refused_by_name():
    with pytest.raises(ValueError, match=r"gremlins.*unplugged"):
        SimulatedScanner().inject("gremlins")


@pytest.mark.parametrize(
    ("register", "data"), [(0x100, b"\0"), (0x07, b"\0\0"), (0x4E, b"\0"), (0x2000, bytes(16))]
)
def test_writes_that_could_harm_a_real_scanner_fail_the_test(register, data):
    with pytest.raises(AssertionError, match="must never"):
        usb.core.find(backend=SimulatedScanner()).ctrl_transfer(0x40, 4, register, 0, data)


@pytest.mark.parametrize("shape", [(1, 1), (40, 900), (900, 40), (364, 328), (1200, 1600)])
def test_a_picture_of_any_size_is_laid_without_scaling(shape):
    image = np.full(shape, 250, np.uint8)
    image[-20:, -20:] = 0
    glass = sensor.lay(image)
    assert glass.shape == (364, 328)
    assert np.count_nonzero(glass == 0) == np.count_nonzero(image == 0)
