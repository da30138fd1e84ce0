"""Every stage of one extraction, as pictures."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edged.traits.base import Extraction, Extractor, Image, grey


@dataclass(frozen=True)
class Stage:
    title: str
    picture: Image


def observed(extractor: Extractor, image: Image) -> tuple[list[Stage], Extraction]:
    stages: list[Stage] = []
    shown = grey(image)

    def observe(name: str, values: NDArray[Any]) -> None:
        if stages and np.array_equal(values, shown):
            return
        *bands, height, width = values.shape
        size = "".join(f"{count} of " for count in bands) + f"{width}x{height}"
        stages.append(Stage(f"{name}, {size}", _tiled(_grey(values)) if bands else _grey(values)))

    observe("input", shown)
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
