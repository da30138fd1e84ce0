import numpy as np
import pytest

from edged.transforms import contourlet, ladder, pyramid

ROOT2 = np.sqrt(2)


def convolve(x, taps, delay, twist=0):
    """Separable and periodic; a row that wraps moves by `twist` columns."""
    x = sum(tap * np.roll(x, k - delay, axis=1) for k, tap in enumerate(taps))
    tall = np.vstack([x, np.roll(x, twist, axis=1)])
    return sum(tap * np.roll(tall, k - delay, axis=0) for k, tap in enumerate(taps))[: len(x)]


def plain_fan(x, split):
    rows, columns = x.shape
    i, j = np.indices((rows // 2, columns) if split in ("Qr", 0, 1) else (rows, columns // 2))
    parts = []
    for e in (0, 1):
        u, v = (i + j + e) % columns, (i + j + e) % rows
        row, column = {
            "Qr": (2 * i + e - u, u),
            "Qc": (v, 2 * j + e - v),
            0: (2 * i + e, i + j + e),
            1: (2 * i + e, j - i),
            2: (i + j + e, 2 * j + e),
            3: (i - j, 2 * j + e),
        }[split]
        parts.append(x[row % rows, column % columns])
    taps = np.concatenate([ladder.TAPS, -ladder.TAPS[::-1]])
    twist = columns // 2 if split == "Qr" else 0
    y0 = (parts[0] - convolve(parts[1], taps, 5, twist)) / ROOT2
    return [-ROOT2 * parts[1] - convolve(y0, taps, 6, twist), y0]


def plain_directions(bandpass, depth):
    z = [band for fan in plain_fan(bandpass, "Qr")[::-1] for band in plain_fan(fan, "Qc")]
    for _ in range(depth - 2):
        z = [band for k, x in enumerate(z) for band in plain_fan(x, k % 2 + 2 * (k >= len(z) // 2))]
    half = len(z) // 2
    for k in range(half if depth > 2 else 0):
        slope = 2 * (k // 2) + 1 - half // 2
        z[k] = np.array([np.roll(row, -slope * i) for i, row in enumerate(z[k])])
        z[half + k] = np.array([np.roll(column, -slope * j) for j, column in enumerate(z[half + k].T)]).T
    return z[:half] + z[half:][::-1]


def plain_contourlet(image, levels):
    h, g = (np.concatenate([taps[:0:-1], taps]) for taps in (pyramid.ANALYSIS, pyramid.SYNTHESIS))
    bands = []
    for depth in levels[::-1]:
        coarse = convolve(image, h, 4)[::2, ::2]
        bands.insert(0, plain_directions(image - convolve(np.kron(coarse, [[1, 0], [0, 0]]), g, 3), depth))
        image = coarse
    return image, bands


SHAPES = [
    ((2, 2), (2,)),
    ((16, 16), (2, 3, 4, 5)),
    ((6, 10), (2,)),
    ((48, 80), (3, 4)),
    ((96, 32), (4, 2, 5)),
    ((32, 64), (6,)),
]


def test_agrees_with_the_toolbox(shared):
    reference = np.load(shared / "contourlet/reference.npz")
    c = contourlet.decompose(reference["image"], levels=(2, 3, 4, 5))
    assert [len(level) for level in c.bands] == [4, 8, 16, 32]
    np.testing.assert_allclose(c.lowpass, reference["lowpass"], rtol=0, atol=1e-9)
    for level, bands in enumerate(c.bands):
        for direction, band in enumerate(bands):
            np.testing.assert_allclose(band, reference[f"band_{level}_{direction:02}"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(contourlet.reconstruct(c), reference["image"], rtol=0, atol=1e-9)


@pytest.mark.parametrize(("shape", "levels"), SHAPES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-10), (np.float32, 1e-4)])
def test_agrees_with_plain_numpy_keeps_the_type_and_inverts(shape, levels, dtype, tolerance):
    image = np.random.default_rng(1).normal(size=shape).astype(dtype)
    c = contourlet.decompose(image, levels)
    lowpass, bands = plain_contourlet(image.astype(float), levels)
    for ours, plain in zip([[c.lowpass], *c.bands], [[lowpass], *bands], strict=True):
        for band, expected in zip(ours, plain, strict=True):
            assert band.dtype == dtype
            np.testing.assert_allclose(band, expected, rtol=0, atol=tolerance)
    back = contourlet.reconstruct(c)
    assert back.dtype == dtype
    np.testing.assert_allclose(back, image, rtol=0, atol=tolerance)


@pytest.mark.parametrize("shape", [(128, 128), (64, 192)])
@pytest.mark.parametrize(("direction", "degrees"), list(enumerate([-37, -14, 14, 37, 53, 76, 104, 127])))
def test_a_grating_lands_in_the_band_of_its_angle(shape, direction, degrees):
    row, column = np.indices(shape)
    angle = np.radians(degrees)
    c = contourlet.decompose(np.cos(2.4 * (column * np.cos(angle) + row * np.sin(angle))), (3,))
    assert np.argmax([np.square(band).sum() for band in c.bands[0]]) == direction


def test_takes_bytes_and_views_and_alters_nothing():
    image = np.random.default_rng(2).integers(0, 256, (64, 64), np.uint8)[::2, ::-1].T
    c = contourlet.decompose(image, (2, 3))
    first = contourlet.reconstruct(c)
    np.testing.assert_allclose(first, image, atol=1e-9)
    np.testing.assert_array_equal(contourlet.reconstruct(c), first)


@pytest.mark.parametrize(
    ("image", "levels", "message"),
    [
        (np.zeros((250, 256)), (2, 3, 4, 5), "multiples of 16"),
        (np.zeros((32, 32)), (6, 2), "multiples of 64"),
        (np.zeros((32, 32, 3)), (2,), "grey"),
        (np.zeros((0, 32)), (2,), "grey"),
        (np.zeros((32, 32), complex), (2,), "real"),
        (np.zeros((32, 32)), (), "one or more"),
        (np.zeros((32, 32)), (1, 2), "from 2"),
        (np.zeros((32, 32)), (2.5,), "whole"),
    ],
)
def test_what_does_not_fit_is_refused(image, levels, message):
    with pytest.raises(contourlet.ShapeError, match=message):
        contourlet.decompose(image, levels)


def test_misshapen_sub_bands_are_refused():
    c = contourlet.decompose(np.zeros((32, 32)), (2, 3))
    c.bands[1][5] = c.bands[1][5].T
    with pytest.raises(contourlet.ShapeError, match="sub-band 5 of level 1"):
        contourlet.reconstruct(c)
    c.bands[0].pop()
    with pytest.raises(contourlet.ShapeError, match="3 sub-bands"):
        contourlet.reconstruct(c)
