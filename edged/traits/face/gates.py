"""Whether a face is good enough for a door, and what to change if it is not."""

import numpy as np

from edged.traits.base import Image, Refusal
from edged.traits.face.features import reflectance
from edged.traits.face.finder import CANON, Face
from edged.transforms import directional
from edged.transforms.directional import Floats

NO_FACE = Refusal("no_face", "Look at the camera.")
SEVERAL_FACES = Refusal("several_faces", "Step up to the camera one at a time.")
_TOO_FAR = Refusal("too_far", "Come closer.")
_CUT_OFF = Refusal("cut_by_edge", "Move to the middle of the picture.")
_TOO_DARK = Refusal("too_dark", "More light must fall on the face.")
_TOO_BRIGHT = Refusal("too_bright", "Less light must fall on the face.")
_TURNED = Refusal("turned_away", "Look straight at the camera.")
_BLURRED = Refusal("blurred", "Hold still.")

# Each pair is the limit, then the value beyond which a picture gets no better. The limits lie just
# outside the 99th percentile of orl, georgia-tech, faces94 and faces96.
_SIZE_PX = (52.0, 130.0)
_EDGE_GAP = (0.085, 0.2)  # from the outermost landmark to the frame's edge, in face sizes
_BRIGHTNESS = (26.0, 80.0)
_GLARE = (0.3, 0.0)  # the share of the face that is white
_YAW = (0.1, 0.0)  # how far the nose stands to one side, in face sizes
_ROLL_DEG = (35.0, 5.0)
_CONFIDENCE = (0.8, 0.9)  # the detector doubts a face that is upside down or in profile
_SMEAR = (1.8, 1.2)  # how many times finer the detail is one way than the other; motion does that
_UPRIGHT_DETAIL = 0.65  # a still face has less detail across than down
_SHARPNESS = (0.56, 0.9)  # the strength of pyramid level 2 over that of level 3
_INNER = np.s_[22:78, 22:70]  # brows to chin


def judge(frame_shape: tuple[int, ...], face: Face, picture: Image) -> tuple[Refusal | None, float]:
    """The first gate that the face fails, if any, and its quality from 0 to 1."""
    far_corner = np.array(frame_shape[::-1]) - 1
    edge_gap = np.minimum(face.landmarks, far_corner - face.landmarks).min() / face.size_px
    across = face.upright_landmarks[:, 0] - CANON[:, 0]
    _, fine, coarse = (level[_INNER] for level in directional.pyramid(reflectance(picture), 3))
    margins = [
        (_TOO_FAR, _margin(face.size_px, _SIZE_PX)),
        (_CUT_OFF, _margin(edge_gap, _EDGE_GAP)),
        (_TOO_DARK, _margin(picture[_INNER].mean(), _BRIGHTNESS)),
        (_TOO_BRIGHT, _margin((picture[_INNER] >= 250).mean(), _GLARE)),
        (_TURNED, _margin(abs(across[2] - across[[0, 1, 3, 4]].mean()), _YAW)),
        (_TURNED, _margin(abs(np.angle(complex(*face.pose[:, 0]), deg=True)), _ROLL_DEG)),
        (_BLURRED, _margin(fine.std() / (coarse.std() + 1e-6), _SHARPNESS)),
        (_BLURRED, _margin(_smear(fine), _SMEAR)),
        (_TURNED, _margin(face.score, _CONFIDENCE)),
    ]
    refusal = next((refusal for refusal, margin in margins if margin < 0), None)
    goodness = np.clip([margin for _, margin in margins], 0, 1)
    return refusal, float(goodness.mean() + goodness.min()) / 2


def _margin(value: float, scale: tuple[float, float]) -> float:
    limit, best = scale
    return float(value - limit) / (best - limit)


def _smear(band: Floats) -> float:
    across, down = (float(np.diff(band, axis=axis).std()) + 1e-6 for axis in (1, 0))
    ratio = across / down / _UPRIGHT_DETAIL
    return max(ratio, 1 / ratio)
