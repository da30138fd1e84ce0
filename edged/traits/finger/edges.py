"""Edges: pairs of nearby minutiae, in a form that no turn or shift of the finger changes.

An edge's shape is its length, the angle between it and its minutiae, and the angle between those two. The
shapes are cut into bins, so that an index can go straight to the edges that are like a probe's.
"""

from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from edged.host.jit import inline, kernel
from edged.traits.bits import popcount
from edged.traits.finger.descriptors import Cells
from edged.traits.finger.flow import CELL
from edged.transforms.directional import Floats

F = np.float32
Edges = NDArray[np.uint32]
"""[edge]. From the top: its bin (14 bits), the quarter of it in each of three axes (6), its ends (12)."""
Codes = NDArray[np.uint16]
"""[minutia]. Each bit says whether the flow at one of `_POINTS` turns further than that point's cut."""

ENDS = 64  # edges join the best minutiae only
# The rest is tuned for the rank of the right finger among 100,000, on the tuning fingers made harder.
_REFERENCE_EDGES, _PROBE_EDGES = 400, 500
_SHORTEST_PX, _LONGEST_PX = 16.0, 130.0
_EVEN_PX = 60.0  # lengths are binned as log(length + this), since stretch grows with length
_LENGTHS, _ANGLES = 15, 24
BINS = _LENGTHS * _ANGLES**2
_BINS_A_LOG = _LENGTHS / np.log((_LONGEST_PX + _EVEN_PX) / (_SHORTEST_PX + _EVEN_PX))
_BINS_A_RAD = _ANGLES / (2 * np.pi)
_LENGTH_NOISE, _PLACE_NOISE_PX, _BEARING_NOISE_RAD, _SPLAY_NOISE_RAD = 0.034, 3.0, 0.085, 0.18
_BUDGET = 135.0  # the edges of each finger that a probe reads, on average; fewer in a small gallery
_BIN_COST = 0.03  # what it costs to go to a bin, in the same unit
_QUALITY_POWER = 1.5
_REACH = 8.0  # squared deviations, to the middle of a bin that may be read
_UNSURE_RAD, _ACROSS_RAD = 0.08, 1.3  # a turn this near a cut, or this far from none, may read either way
_STRAY_BITS, _STRAY_SHARE = 0.5, 0.15  # how many of two codes' sure bits may differ
_POINTS = np.array(
    [
        (radius * np.cos(angle), radius * np.sin(angle), cut)
        for radius, count, cuts in ((40, 4, (-0.15, 0.15)), (70, 4, (-0.3, 0.3)))
        for angle in 2 * np.pi * (np.arange(count) + 0.5 * (radius < 60)) / count
        for cut in cuts
    ],
    np.float32,
)
"""[point, (pixels ahead of a minutia, pixels to its side, the cut in radians)]."""


class Queries(NamedTuple):
    """The bins that a probe reads. Each of its edges is asked for in both directions."""

    words: NDArray[np.uint32]  # [query, (bin, ends, their codes, the sure bits, how many may differ)]
    offsets: Floats  # [query, axis]: from the edge's shape to the bin's corner, in deviations
    steps: Floats  # [query, axis]: the width of a quarter of the bin, likewise


def reference_edges(minutiae: Floats, cells: Cells) -> tuple[Edges, Codes]:
    return _binned(minutiae, _nearby(minutiae, _REFERENCE_EDGES)), _flow_codes(minutiae, cells)[0]


def probe_queries(minutiae: Floats, cells: Cells, crowding: Floats) -> Queries:
    """The likeliest bins for their cost, given crowding [bin], the edges there for each slot of a block.

    Every probe reads as much, so one with few minutiae looks further round each edge.
    """
    queries, odds = _queries(minutiae, _nearby(minutiae, _PROBE_EDGES), _flow_codes(minutiae, cells))
    bins = queries.words[:, 0].astype(np.uint16)
    costs = crowding[bins] + F(_BIN_COST)
    best = np.argsort(costs / odds)
    read = best[
        : np.searchsorted(costs[best].cumsum(), np.clip(crowding.sum() / _REFERENCE_EDGES, 0.33, 1) * _BUDGET)
    ]
    order = read[np.argsort(bins[read], kind="stable")]  # as the index lies in memory
    return Queries._make(part.take(order, axis=0) for part in queries)


def _nearby(minutiae: Floats, most: int) -> NDArray[np.int32]:
    """[edge, end]: the short edges between good minutiae, best first."""
    ends, costs = _in_reach(minutiae)
    return ends[np.argsort(costs)[:most]]


