"""How far a head leans to one side. YuNet's landmarks show only about half of it."""

import cv2
import numpy as np

from edged.traits.base import Image
from edged.traits.face.features import reflectance

FACE_PX, MARGIN_PX = 40, 4
_STEP_DEG = 6
_ANGLES_DEG = range(-30, 31, _STEP_DEG)
_MIDDLE_PX = (FACE_PX + 2 * MARGIN_PX - 1) / 2
_CORNER_PX, _SIZE_PX = (6, 10), (36, 30)  # brows to mouth
_SLACK_PX = 5  # a turned face has its axis off the middle


def tilt_deg(picture: Image) -> float:
    """The clockwise angle about which a roughly aligned face is most nearly its own mirror image."""
    smooth = cv2.GaussianBlur(reflectance(picture), (0, 0), 0.8)
    symmetry = []
    for angle_deg in _ANGLES_DEG:
        turn = cv2.getRotationMatrix2D((_MIDDLE_PX, _MIDDLE_PX), angle_deg, 1)
        turn[:, 2] -= _CORNER_PX
        # Steps down the face stay symmetric when the light comes from one side.
        level = cv2.warpAffine(smooth, turn, _SIZE_PX, borderMode=cv2.BORDER_REPLICATE)
        steps = np.asarray(level[2:] - level[:-2], np.float32)
        steps /= np.sqrt(np.abs(steps) + 0.02)
        mirrored = steps[:, ::-1][:, _SLACK_PX:-_SLACK_PX]
        symmetry.append(float(cv2.matchTemplate(steps, mirrored, cv2.TM_CCORR_NORMED).max()))
    peak = int(np.clip(np.argmax(symmetry), 1, len(symmetry) - 2))
    before, at, after = symmetry[peak - 1 : peak + 2]
    between = (after - before) / (2 * max(2 * at - before - after, 1e-9))
    return _ANGLES_DEG[peak] + _STEP_DEG * min(max(between, -1), 1)
