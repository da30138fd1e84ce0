"""Correcting the geometry that a store of format 1 holds beside a scanner's frame."""

from dataclasses import replace

from edged_drivers.events import Geometry
from edged_drivers.uru4000.protocol import CORNERS, MODELS, TURNED

_TURNED_IN_FORMAT_1 = "05ba:000a"


def corrected(device: str, geometry: Geometry) -> Geometry:
    """The geometry that the driver now gives a frame of that `Frame.device`.

    Format 1 left all models but one unturned by default, which doubles their perspective where it should
    undo it. A geometry with fitted corners was measured on its scanner, and stays.
    """
    usb_id = device.partition(" ")[0]
    by_default = usb_id in MODELS and usb_id != _TURNED_IN_FORMAT_1 and geometry.corners == CORNERS
    return replace(geometry, turned=TURNED) if by_default else geometry
