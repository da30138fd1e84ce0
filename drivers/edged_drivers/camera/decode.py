"""From what a capture retrieves to a whole picture, or to none.

The kernel flags a damaged frame and may pass it on, but OpenCV hides the flag and makes up the missing part.
So JPEG frames are taken as they came, and judged here.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged_drivers.camera.v4l2 import Capture

Pixels = NDArray[np.uint8]

_END_OF_IMAGE = b"\xff\xd9"
_FILLER = 128  # what libjpeg puts where the data ran out
_BLOCK_PX = 8


def sparse(pixels: Pixels) -> Pixels:
    """One pixel of each JPEG block: enough to judge a frame by, at a small part of the cost."""
    rows, columns = (max(side // _BLOCK_PX, 1) for side in pixels.shape[:2])
    return np.asarray(cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_NEAREST), np.uint8)


def decode(capture: Capture) -> Pixels | None:
    """RGB, or grey if the frame has no colour. None if it is damaged."""
    try:
        retrieved, picture = capture.retrieve()
        if retrieved and picture is not None and len(picture) == 1:
            picture = _from_jpeg(picture)
        if not retrieved or picture is None:
            return None
        sample = sparse(picture)
        coloured = (sample[..., 0] != sample[..., 1]).any() or (sample[..., 1] != sample[..., 2]).any()
        return np.asarray(
            cv2.cvtColor(picture, cv2.COLOR_BGR2RGB if coloured else cv2.COLOR_BGR2GRAY), np.uint8
        )
    except cv2.error:
        return None


def _from_jpeg(data: Pixels) -> Pixels | None:
    """BGR. A frame that was cut short has no end mark, and one that lost a packet has rows of filler."""
    if data.tobytes().rfind(_END_OF_IMAGE) < 0:
        return None
    picture = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if picture is None:
        return None
    pixels = np.asarray(picture, np.uint8)
    return None if (sparse(pixels) == _FILLER).all(axis=(1, 2)).any() else pixels
