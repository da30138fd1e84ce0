"""Finding faces and their five landmarks with YuNet, and cutting a face out upright."""

import threading
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image
from edged.traits.face import tilt

Points = NDArray[np.float64]

# The eyes, the tip of the nose and the corners of the mouth, as (x, y) in widths of the aligned picture.
CANON = np.array([(0.32, 0.40), (0.68, 0.40), (0.5, 0.61), (0.35, 0.775), (0.65, 0.775)])
_MIRRORED = [1, 0, 2, 4, 3]

_SCAN_PX = 256  # faces are found down to about a tenth of the picture's longer side
_SCAN_MARGIN_PX = 16  # YuNet misses a face that fills its input
_SCAN_ZOOM = 1.25  # and one that is enlarged into a blur
_CLOSE_PX = 128
_CLOSE_FACE_PX = 80
_SCAN_SCORE = 0.35
_SURE_SCORE = 0.7
_MAX_FACES = 4
_PRESENTER_LEAD = 1.4  # whoever presents looks this much larger than anyone behind them,
_CENTRAL_LEAD = 0.5  # or else stands this many face sizes nearer to the middle than anyone beside them


@dataclass(frozen=True)
class Face:
    landmarks: Points  # [5, (x, y)] in the picture's pixels, in the order of CANON
    score: float  # the detector's confidence, 0 to 1

    @cached_property
    def pose(self) -> Points:
        """The [2, 3] turn, scale and shift that lay CANON closest to the landmarks."""
        canon, seen = CANON @ (1, 1j), self.landmarks @ (1, 1j)
        spread = canon - canon.mean()
        turn = np.vdot(spread, seen) / np.vdot(spread, spread)
        shift = seen.mean() - turn * canon.mean()
        return np.array([(turn.real, -turn.imag, shift.real), (turn.imag, turn.real, shift.imag)])

    @property
    def size_px(self) -> float:
        """The side of the aligned picture: a little more than the width of the head."""
        return float(np.hypot(*self.pose[:, 0]))

    @property
    def centre(self) -> Points:
        return self.pose @ (0.5, 0.5, 1)

    @property
    def upright_landmarks(self) -> Points:
        """The landmarks within the aligned picture, in its widths."""
        pose = self.pose
        return (self.landmarks - pose[:, 2]) @ np.linalg.inv(pose[:, :2]).T


class FaceFinder:
    """Safe on several threads."""

    def __init__(self, detector: bytes) -> None:
        self._scanner = _Network(detector)
        self._closer = _Network(detector)  # a network of its own, as a change of input size is slow

    def faces(self, image: Image) -> list[Face]:
        """The face that presents, or all that might be it, or none."""
        faces: list[Face] = []
        for rough in sorted(self._scan(image), key=lambda face: -face.size_px)[:_MAX_FACES]:
            if faces and faces[0].size_px > _PRESENTER_LEAD * rough.size_px:
                break
            if face := self._look_closer(image, _levelled(image, rough)):
                faces.append(face)
        return _central(faces, image.shape[1])

    def aligned(self, image: Image, size: int) -> Image | None:
        """The face that presents, upright and `size` pixels square; None if there is not exactly one."""
        faces = self.faces(image)
        return cut(image, faces[0], size) if len(faces) == 1 else None

    def _scan(self, image: Image) -> list[Face]:
        scale = min(_SCAN_PX / max(*image.shape, 1), _SCAN_ZOOM)
        if min(image.shape) * scale < _SCAN_MARGIN_PX:
            return []
        small = _brighten(_resize(image, scale))
        padded = np.pad(small, _SCAN_MARGIN_PX, constant_values=int(small.mean()))
        return [
            Face((face.landmarks - _SCAN_MARGIN_PX + 0.5) / scale - 0.5, face.score)
            for face in self._scanner.detect(padded)
        ]

    def _look_closer(self, image: Image, rough: Face) -> Face | None:
        """Landmarks from an upright close-up and its mirror image, whose errors partly cancel."""
        margin = (_CLOSE_PX - _CLOSE_FACE_PX) // 2
        close = _brighten(cut(image, rough, _CLOSE_FACE_PX, margin, flat_beyond=True))
        straight = self._centred(close)
        mirrored = straight and self._centred(close[:, ::-1])
        if not (straight and mirrored) or (score := (straight.score + mirrored.score) / 2) < _SURE_SCORE:
            return None
        unmirrored = mirrored.landmarks[_MIRRORED] * (-1, 1) + (_CLOSE_PX - 1, 0)
        canonical = ((straight.landmarks + unmirrored) / 2 - margin + 0.5) / _CLOSE_FACE_PX
        return Face(canonical @ rough.pose[:, :2].T + rough.pose[:, 2], score)

    def _centred(self, close: Image) -> Face | None:
        for face in self._closer.detect(close):
            if np.hypot(*(face.centre - _CLOSE_PX / 2)) < _CLOSE_FACE_PX / 4:
                return face
        return None


