"""The shift register whose output scrambles a frame."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from edged_drivers.uru4000.protocol import COLUMNS, ROWS

LENGTH = COLUMNS * ROWS
FEEDBACK = (0, 2, 3, 6, 10, 12, 19, 22, 25, 28, 31)
OUTPUT = (4, 8, 11, 14, 18, 21, 24, 29)  # the state's bits that make a key byte, lowest first


@cache
def _dependencies() -> NDArray[np.uint32]:
    """For each bit of the sequence, the key bits whose parity it is: the register is linear."""
    masks = np.zeros(LENGTH + 32, np.uint32)
    masks[:32] = 1 << np.arange(32)
    known = 32
    while known < len(masks):
        # Over GF(2) the recurrence also holds with every offset times a power of two.
        stride = 1 << (known // 32).bit_length() - 1
        fresh = masks[known : known + stride]
        for tap in FEEDBACK:
            start = known - (32 - tap) * stride
            fresh ^= masks[start : start + len(fresh)]
        known += len(fresh)
    return masks


def keystream(key: int) -> NDArray[np.uint8]:
    """The key bytes for a whole picture."""
    bits = np.bitwise_count(_dependencies() & np.uint32(key)) & np.uint8(1)
    stream = np.zeros(LENGTH, np.uint8)
    for tap in reversed(OUTPUT):
        stream += stream
        stream += bits[tap : tap + LENGTH]
    return stream
