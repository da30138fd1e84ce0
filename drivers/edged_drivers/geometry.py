"""From a device's picture to an upright one."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged_drivers.events import Corners, Geometry

WIDTH, HEIGHT = 328, 364
"""A rectified fingerprint, at 500 dpi."""
WINDOW: Corners = ((39, 0), (288, 0), (327, 363), (1, 363))
"""The scanner's window in that picture: the sensor looks at the glass from an angle."""


def homography(corners: Corners) -> NDArray[np.float64]:
    """The 3 x 3 matrix from a turned frame with these corners to the rectified picture."""
    matrix = cv2.getPerspectiveTransform(np.array(corners, np.float32), np.array(WINDOW, np.float32))
    return np.asarray(matrix, np.float64)


def upright(pixels: NDArray[np.uint8], geometry: Geometry) -> NDArray[np.uint8]:
    """Turn and unmirror; with corners, also rectify to 500 dpi, white outside the window."""
    if geometry.turned:
        pixels = pixels[::-1, ::-1]
    if geometry.mirrored:
        pixels = pixels[:, ::-1]
    pixels = np.ascontiguousarray(pixels)
    if geometry.corners is None:
        return pixels
    # A frame has only seven rows to a ridge, so bilinear sampling would flatten the ridges.
    flat = cv2.warpPerspective(
        pixels, homography(geometry.corners), (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC, borderValue=(255,)
    )
    return np.asarray(flat, np.uint8)