@kernel
def _in_reach(minutiae: Floats) -> tuple[NDArray[np.int32], Floats]:
    ends, costs, count = np.empty((ENDS * ENDS // 2, 2), np.int32), np.empty(ENDS * ENDS // 2, np.float32), 0
    for a in range(min(minutiae.shape[1], ENDS)):
        for b in range(a):
            length = np.sqrt((minutiae[0, a] - minutiae[0, b]) ** 2 + (minutiae[1, a] - minutiae[1, b]) ** 2)
            ends[count, 0], ends[count, 1] = a, b
            costs[count] = (length + _SHORTEST_PX) / np.sqrt(minutiae[3, a] * minutiae[3, b] + 1e-3)
            count += _SHORTEST_PX < length < _LONGEST_PX
    return ends[:count], costs[:count]


@inline
def _shape(minutiae: Floats, a: int, b: int) -> tuple[float, float, float, float]:
    """The length, the bearing and the splay of the edge from a to b, in bins; then its length in pixels."""
    dx, dy = minutiae[0, b] - minutiae[0, a], minutiae[1, b] - minutiae[1, a]
    length = np.sqrt(dx * dx + dy * dy)
    splay = (minutiae[2, b] - minutiae[2, a] + np.pi / 2) % (2 * np.pi)
    bearing = (minutiae[2, a] + (splay % np.pi - np.pi / 2) / 2 - np.arctan2(dy, dx)) % (2 * np.pi)
    scaled = np.log((length + _EVEN_PX) / (_SHORTEST_PX + _EVEN_PX)) * _BINS_A_LOG
    return min(max(scaled, 0.0), _LENGTHS - 0.01), bearing * _BINS_A_RAD, splay * _BINS_A_RAD, length


@inline
def _bin(length: int, bearing: int, splay: int) -> int:
    return (length * _ANGLES + bearing % _ANGLES) * _ANGLES + splay % _ANGLES


@kernel
def _binned(minutiae: Floats, ends: NDArray[np.int32]) -> Edges:
    edges = np.empty(len(ends), np.uint32)
    for k in range(len(ends)):
        length, bearing, splay, _ = _shape(minutiae, int64(ends[k, 0]), int64(ends[k, 1]))
        x, y, z = int(4 * length), int(4 * bearing), int(4 * splay)
        quarters = (x & 3) << 4 | (y & 3) << 2 | z & 3
        edges[k] = _bin(x >> 2, y >> 2, z >> 2) << 18 | quarters << 12 | ends[k, 0] << 6 | ends[k, 1]
    return edges


@kernel
def _queries(minutiae: Floats, ends: NDArray[np.int32], codes: Codes) -> tuple[Queries, Floats]:
    """With codes [(code, sure bits), minutia]. Gives the odds [query] that each holds its edge's twin."""
    room, count = 2 * len(ends) * 27, 0
    words, odds = np.empty((room, 5), np.uint32), np.empty(room, np.float32)
    offsets, steps = np.empty((room, 3), np.float32), np.empty((room, 3), np.float32)
    corners, misses = np.empty((3, 3), np.float32), np.empty((3, 3), np.float32)  # [axis, bin nearby]
    for k in range(2 * len(ends)):
        a, b = int64(ends[k // 2, k % 2]), int64(ends[k // 2, 1 - k % 2])
        length, bearing, splay, pixels = _shape(minutiae, a, b)
        noise = (
            _LENGTH_NOISE * _BINS_A_LOG,
            np.sqrt(_BEARING_NOISE_RAD**2 + (_PLACE_NOISE_PX / pixels) ** 2) * _BINS_A_RAD,
            _SPLAY_NOISE_RAD * _BINS_A_RAD,
        )
        code, sure = int64(codes[0, a]) << 16 | codes[0, b], int64(codes[1, a]) << 16 | codes[1, b]
        trust = (minutiae[3, a] * minutiae[3, b] + 1e-3) ** _QUALITY_POWER / (pixels + _EVEN_PX) / noise[1]
        middles = int(length), int(bearing), int(splay)
        for axis, at in enumerate((length, bearing, splay)):
            for near in range(3):
                corners[axis, near] = corner = middles[axis] + near - 1 - at
                misses[axis, near] = (corner + 0.5) ** 2 / (noise[axis] ** 2 + 1 / 12)
        most = int(_STRAY_BITS + _STRAY_SHARE * popcount(sure))
        for x, y, z in np.ndindex(3, 3, 3):
            miss = misses[0, x] + misses[1, y] + misses[2, z]
            if miss < _REACH and 0 <= middles[0] + x - 1 < _LENGTHS:
                words[count, 0] = _bin(middles[0] + x - 1, middles[1] + y - 1, middles[2] + z - 1)
                words[count, 1], words[count, 2], words[count, 3], words[count, 4] = (
                    a << 6 | b,
                    code,
                    sure,
                    most,
                )
                for axis, near in enumerate((x, y, z)):
                    offsets[count, axis] = corners[axis, near] / noise[axis]
                    steps[count, axis] = 0.25 / noise[axis]
                odds[count] = np.exp(miss * F(-0.5)) * trust
                count += 1
    return Queries(words[:count], offsets[:count], steps[:count]), odds[:count]


@kernel
def _flow_codes(minutiae: Floats, cells: Cells) -> Codes:
    """[(code, sure bits), minutia]. A point off the finger takes the flow on the way to it, and is unsure."""
    codes = np.zeros((2, ENDS), np.uint16)
    for i in range(min(minutiae.shape[1], ENDS)):
        cos, sin = np.cos(minutiae[2, i]), np.sin(minutiae[2, i])
        for point in range(len(_POINTS)):
            ahead, aside, cut = _POINTS[point, 0], _POINTS[point, 1], _POINTS[point, 2]
            for fifths in range(5, -1, -1):
                u = int(np.rint((minutiae[0, i] + fifths / 5 * (cos * ahead - sin * aside)) / CELL))
                v = int(np.rint((minutiae[1, i] + fifths / 5 * (sin * ahead + cos * aside)) / CELL))
                if 0 <= u < cells.shape[1] and 0 <= v < cells.shape[0] and cells[v, u]:
                    turn = (((cells[v, u] >> 10) + 0.5) * (np.pi / 64) - minutiae[2, i]) % np.pi - np.pi / 2
                    sure = fifths >= 4 and abs(turn - cut) > _UNSURE_RAD and abs(turn) < _ACROSS_RAD
                    codes[0, i] |= int(turn > cut) << point
                    codes[1, i] |= int(sure) << point
                    break
    return codes
