"""From the bytes of a frame to the sensor's picture, in which skin is bright on dark."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edged_drivers.uru4000.keystream import keystream
from edged_drivers.uru4000.protocol import COLUMNS, ROWS

HEADER_BYTES = 64
BLOCK_LIST = slice(16, 46)
MISSING, SCRAMBLED, HOLD, NEW_KEY = 0x01, 0x02, 0x04, 0x80

# Recorded noise has steps of 85 and a margin of 126. Ridges give steps up to 64, but a black margin.
NOISE_STEP, NOISE_MARGIN = 50, 64
# Low enough for the faintest of 480 real prints. Dirty glass passes too, and is left to the extractor.
SKIN_CONTRAST, SKIN_TILES = 24, 12
TILE = 16


class BadFrame(Exception):
    """A frame that gives no picture. Its `problem` is "bad_frame" or "scrambled"."""

    def __init__(self, detail: str, problem: str = "bad_frame") -> None:
        super().__init__(detail)
        self.problem = problem


@dataclass(frozen=True)
class Block:
    flags: int
    rows: int


@dataclass(frozen=True)
class RawFrame:
    key_number: int
    blocks: tuple[Block, ...]
    rows: NDArray[np.uint8]  # as transmitted: [row, column]


def parse(data: bytes) -> RawFrame:
    """Check a frame against its header."""
    count = int.from_bytes(data[4:6], "little")
    if not 0 < count < ROWS or len(data) < HEADER_BYTES + count * COLUMNS:
        raise BadFrame(f"{len(data)} bytes came under a header that promises {count} rows")
    listed = data[BLOCK_LIST]
    blocks, sent = [], 0
    for flags, rows in zip(listed[::2], listed[1::2], strict=True):
        if rows == 0 or sent >= count:
            break
        if flags & MISSING and flags & SCRAMBLED:
            raise BadFrame("a block is both missing and scrambled")
        blocks.append(Block(flags, rows))
        sent += 0 if flags & MISSING else rows
    if sent != count or sum(block.rows for block in blocks) > ROWS:
        raise BadFrame(f"its blocks do not add up to {count} rows")
    pixels = np.frombuffer(data, np.uint8, count * COLUMNS, HEADER_BYTES)
    return RawFrame(data[6], tuple(blocks), pixels.reshape(count, COLUMNS))


def is_noise(rows: NDArray[np.uint8]) -> bool:
    """Whether rows are scrambled. The flags cannot say: a unit that sends plain frames may still set them."""
    if rows[:, :10].mean() < NOISE_MARGIN:
        return False
    return bool(np.abs(np.diff(rows[::4].astype(np.int16))).mean() >= NOISE_STEP)


def descramble(frame: RawFrame, fetch_key: Callable[[int], int]) -> NDArray[np.uint8]:
    """The transmitted rows in the clear. `fetch_key` gives the key of a key number."""
    sent = frame.rows.reshape(-1)
    clear = sent.copy()
    number = frame.key_number
    stream, position, start = keystream(fetch_key(number)), 0, 0
    for block in frame.blocks:
        if block.flags & NEW_KEY:
            number = (number + 1) % 256
            stream, position = keystream(fetch_key(number)), 0
        size = block.rows * COLUMNS
        if block.flags & (SCRAMBLED | HOLD) == SCRAMBLED:
            last = start + size - 1  # a scrambled block runs one byte late, and loses its last pixel
            clear[start:last] = sent[start + 1 : last + 1] ^ stream[position : position + size - 1]
            clear[last] = 0
        position += 0 if block.flags & HOLD else size
        start += 0 if block.flags & MISSING else size
    return clear.reshape(frame.rows.shape)


def assemble(blocks: tuple[Block, ...], rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The whole picture. A missing block borrows the rows that follow it."""
    picture = np.zeros((ROWS, COLUMNS), np.uint8)
    top = taken = 0
    for block in blocks:
        part = rows[taken : taken + block.rows]
        picture[top : top + len(part)] = part
        top += block.rows
        taken += 0 if block.flags & MISSING else block.rows
    return picture


def decode(frame: RawFrame, fetch_key: Callable[[int], int], scrambled: bool | None) -> NDArray[np.uint8]:
    """The picture, descrambled if `scrambled` says so or, when that is None, if it looks like noise."""
    if not (is_noise(frame.rows) if scrambled is None else scrambled):
        return assemble(frame.blocks, frame.rows)
    rows = descramble(frame, fetch_key)
    # In bands, because a frame with two keys may have only one of them wrong.
    if any(is_noise(rows[top : top + TILE]) for top in range(0, len(rows), TILE)):
        raise BadFrame("it is still noise after descrambling", "scrambled")
    return assemble(frame.blocks, rows)


def shows_skin(picture: NDArray[np.uint8]) -> bool:
    """False only if the glass is plainly bare."""
    glass = picture[TILE : 17 * TILE : 2, 2 * TILE : 22 * TILE : 2]
    tiles = glass.reshape(16, TILE // 2, 20, TILE // 2).swapaxes(1, 2).reshape(320, -1)
    ranked = np.sort(tiles, axis=1, kind="stable")
    dark, bright = ranked[:, 6], ranked[:, -7]
    return int(np.count_nonzero((bright - dark >= SKIN_CONTRAST) | (dark >= 4 * SKIN_CONTRAST))) >= SKIN_TILES
