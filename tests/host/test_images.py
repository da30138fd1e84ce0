import sys

import numpy as np
import PIL.Image
import pytest

from edged.host.images import MAX_PAGES, ImageError, read_image, read_pages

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
    "float.tif": lambda path: PIL.Image.fromarray(GREY / np.float32(255)).save(path),
    "float-levels.tif": lambda path: PIL.Image.fromarray(GREY.astype(np.float32)).save(path),
    "signed.tif": lambda path: PIL.Image.fromarray((GREY.astype(np.int32) - 128) << 16).save(path),
    "lossless.jp2": lambda path: PIL.Image.fromarray(GREY).save(path),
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


PRINT = np.pad(GREY, 5, constant_values=255)
WHITE = np.full_like(PRINT, 255)


@pytest.mark.parametrize(
    "planes",
    [(WHITE, PRINT), (WHITE, ~PRINT), (~WHITE, ~PRINT), (PRINT, PRINT), (PRINT, PRINT, PRINT, PRINT)],
    ids=["white, ground opaque", "white, ink opaque", "black, ink opaque", "in both", "in all four"],
)
def test_a_print_in_the_alpha_channel_is_read(tmp_path, planes):
    PIL.Image.fromarray(np.dstack(planes)).save(tmp_path / "print.png")
    assert np.array_equal(read_image(tmp_path / "print.png"), PRINT)


def test_a_cut_out_lies_on_white(tmp_path):
    PIL.Image.fromarray(np.dstack([np.pad(GREY, 5), np.pad(WHITE[5:-5, 5:-5], 5)])).save(tmp_path / "cut.png")
    assert np.array_equal(read_image(tmp_path / "cut.png"), PRINT)


def test_every_full_size_page_is_a_picture(tmp_path):
    thumbnail, *others = (PIL.Image.fromarray(page) for page in (GREY[::4, ::4], GREY, ~GREY))
    thumbnail.save(tmp_path / "pages.tif", save_all=True, append_images=others)
    pages = read_pages(tmp_path / "pages.tif")
    assert [page.number for page in pages] == [2, 3]
    assert np.array_equal([page.pixels for page in pages], [GREY, ~GREY])
    thumbnail.save(tmp_path / "book.tif", save_all=True, append_images=[thumbnail] * MAX_PAGES)
    with pytest.raises(ImageError, match="pages"):
        read_pages(tmp_path / "book.tif")


def save_wsq(picture, path):
    """Through the package's codec, since its plug-in cannot save under Pillow 13.1."""
    codec = pytest.importorskip("_wsq")
    path.write_bytes(codec.compress(picture.tobytes(), picture.height, picture.width, 12))


@pytest.mark.parametrize(("name", "save"), [("smooth.wsq", save_wsq), ("smooth.avif", PIL.Image.Image.save)])
def test_a_lossy_format_is_read_and_refused_when_cut_off(tmp_path, name, save):
    path, smooth = tmp_path / name, PIL.Image.fromarray(GREY).resize((400, 300), PIL.Image.BICUBIC)
    save(smooth, path)
    assert np.abs(read_image(path) - np.asarray(smooth, int)).mean() < 3
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(ImageError, match="damaged"):
        read_image(path)


def test_a_heic_picture_is_read(shared):
    heic, avif = (read_image(shared / "cases/formats" / name, colour=True) for name in ("a.heic", "a.avif"))
    assert np.abs(heic - avif.astype(int)).mean() < 5


@pytest.mark.parametrize(
    ("module", "package", "head"),
    [("wsq", "wsq", b"\xff\xa0"), ("pi_heif", "pi-heif", b"\0\0\0\x18ftypheic")],
)
def test_a_missing_plug_in_is_named(tmp_path, monkeypatch, module, package, head):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "picture").write_bytes(head)
    with pytest.raises(ImageError, match=f"needs the package {package}"):
        read_image(tmp_path / "picture")
