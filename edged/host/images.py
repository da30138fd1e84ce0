"""Reading the pictures that users hand us."""

import contextlib
import importlib
import itertools
import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, ImageSequence

from edged.domain.errors import EdgedError

MAX_BYTES = 64_000_000
MAX_PIXELS = 52_000_000  # of all pages together; a 50-megapixel phone picture fits
MAX_PAGES = 30

_SUFFIXES = frozenset(
    {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
    | {".avif", ".heic", ".heif", ".j2k", ".jp2", ".wsq"}
)
_FORMATS = ("BMP", "JPEG", "PNG", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_HEAD_BYTES = 4096
_WSQ_START = b"\xff\xa0"
_WSQ_DPI = re.compile(rb"NIST_COM .*?\nPPI ([0-9]{1,5})\n", re.S)
_HEIC_START = re.compile(rb"....ftyp(hei[cmsx]|hev[cmsx]|m[is]f1)(?!.{0,32}avif)", re.S)
_THUMBNAIL_SHARE = 0.25  # of the largest page's area
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_VEILED_SHARE = 0.25  # of a picture; a cut-out is partly transparent only along its outline
_MID_GREY = 128


class ImageError(EdgedError):
    """A file that cannot be used as a picture."""


@dataclass(frozen=True, eq=False)
class Page:
    number: int  # in its file, from 1
    pixels: NDArray[np.uint8]  # grey, [row, column], or RGB, [row, column, 3]
    dpi: tuple[float, float] | None  # across and down, as the header says


def is_image(path: Path) -> bool:
    """By its name, and not one of the hidden files that desktops leave beside pictures."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and not path.is_dir()


def read_image(path: Path, *, colour: bool = False) -> NDArray[np.uint8]:
    """The pixels of the first of `read_pages`."""
    return read_pages(path, colour=colour)[0].pixels


def read_pages(path: Path, *, colour: bool = False) -> list[Page]:
    """Each full-size page in 8 bits, upright as its EXIF tag says, on white where it is transparent.

    A page is grey, unless `colour` is asked for and it has colour. Raises `ImageError`.
    """
    if not path.is_file():
        raise ImageError(f"{path} is not a file", "Check the path")
    if path.stat().st_size > MAX_BYTES:
        raise _too_large(path)
    try:
        # Given a path, Pillow maps a plain TIFF into memory and then garbles it if its tag turns it.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            picture = Image.open(file, formats=_formats(path, head))
            if picture.format == "WSQ":
                # The plug-in gives plain tuples, which Pillow 13.1 cannot load.
                picture.tile = [ImageFile._Tile(*tile) for tile in picture.tile]
                if stated := _WSQ_DPI.search(head):
                    picture.info["dpi"] = (int(stated[1]),) * 2
            return [_page(picture, index, colour) for index in _full_size_pages(path, picture)]
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except PermissionError:
        raise ImageError(f"{path} cannot be read: permission denied", "Check who owns it") from None
    except ImageError:
        raise
    except Exception:  # for a damaged file the decoders raise errors of many kinds, and wsq a bare one
        raise ImageError(
            f"{path} is damaged or is not a picture", "Save it again as PNG, JPEG, TIFF, BMP, PGM or WebP"
        ) from None


def _too_large(path: Path) -> ImageError:
    return ImageError(
        f"{path} is too large: the limits are {MAX_PIXELS // 10**6} megapixels, {MAX_BYTES // 10**6} MB "
        f"and {MAX_PAGES} pages",
        "Save a smaller copy",
    )


def _formats(path: Path, head: bytes) -> tuple[str, ...]:
    """The formats to try for a file that starts so. A plug-in is loaded only for a file that needs it."""
    if head.startswith(_WSQ_START):
        with _plug_in(path, "WSQ", "wsq"):
            importlib.import_module("wsq")
        return ("WSQ",)
    if _HEIC_START.match(head):
        with _plug_in(path, "HEIC", "pi-heif"):
            importlib.import_module("pi_heif").register_heif_opener()
        return ("HEIF",)
    return _FORMATS


@contextlib.contextmanager
def _plug_in(path: Path, kind: str, package: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise ImageError(
            f"{path} is a {kind} picture, and reading it needs the package {package}",
            "Install edged[pictures], or save it as PNG",
        ) from None


def _full_size_pages(path: Path, picture: Image.Image) -> list[int]:
    """Only a TIFF has pages. The further frames of other formats are animations, previews or depth maps."""
    pages = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
    areas = [page.width * page.height for page in itertools.islice(pages, MAX_PAGES + 1)]
    if len(areas) > MAX_PAGES or sum(areas) > MAX_PIXELS:
        raise _too_large(path)
    return [index for index, area in enumerate(areas) if area >= _THUMBNAIL_SHARE * max(areas)]


def _page(picture: Image.Image, index: int, colour: bool) -> Page:
    if picture.format == "TIFF":
        picture.seek(index)
    across, down = map(float, picture.info.get("dpi", (0, 0)))
    if picture.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
        across, down = down, across
    stated = all(0 < dpi < math.inf for dpi in (across, down))
    return Page(
        index + 1, _pixels(ImageOps.exif_transpose(picture), colour), (across, down) if stated else None
    )


def _pixels(picture: Image.Image, colour: bool) -> NDArray[np.uint8]:
    if picture.mode[0] in "IF":  # Pillow would clip these values, not scale them
        return _in_8_bits(np.asarray(picture))
    if picture.has_transparency_data:
        picture = _opaque(picture.convert("RGBA"))
    if colour and np.ptp(pixels := np.array(picture.convert("RGB")), axis=2).any():
        return pixels
    return np.array(picture.convert("L"))


def _in_8_bits(values: NDArray[np.generic]) -> NDArray[np.uint8]:
    levels = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    lowest, highest = float(levels.min()), float(levels.max())
    if lowest < 0 or highest >= 2**16:  # no convention says what white is
        return np.asarray(np.rint(np.interp(levels, (lowest, highest), (0, 255))), np.uint8)
    if values.dtype.kind == "f" and highest < 2:  # white is 1, and filters overshoot it
        return np.asarray(np.rint(np.minimum(levels, 1) * 255), np.uint8)
    bits = next((bits for bits in (8, 10, 12) if highest < 2**bits), 16)  # as sensors fill them
    return np.asarray(levels / 2 ** (bits - 8), np.uint8)


def _opaque(picture: Image.Image) -> Image.Image:
    """Laying an RGBA picture on white would wipe out a print that libfprint saved in the alpha channel."""
    alpha = np.asarray(picture.getchannel("A"))
    grey = np.asarray(picture.convert("L"))
    if not np.ptp(grey) and grey[0, 0] >= _MID_GREY and np.ptp(alpha):
        rim = np.concatenate([alpha[0], alpha[-1], alpha[:, 0], alpha[:, -1]])
        return Image.fromarray(alpha if rim.mean() >= alpha.mean() else ~alpha)  # the ground is the lighter
    if np.ptp(grey) and np.mean((alpha > 0) & (alpha < 255)) > _VEILED_SHARE:
        return picture.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
