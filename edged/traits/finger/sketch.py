"""What the index keeps of a finger: for each of its mosaics, the edges and a rough print."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from edged.host.jit import kernel
from edged.traits.base import Template
from edged.traits.finger.compare import screen
from edged.traits.finger.descriptors import Cells, describe, likeness
from edged.traits.finger.edges import ENDS, reference_edges
from edged.traits.finger.glance import GLANCE_CELLS, glance_score
from edged.traits.finger.mosaic import mosaics
from edged.traits.finger.pairing import grow
from edged.traits.finger.postings import Hits, meetings
from edged.traits.finger.template import Print, pack, unpack, unpacked
from edged.transforms.directional import Floats

F = np.float32
_HEADER = struct.Struct("<2H")  # the bytes of the edges, and of the rough print
_CODE_BYTES = 2 * ENDS


class Part(NamedTuple):
    """One mosaic's share of a sketch. Most fingers have one."""

    edges: bytes
    codes: bytes
    rough: bytes  # a template with only the cells that a glance reads


def sketch(references: Sequence[Template]) -> bytes:
    return b"".join(sketch_of(one.minutiae, one.cells) for one in mosaics(list(map(unpack, references))))


def sketch_of(minutiae: Floats, cells: Cells) -> bytes:
    edges, codes = reference_edges(minutiae, cells)
    rough = pack(minutiae, cells[::GLANCE_CELLS, ::GLANCE_CELLS])
    rough += bytes(len(rough) % 2)  # so that each of many, laid end to end, starts on a whole word
    return b"".join((_HEADER.pack(edges.nbytes, len(rough)), edges.tobytes(), codes.tobytes(), rough))


def parts(sketch: bytes) -> Iterator[Part]:
    at = 0
    while at < len(sketch):
        edge_bytes, rough_bytes = _HEADER.unpack_from(sketch, at)
        codes = at + _HEADER.size + edge_bytes
        rough = codes + _CODE_BYTES
        yield Part(
            sketch[codes - edge_bytes : codes], sketch[codes:rough], sketch[rough : rough + rough_bytes]
        )
        at = rough + rough_bytes


def glances(roughs: Sequence[bytes], seeds: Hits, probe: Print) -> Floats:
    """A glance at each rough print, paired with the probe from its seed."""
    ends = np.cumsum([0, *map(len, roughs)])
    return _glances(np.frombuffer(b"".join(roughs), np.uint8), ends, seeds, probe)


def screening(rough: bytes, probe: Print) -> float:
    """As a glance, but from several seeds of its own. It takes ten times as long."""
    return screen(_restored(np.frombuffer(rough, np.uint8)), probe)[1]


@kernel
def _glances(roughs: NDArray[np.uint8], ends: NDArray[np.int64], seeds: Hits, probe: Print) -> Floats:
    out, theirs = np.empty(len(seeds), np.float32), probe.minutiae
    for index in range(len(seeds)):
        reference = _restored(roughs[ends[index] : ends[index + 1]])
        ours, like = reference.minutiae, likeness(reference.descriptors, probe.descriptors)
        first, second = meetings(seeds[index])
        (i, j), (p, q) = divmod(int64(first), ENDS), divmod(int64(second), ENDS)
        here, there = theirs[2, j] - ours[2, i], theirs[2, q] - ours[2, p]
        turn = np.arctan2(np.sin(here) + np.sin(there), np.cos(here) + np.cos(there))
        out[index] = glance_score(reference, probe, grow(ours, theirs, like, i, j, F(turn), F(1)))
    return out


@kernel
def _restored(rough: NDArray[np.uint8]) -> Print:
    minutiae, kept = unpacked(rough)
    cells = _enlarged(kept)
    return Print(minutiae, describe(minutiae, cells), cells)


@kernel
def _enlarged(rough: Cells) -> Cells:
    """Each cell that was left out becomes the nearest that was kept."""
    rows, columns = rough.shape
    half = GLANCE_CELLS // 2
    cells = np.empty((GLANCE_CELLS * rows - half, GLANCE_CELLS * columns - half), np.uint16)
    wide = np.empty(GLANCE_CELLS * columns, np.uint16)
    for row in range(rows):
        for column in range(columns):
            for copy in range(GLANCE_CELLS):
                wide[GLANCE_CELLS * column + copy] = rough[row, column]
        for line in range(max(GLANCE_CELLS * row - half, 0), GLANCE_CELLS * (row + 1) - half):
            target, source = cells[line], wide[half:]
            for column in range(len(target)):
                target[column] = source[column]
    return cells
