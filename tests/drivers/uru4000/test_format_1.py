import pytest

from edged_drivers.events import Geometry
from edged_drivers.geometry import upright
from edged_drivers.simulated import sensor
from edged_drivers.simulated.fingers import impression
from edged_drivers.uru4000.format_1 import corrected
from edged_drivers.uru4000.protocol import CORNERS
from edged_drivers.uru4000.scanner import ScannerSettings
from tests.traits.finger.prints import extract, fmr, touch

UNTURNED = Geometry(corners=CORNERS)


def test_a_frame_stored_unturned_matches_better_once_corrected():
    pixels = ~sensor.see(impression(0, 0), turned=True)
    geometry = corrected("045e:00ca 1-2", UNTURNED)
    assert geometry == ScannerSettings().geometry()
    right, wrong = (fmr(extract(upright(pixels, one)).template, touch(0, 1)) for one in (geometry, UNTURNED))
    assert right < min(wrong, 1e-8)


@pytest.mark.parametrize(
    ("device", "geometry"),
    [
        ("05ba:000a 1-2", UNTURNED),
        ("045e:00ca 1-2", Geometry(corners=((1, 2), (370, 3), (371, 280), (4, 281)))),
        ("file", Geometry()),
    ],
)
def test_a_geometry_that_was_set_or_is_no_scanners_stays(device, geometry):
    assert corrected(device, geometry) == geometry
