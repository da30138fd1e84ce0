"""What a door refuses, and why."""

import numpy as np

from edged.traits.base import Refusal
from edged.traits.finger.ridges import STEP, Ridges
from edged.transforms.directional import Floats

BLANK = Refusal("blank", "Lay your finger flat on the glass and press lightly.")
NOISY = Refusal(
    "noisy", "The picture is noise. Try again; if it stays so, unplug the scanner and plug it in again."
)
SMEARED = Refusal("smeared", "Dry your finger, wipe the glass, and hold still.")
PARTIAL = Refusal("partial", "Cover more of the glass, with the middle of your fingertip.")
NOT_A_FINGER = Refusal("not_a_finger", "Lay one fingertip flat on the glass.")
_PIXELS_PER_MM2 = (500 / 25.4) ** 2


def judge(contrast: Floats, ridges: Ridges, minutiae: Floats) -> Refusal | None:
    on = ridges.quality > 0
    area_mm2 = on.sum() * STEP**2 / _PIXELS_PER_MM2
    if np.quantile(contrast, 0.9) < 1:
        return BLANK
    if area_mm2 < 20 or ridges.quality[on].mean() < 0.53:
        return NOISY if np.quantile(contrast, 0.2) > 5 else SMEARED
    if area_mm2 < 70:
        return PARTIAL
    if abs(np.exp(2j * ridges.direction[on]).mean()) > 0.9 or (minutiae[3] > 0.4).sum() < 6:
        return NOT_A_FINGER
    return None
