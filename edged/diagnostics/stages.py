"""Every stage of one extraction, as pictures."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageOps
from numpy.typing import NDArray

from edged.traits.base import Extraction, Extractor, Image

_CELL = (720, 480)  # of a stage on the sheet
_TITLE_PX, _MARGIN_PX, _SHEET_COLUMNS = 30, 12, 2


@dataclass(frozen=True)
class Stage:
    title: str
    picture: Image


def observed(extractor: Extractor, image: Image) -> tuple[list[Stage], Extraction]:
    stages: list[Stage] = []

    def observe(name: str, values: NDArray[Any]) -> None:
        if stages and np.array_equal(values, image):
            return
        *bands, height, width = values.shape
        size = "".join(f"{count} of " for count in bands) + f"{width}x{height}"
        stages.append(Stage(f"{name}, {size}", _tiled(_grey(values)) if bands else _grey(values)))

    observe("input", image)
    return stages, extractor.extract(image, observe=observe)


def _grey(values: NDArray[Any]) -> Image:
    """A photograph keeps its greys. The rest is stretched, all bands alike so that they can be compared."""
    if values.dtype == np.uint8 and values.max() > 15:
        return values.copy()
    real = np.nan_to_num((np.abs(values) if np.iscomplexobj(values) else values).astype(np.float32))
    low, high = np.quantile(real, [0.005, 0.995])
    if low == high:  # a few marks on an even ground, or a mask that is full
        low, high = min(real.min(), 0), real.max()
    return np.asarray(255 * np.clip((real - low) / (high - low or 1), 0, 1), np.uint8)


def _tiled(bands: Image) -> Image:
    """[band, row, column] in reading order, about twice as wide as high, with grey lines between."""
    count, height, width = bands.shape
    rows = max(1, round(math.sqrt(count * width / height / 2)))
    columns, gap = math.ceil(count / rows), max(1, width // 24)
    tiles = np.full((rows * columns, height + gap, width + gap), 128, np.uint8)
    tiles[:count, :height, :width] = bands
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, rows)])[:-gap, :-gap]


def sheet(stages: Sequence[Stage]) -> bytes:
    """All stages with their titles, as one PNG."""
    width, height = _CELL[0] + _MARGIN_PX, _CELL[1] + _TITLE_PX + _MARGIN_PX
    columns, rows = min(len(stages), _SHEET_COLUMNS), math.ceil(len(stages) / _SHEET_COLUMNS)
    page = PIL.Image.new("L", (columns * width + _MARGIN_PX, rows * height + _MARGIN_PX), 60)
    for index, stage in enumerate(stages):
        left, top = _MARGIN_PX + index % columns * width, _MARGIN_PX + index // columns * height
        PIL.ImageDraw.Draw(page).text((left, top), stage.title, 255, font_size=20)
        picture = PIL.ImageOps.contain(PIL.Image.fromarray(stage.picture), _CELL, PIL.Image.Resampling.BOX)
        page.paste(picture, (left, top + _TITLE_PX))
    png = io.BytesIO()
    page.save(png, "PNG")
    return png.getvalue()
