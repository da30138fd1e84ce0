"""Reading the pictures that users hand us."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from edged.domain.errors import EdgedError

MAX_BYTES = 64_000_000
MAX_PIXELS = 52_000_000  # a 50-megapixel phone picture fits
_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
_FORMATS = ("BMP", "JPEG", "PNG", "PPM", "TIFF", "WEBP")


class ImageError(EdgedError):
    """A file that cannot be used as a picture."""


def is_image(path: Path) -> bool:
    """By its name, and not one of the hidden files that desktops leave beside pictures."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and not path.is_dir()


def read_image(path: Path, *, colour: bool = False) -> NDArray[np.uint8]:
    """The picture in 8 bits, upright as its EXIF tag says, on white where it is transparent.

    It is grey, unless `colour` is asked for and the file has colour.
    """
    too_large = ImageError(
        f"{path} is too large: the limits are {MAX_PIXELS // 10**6} megapixels and {MAX_BYTES // 10**6} MB",
        "Save a smaller copy",
    )
    if not path.is_file():
        raise ImageError(f"{path} is not a file", "Check the path")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    try:
        # Given a path, Pillow maps a plain TIFF into memory and then garbles it if its tag turns it.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            picture = Image.open(file, formats=_FORMATS)
            if picture.width * picture.height > MAX_PIXELS:
                raise too_large
            return _pixels(ImageOps.exif_transpose(picture), colour)
    except Image.DecompressionBombError:
        raise too_large from None
    except PermissionError:
        raise ImageError(f"{path} cannot be read: permission denied", "Check who owns it") from None
    except (OSError, ValueError, SyntaxError):
        raise ImageError(
            f"{path} is damaged or is not a picture", "Save it again as PNG, JPEG, TIFF, BMP, PGM or WebP"
        ) from None


def _pixels(picture: Image.Image, colour: bool) -> NDArray[np.uint8]:
    if picture.mode.startswith("I"):  # Pillow would clip 16-bit values, not scale them
        values = np.asarray(picture)
        highest = values.max()
        bits = next((bits for bits in (8, 10, 12) if highest < 2**bits), 16)  # as sensors fill them
        return np.asarray(values >> (bits - 8), np.uint8)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    if colour and np.ptp(pixels := np.array(picture.convert("RGB")), axis=2).any():
        return pixels
    return np.array(picture.convert("L"))