def cut(image: Image, face: Face, size: int, margin: int = 0, *, flat_beyond: bool = False) -> Image:
    """The aligned picture, `size` pixels square and `margin` more all round.

    Beyond the frame its edge is repeated, which adds no contour; the detector prefers `flat_beyond`.
    """
    reach = face.size_px * (0.75 + 1.5 * margin / size) + 2
    corner = np.clip(face.centre - reach, 0, np.array(image.shape[::-1]) - 1).astype(int)
    end = np.maximum(face.centre + reach, corner + 1).astype(int)
    part = image[corner[1] : end[1], corner[0] : end[0]]
    # Shrinking by area first keeps fine detail and sensor noise from aliasing.
    scale = max(min(1.5 * size / face.size_px, 1.0), 1 / min(part.shape))
    to_part = face.pose @ [
        (1 / size, 0, (0.5 - margin) / size),
        (0, 1 / size, (0.5 - margin) / size),
        (0, 0, 1),
    ]
    to_part[:, 2] += 0.5 - corner
    to_part *= scale
    to_part[:, 2] -= 0.5
    side = size + 2 * margin
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    part, border = _resize(part, scale), cv2.BORDER_CONSTANT if flat_beyond else cv2.BORDER_REPLICATE
    upright = cv2.warpAffine(part, to_part, (side, side), None, flags, border, cv2.mean(part))
    return np.asarray(upright, np.uint8)


def _central(faces: list[Face], width_px: int) -> list[Face]:
    """Of faces that are about as near, those that are about as central. People differ in height."""
    aside = [abs(face.centre[0] - width_px / 2) for face in faces]
    return [
        face
        for face, own in zip(faces, aside, strict=True)
        if own - min(aside) < _CENTRAL_LEAD * faces[0].size_px
    ]


def _levelled(image: Image, face: Face) -> Face:
    turn = np.exp(1j * np.radians(tilt.tilt_deg(cut(image, face, tilt.FACE_PX, tilt.MARGIN_PX))))
    points = face.landmarks @ (1, 1j)
    turned = (points - points.mean()) * turn + points.mean()
    return Face(np.column_stack([turned.real, turned.imag]), face.score)


def _resize(image: Image, scale: float) -> Image:
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, None, fx=scale, fy=scale, interpolation=method), np.uint8)


def _brighten(image: Image) -> Image:
    """A dim face must be found, if only to say that it is too dark; a lit one at night must not burn out."""
    headroom = max(1.0, 300 / (float(np.percentile(image[::4, ::4], 99)) + 1))
    return np.asarray(
        cv2.convertScaleAbs(image, alpha=min(110 / (image.mean() + 1), headroom, 6.0)), np.uint8
    )


class _Network:
    """One YuNet, which serves one thread at a time."""

    def __init__(self, model: bytes) -> None:
        # OpenCV 5 warns on standard error about a back end that we never asked for.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        weights, no_config = np.frombuffer(model, np.uint8), np.zeros(0, np.uint8)
        self._yunet = cv2.FaceDetectorYN.create("onnx", weights, no_config, (32, 32), _SCAN_SCORE)
        self._lock = threading.Lock()

    def detect(self, image: Image) -> list[Face]:
        colour = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        with self._lock:
            self._yunet.setInputSize((image.shape[1], image.shape[0]))
            _, rows = self._yunet.detect(colour)
        if rows is None:
            return []
        faces = [Face(row[4:14].reshape(5, 2).astype(np.float64), float(row[14])) for row in rows]
        return [face for face in faces if face.size_px >= 4]
