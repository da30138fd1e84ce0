"""The stages of one extraction on one sheet."""

import io
import math
from collections.abc import Sequence

import PIL.Image
import PIL.ImageDraw
import PIL.ImageOps

from edged.recognition.stages import Stage

_CELL = (720, 480)  # of a stage on the sheet
_TITLE_PX, _MARGIN_PX, _SHEET_COLUMNS = 30, 12, 2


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
