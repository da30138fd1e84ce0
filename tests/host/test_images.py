import numpy as np
import PIL.Image
import pytest

from edged.host.images import ImageError, read_image

GREY = np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8)


def turned(path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(GREY)).save(path, exif=exif)


SAVERS = {
    "colour.bmp": lambda path: PIL.Image.fromarray(GREY).convert("RGB").save(path),
    "alpha.png": lambda path: PIL.Image.fromarray(GREY).convert("RGBA").save(path),
    "palette.png": lambda path: PIL.Image.fromarray(GREY).convert("P").save(path),
    "deep.png": lambda path: PIL.Image.fromarray(GREY.astype(np.uint16) * 257).save(path),
    "deep.tif": lambda path: PIL.Image.fromarray(GREY.astype(np.uint16) << 8).save(path),
    "8-of-16-bits.png": lambda path: PIL.Image.fromarray(GREY.astype(np.uint16)).save(path),
    "10-of-16-bits.tif": lambda path: PIL.Image.fromarray(GREY.astype(np.uint16) << 2).save(path),
    "12-of-16-bits.png": lambda path: PIL.Image.fromarray(GREY.astype(np.uint16) << 4).save(path),
    "turned.png": turned,
    "turned.TIFF": turned,
    "misnamed.jpg": lambda path: PIL.Image.fromarray(GREY).save(path, "PNG"),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_picture_reads_the_same_however_it_was_saved(tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name), GREY)


@pytest.mark.parametrize("form", ["PNG", "JPEG", "TIFF", "BMP"])
def test_a_cut_off_picture_is_refused(tmp_path, form):
    path = tmp_path / "picture"
    PIL.Image.fromarray(GREY).save(path, form)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(ImageError, match="damaged"):
        read_image(path)


@pytest.mark.parametrize("side", [8_000, 60_000])
def test_an_oversized_picture_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "huge.pgm").write_bytes(f"P5 {side} {side} 255\n".encode())
    with pytest.raises(ImageError, match="too large"):
        read_image(tmp_path / "huge.pgm")
