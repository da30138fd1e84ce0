"""Fitting a scanner's geometry to the imprint of a rectangular block of known size."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edged_drivers.events import Geometry
from edged_drivers.geometry import WINDOW
from edged_drivers.uru4000.protocol import COLUMNS, CORNERS, ROWS

Points = NDArray[np.float64]  # [point, (x, y)]

PIXELS_PER_MM = 500 / 25.4
SMALLEST_SHARE = 0.08  # of the frame
MOST_ROUGHNESS = 2.0  # pixels, of a side about its line


@dataclass(frozen=True)
class Fit:
    geometry: Geometry
    spread: float  # how far any one imprint's corner lies from the fitted one, in pixels


def outline(picture: NDArray[np.uint8], bare: NDArray[np.uint8]) -> Points | None:
    """The block's corners in the sensor's picture, clockwise from top left; None if it is not all there."""
    contact = cv2.medianBlur(cv2.subtract(picture, bare), 5)
    _, mask = cv2.threshold(contact, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < SMALLEST_SHARE * picture.size:
        return None
    edge = contour[:, 0].astype(np.float64)
    rough = cv2.approxPolyDP(cv2.convexHull(contour), 0.03 * cv2.arcLength(contour, True), True)[:, 0]
    if len(rough) != 4 or (edge.min(axis=0) < (16, 3)).any() or (edge.max(axis=0) > (365, ROWS - 3)).any():
        return None
    centre = rough.mean(axis=0)
    rough = rough[np.argsort(np.arctan2(*(rough - centre).T[::-1]))].astype(np.float64)
    sides = [_side(edge, rough[index - 1], rough[index], centre) for index in range(4)]
    if max(roughness for _, roughness in sides) > MOST_ROUGHNESS:
        return None
    lines = np.array([line for line, _ in sides])
    meetings = np.cross(lines, np.roll(lines, -1, axis=0))
    return np.asarray(meetings[:, :2] / meetings[:, 2:], np.float64)


def _side(edge: Points, start: Points, end: Points, centre: Points) -> tuple[NDArray[np.float64], float]:
    """The line along the middle of one side, since rubber's corners are round, and how rough that side is."""
    length = np.linalg.norm(end - start)
    along = (end - start) / length
    run, rise = (edge - start) @ along, (edge - start) @ (along[1], -along[0])
    points = edge[(np.abs(run / length - 0.5) < 0.35) & (np.abs(rise) < 0.2 * length)]
    middle = points.mean(axis=0)
    normal = np.linalg.svd(points - middle, full_matrices=False)[2][1]
    normal *= np.sign(normal @ (middle - centre))
    # A contour runs through the centres of the last pixels inside.
    return np.append(normal, -normal @ middle - 0.5), float(np.std(points @ normal))


def fit(outlines: Sequence[Points], width_mm: float, length_mm: float) -> Fit:
    """The geometry under which these outlines are rectangles of that size, the length along the window's."""
    block = PIXELS_PER_MM * np.array([(0, 0), (width_mm, 0), (width_mm, length_mm), (0, length_mm)])
    # Upright is the way round in which a frame's top row spans less glass than its bottom row.
    windows = np.array([_apply(_between(found, block), np.array(CORNERS, float)) for found in outlines])
    top, bottom = (np.linalg.norm(windows[:, a] - windows[:, b], axis=1).sum() for a, b in ((0, 1), (2, 3)))
    turned = bool(top > bottom)
    if turned:
        outlines = [np.roll((COLUMNS - 1, ROWS - 1) - found, 2, axis=0) for found in outlines]
    fits = np.array([_corners(_between(found, block)) for found in outlines])
    corners = fits.mean(axis=0)
    geometry = Geometry(turned=turned, corners=tuple((round(x, 1), round(y, 1)) for x, y in corners.tolist()))
    return Fit(geometry, float(np.linalg.norm(fits - corners, axis=2).max()))


def _corners(to_glass: NDArray[np.float64]) -> Points:
    """Where the block lay is unknown, so the rectified picture is laid on the glass as it fits best."""
    seen = _apply(to_glass, np.array(CORNERS, float)) @ (1, 1j)
    window = np.array(WINDOW) @ (1, 1j)
    window -= window.mean()
    turn = np.vdot(window, seen - seen.mean())
    laid = window * turn / abs(turn) + seen.mean()
    return _apply(np.linalg.inv(to_glass).astype(np.float64), np.column_stack([laid.real, laid.imag]))


def _between(source: Points, target: Points) -> NDArray[np.float64]:
    return np.asarray(
        cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32)), np.float64
    )


def _apply(matrix: NDArray[np.float64], points: Points) -> Points:
    return np.asarray(cv2.perspectiveTransform(points[None], matrix)[0], np.float64)
