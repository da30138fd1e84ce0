"""The published finger method's region: an enhanced, binarised square around the core."""

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Image

Plane = NDArray[np.float32]

REGION_PX = 128

_BLOCK_PX = 32
_SPECTRUM_POWER = 0.15  # the best of 0.15, 0.45 and 1 on U.are.U prints
_BINARISING_PX = 15
_CELL_PX = 4  # the flow is worked out on cells of this size
_FLOW_CELLS = 2.0
_CURVATURE_CELLS = 3.0  # this and the line above: the best of four settings on U.are.U prints
_OUTLINE_CELLS = 5.0
_LEAST_CONTRAST = 4.0  # grey levels a pixel
_LEAST_COHERENCE = 0.4


def enhance(image: Image) -> Image:
    """Equalise, strengthen each block's strongest frequencies, and binarise against the local mean."""
    rows, columns = image.shape
    half = _BLOCK_PX // 2
    padding = (half, half + -rows % half), (half, half + -columns % half)
    padded = np.pad(cv2.equalizeHist(image), padding, "edge").astype(np.float32)
    blocks = np.lib.stride_tricks.sliding_window_view(padded, (_BLOCK_PX, _BLOCK_PX))[::half, ::half]
    spectra = np.fft.rfft2(blocks - blocks.mean(axis=(2, 3), keepdims=True))
    # Blocks overlap, and each gives only its middle, where the transform's wrapping does no harm.
    middle = slice(half // 2, half + half // 2)
    sharpened = np.fft.irfft2(spectra * np.abs(spectra) ** _SPECTRUM_POWER)[:, :, middle, middle]
    mosaic = sharpened.transpose(0, 2, 1, 3).reshape(half * len(blocks), -1)
    ridges = mosaic[half // 2 :, half // 2 :][:rows, :columns]
    light: NDArray[np.bool_] = ridges >= cv2.blur(ridges, (_BINARISING_PX, _BINARISING_PX))
    return light.astype(np.uint8) * np.uint8(255)


def ridge_cells(image: Image) -> NDArray[np.bool_]:
    """[row, column] of cells: inside the outline of the ridges. Blank and noisy pictures have none."""
    flow, energy = _flow(image)
    strong = energy > max(_LEAST_CONTRAST**2, 0.1 * float(np.quantile(energy, 0.9)))
    ridged = (strong & (np.abs(flow) > _LEAST_COHERENCE * energy)).astype(np.float32)
    solid = (cv2.GaussianBlur(ridged, (0, 0), _OUTLINE_CELLS) > 0.5).astype(np.uint8)
    if solid.any():  # the flow at a core is not coherent, but the flow around it is
        cv2.fillConvexPoly(solid, cv2.convexHull(cv2.findNonZero(solid)), 1)
    return solid.astype(bool)


def core(binary: Image, ridged: NDArray[np.bool_]) -> tuple[float, float]:
    """(x, y) where the ridges curve most: where their doubled angle turns once around the point."""
    flow, _ = _flow(binary)
    direction = ridged * flow / (np.abs(flow) + 1e-6)
    reach = np.arange(-3 * _CURVATURE_CELLS, 3 * _CURVATURE_CELLS + 1)
    bell = np.exp(-0.5 * (reach / _CURVATURE_CELLS) ** 2)

    def moment(plane: Plane, along_x: bool) -> Plane:
        across, down = (reach * bell, bell) if along_x else (bell, reach * bell)
        return np.asarray(cv2.sepFilter2D(plane, -1, across, down, borderType=cv2.BORDER_CONSTANT))

    real, imaginary = direction.real.copy(), direction.imag.copy()
    # Correlation with x + iy (Nilsson and Bigun, 2003), less that with x - iy, which an edge excites too.
    xr, yr, xi, yi = (
        moment(real, True),
        moment(real, False),
        moment(imaginary, True),
        moment(imaginary, False),
    )
    turn = (xr + yi) + 1j * (xi - yr)
    curvature = np.abs(turn) - np.hypot(xr - yi, xi + yr)
    row, column = np.unravel_index(np.where(ridged, curvature, -np.inf).argmax(), ridged.shape)
    # The response peaks among the ridges that arch over the core, and its phase points back at the core.
    place = complex(column + 0.5, row + 0.5) - 1.3 * _CURVATURE_CELLS * np.exp(
        1j * np.angle(turn[row, column])
    )
    x, y = np.clip([place.real, place.imag], 0.5, np.array(ridged.shape[::-1]) - 0.5) * _CELL_PX
    return float(x), float(y)


def around(binary: Image, centre: tuple[float, float]) -> Image:
    """Mid-grey beyond the picture, which adds no energy."""
    left, top = round(centre[0]), round(centre[1])
    return np.pad(binary, REGION_PX // 2, constant_values=128)[top : top + REGION_PX, left : left + REGION_PX]


def cover(ridged: NDArray[np.bool_], centre: tuple[float, float]) -> float:
    """The share of the region around a point that has ridges."""
    side = REGION_PX // _CELL_PX
    left, top = int(centre[0] / _CELL_PX), int(centre[1] / _CELL_PX)
    return float(np.pad(ridged, side // 2)[top : top + side, left : left + side].mean())


def _flow(image: Image) -> tuple[NDArray[np.complex64], Plane]:
    """For each cell, the mean squared gradient: as a complex number, and as a length."""
    dx, dy = (cv2.Sobel(image, cv2.CV_32F, x, 1 - x, scale=1 / 8) for x in (1, 0))
    products = cv2.merge([dx * dx - dy * dy, 2 * dx * dy, dx * dx + dy * dy])
    size = image.shape[1] // _CELL_PX, image.shape[0] // _CELL_PX
    cells = cv2.GaussianBlur(cv2.resize(products, size, interpolation=cv2.INTER_AREA), (0, 0), _FLOW_CELLS)
    return np.asarray(cells[..., 0] + 1j * cells[..., 1], np.complex64), np.asarray(cells[..., 2], np.float32)
