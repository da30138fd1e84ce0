"""One step of the Laplacian pyramid, with the CDF 9/7 filters and periodic edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edged.host.jit import inline, kernel

Plane = NDArray[np.floating[Any]]

# Both are symmetric, and are given from the centre outwards.
ANALYSIS = np.array(
    [0.8526986790094, 0.37740285561265, -0.11062440441842, -0.02384946501938, 0.037828455506995]
)
SYNTHESIS = np.array([0.78848561640566, 0.41809227322221, -0.040689417609558, -0.064538882628938])


def analyse(image: Plane) -> tuple[Plane, Plane]:
    """The coarse image, of half the size, and the band-pass image that it leaves over."""
    coarse = _reduce(image, ANALYSIS.astype(image.dtype))
    return coarse, _add_expanded(image, -coarse, SYNTHESIS.astype(image.dtype))


def synthesise(coarse: Plane, bandpass: Plane) -> Plane:
    """The dual-frame inverse (Do and Vetterli, 2003), which is the best one for altered coefficients."""
    leak = _reduce(bandpass, ANALYSIS.astype(bandpass.dtype))
    return _add_expanded(bandpass, coarse - leak, SYNTHESIS.astype(bandpass.dtype))


@inline
def _wrap(line: Plane, margin: int) -> None:
    """Fill a margin at each end of a line with the periodic continuation of what lies between."""
    width = len(line) - 2 * margin
    for j in range(margin):
        line[margin - 1 - j] = line[margin - 1 - j + width]
        line[margin + width + j] = line[margin + j]


@kernel
def _reduce(x: Plane, taps: Plane) -> Plane:
    """[M, N] -> [M/2, N/2]: low-pass, and keep the even rows and columns."""
    rows, columns = x.shape
    h0, h1, h2, h3, h4 = taps[0], taps[1], taps[2], taps[3], taps[4]
    coarse = np.empty((rows // 2, columns // 2), x.dtype)
    line = np.empty(columns + 8, x.dtype)
    for i in range(rows // 2):
        r = 2 * i
        up1, up2, up3, up4 = (r - 1) % rows, (r - 2) % rows, (r - 3) % rows, (r - 4) % rows
        down1, down2, down3, down4 = r + 1, (r + 2) % rows, (r + 3) % rows, (r + 4) % rows
        for j in range(columns):
            line[j + 4] = (
                h0 * x[r, j]
                + h1 * (x[up1, j] + x[down1, j])
                + h2 * (x[up2, j] + x[down2, j])
                + h3 * (x[up3, j] + x[down3, j])
                + h4 * (x[up4, j] + x[down4, j])
            )
        _wrap(line, 4)
        for j in range(columns // 2):
            c = 2 * j
            coarse[i, j] = (
                h0 * line[c + 4]
                + h1 * (line[c + 3] + line[c + 5])
                + h2 * (line[c + 2] + line[c + 6])
                + h3 * (line[c + 1] + line[c + 7])
                + h4 * (line[c] + line[c + 8])
            )
    return coarse


@kernel
def _add_expanded(x: Plane, coarse: Plane, taps: Plane) -> Plane:
    """x [M, N] plus coarse [M/2, N/2], which is put back in the even places and interpolated."""
    rows, columns = coarse.shape
    g0, g1, g2, g3 = taps[0], taps[1], taps[2], taps[3]
    total = np.empty_like(x)
    line = np.empty(columns + 4, x.dtype)
    for i in range(2 * rows):
        r = i // 2
        up, down1, down2 = (r - 1) % rows, (r + 1) % rows, (r + 2) % rows
        if i % 2 == 0:
            for j in range(columns):
                line[j + 2] = g0 * coarse[r, j] + g2 * (coarse[up, j] + coarse[down1, j])
        else:
            for j in range(columns):
                line[j + 2] = g1 * (coarse[r, j] + coarse[down1, j]) + g3 * (coarse[up, j] + coarse[down2, j])
        _wrap(line, 2)
        for j in range(columns):
            left, here, right, beyond = line[j + 1], line[j + 2], line[j + 3], line[j + 4]
            total[i, 2 * j] = x[i, 2 * j] + g0 * here + g2 * (left + right)
            total[i, 2 * j + 1] = x[i, 2 * j + 1] + g1 * (here + right) + g3 * (left + beyond)
    return total
