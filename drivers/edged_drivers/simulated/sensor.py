"""How a U.are.U sees a finger, and how it packs that picture into a frame."""

from collections.abc import Callable, Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from edged_drivers.events import Corners
from edged_drivers.geometry import HEIGHT, WIDTH, homography
from edged_drivers.uru4000.frames import BLOCK_LIST, HEADER_BYTES, HOLD, MISSING, NEW_KEY, SCRAMBLED, Block
from edged_drivers.uru4000.keystream import keystream
from edged_drivers.uru4000.protocol import COLUMNS, CORNERS, LIT_COLUMNS, ROWS

_GREASE = 0.25  # the share of a finger's contrast that stays on greasy glass
_SKIN_LEVEL = 80  # in the sensor's picture


def lay(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A 500 dpi print on the glass: centred, and if it is much too large, centred on its ink."""
    glass = np.full((HEIGHT, WIDTH), 255, np.uint8)
    into, taken = [], []
    for axis, room in enumerate(glass.shape):
        size = image.shape[axis]
        start = max(size - room, 0) // 2
        if size > 1.1 * room:
            profile = image.mean(axis=1 - axis)
            ink = profile.max() - profile + 1e-6
            start = int(np.clip(ink @ np.arange(size) / ink.sum() - room / 2, 0, size - room))
        margin = max(room - size, 0) // 2
        into.append(slice(margin, margin + min(size, room)))
        taken.append(slice(start, start + room))
    glass[tuple(into)] = image[tuple(taken)]
    return glass


def see(glass: NDArray[np.uint8], turned: bool, corners: Corners = CORNERS) -> NDArray[np.uint8]:
    """The sensor's picture: in perspective, bright on dark, with black margins."""
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    view = cv2.warpPerspective(~glass, homography(corners), (COLUMNS, ROWS), flags=flags)
    picture = np.zeros((ROWS, COLUMNS), np.uint8)
    picture[1:, LIT_COLUMNS] = (view[::-1, ::-1] if turned else view)[1:, LIT_COLUMNS]
    return picture


@cache
def bare_glass() -> NDArray[np.uint8]:
    """A dim glow, and the faint rectangle that these sensors have near their middle."""
    glass = np.random.default_rng(0).normal(241, 2, (HEIGHT, WIDTH)).astype(np.uint8)
    glass[161:208, 138:183] -= 6
    return glass


def left_by(finger: NDArray[np.uint8], earlier: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The residue once a finger has lifted: its own where it lay, else the earlier."""
    touched = cv2.dilate(finger, np.ones((11, 11), np.uint8)) > _SKIN_LEVEL
    return np.where(touched, _GREASE * finger, earlier).astype(np.uint8)


def layout(rng: np.random.Generator) -> tuple[int, list[Block]]:
    """A key number, and blocks in the recorded units' pattern, whose boundaries move from frame to frame."""
    first = int(rng.integers(55, 90))
    middle = [
        Block(0, 1),
        Block(SCRAMBLED, 49),
        Block(MISSING, 1),
        Block(0, 1),
        Block(SCRAMBLED, 49),
        Block(0, 1),
    ]
    return int(rng.integers(256)), [Block(SCRAMBLED, first), *middle, Block(SCRAMBLED, ROWS - 102 - first)]


def pack(
    picture: NDArray[np.uint8], blocks: Sequence[Block], key_number: int, key_of: Callable[[int], int] | None
) -> bytes:
    """A frame. Without `key_of` its rows stay plain, whatever the flags say."""
    header = bytearray(b"\x5a" * HEADER_BYTES)  # what follows the block list is not zero
    sent_rows = sum(block.rows for block in blocks if not block.flags & MISSING)
    header[:7] = (
        b"\x10\x40" + COLUMNS.to_bytes(2, "little") + sent_rows.to_bytes(2, "little") + bytes([key_number])
    )
    listed = bytes(value for block in blocks for value in (block.flags, block.rows)) + b"\0\0"
    header[BLOCK_LIST.start : BLOCK_LIST.start + len(listed)] = listed

    parts, top, position = [bytes(header)], 0, 0
    stream = keystream(key_of(key_number)) if key_of else None
    for block in blocks:
        pixels = picture[top : top + block.rows].reshape(-1)
        top += block.rows
        if key_of and block.flags & NEW_KEY:
            key_number = (key_number + 1) % 256
            stream, position = keystream(key_of(key_number)), 0
        if stream is not None and block.flags & (SCRAMBLED | HOLD) == SCRAMBLED:
            parts += [b"\xa5", (pixels ^ stream[position : position + len(pixels)])[:-1].tobytes()]
        elif not block.flags & MISSING:
            parts.append(pixels.tobytes())
        position += 0 if block.flags & HOLD else len(pixels)
    return b"".join(parts)
