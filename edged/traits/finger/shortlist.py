"""The cheap pass over every reference: packed descriptors, popcount, and a vote on one alignment."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from edged.host.jit import kernel
from edged.traits.finger.descriptors import WORDS, Words, contrast, descriptor
from edged.traits.finger.seeds import disagreement, pose
from edged.traits.finger.template import Print
from edged.transforms.directional import Floats

F = np.float32
KEPT, ASKED = 24, 40  # the best minutiae of each reference, and of the probe; more rank no better
# Of `disagreement`; tuned for the rank of the right finger among 10,000, on the tuning fingers.
_SLACK_PX, _STRETCH, _TWIST = 10.0, 0.02**0.5, 12.0
_PAGE = 512  # references; the index grows by pages, so that nothing is ever copied
POOL = ThreadPoolExecutor(4, "finger-search")


class Index:
    """The best minutiae of each reference, in numbered slots."""

    def __init__(self) -> None:
        self._pages: list[tuple[Words, Floats]] = []
        self._free: list[int] = []
        self._used = 0

    def add(self, reference: Print) -> int:
        minutiae, descriptors, _ = reference
        if not self._free:
            if self._used % _PAGE == 0:
                self._pages.append(
                    (np.zeros((_PAGE, WORDS, KEPT), np.uint64), np.zeros((_PAGE, 4, KEPT), np.float32))
                )
            self._free.append(self._used)
            self._used += 1
        slot = self._free.pop()
        words, poses = self._pages[slot // _PAGE]
        count = min(minutiae.shape[1], KEPT)
        words[slot % _PAGE, :, :count] = descriptors[:, :count]
        poses[slot % _PAGE, :, :count] = _poses(minutiae[:, :count])
        return slot

    def remove(self, slot: int) -> None:
        for array in self._pages[slot // _PAGE]:
            array[slot % _PAGE] = 0
        self._free.append(slot)

    def shortlist(self, probe: Print, count: int) -> list[int]:
        """The slots in use that have the most votes, in no order."""
        votes = self.votes(probe)
        votes[self._free] = -1
        count = min(count, self._used - len(self._free))
        return list(np.argpartition(-votes, count - 1)[:count].tolist()) if count else []

    def votes(self, probe: Print) -> Floats:
        """How much each slot resembles a probe, from 0 up."""
        votes, poses = np.zeros(self._used, np.float32), _poses(probe.minutiae[:, :ASKED])
        words = probe.descriptors[:, :ASKED].copy()

        def scan(page: int) -> None:
            _scan(*self._pages[page], words, poses, votes[page * _PAGE : (page + 1) * _PAGE])

        list(POOL.map(scan, range(len(self._pages))))
        return votes


def _poses(minutiae: Floats) -> Floats:
    return np.array([minutiae[0], minutiae[1], np.cos(minutiae[2]), np.sin(minutiae[2])])


@kernel
def _scan(words: Words, poses: Floats, probe_words: Words, probe_poses: Floats, out: Floats) -> None:
    """words [slot, word, minutia], poses [slot, (x, y, cos, sin), minutia], a probe's alike -> out [slot]."""
    kept = words.shape[2]
    best = np.empty(kept, np.int64)
    pairs = np.empty((7, kept), np.float32)
    for slot in range(len(out) if probe_words.shape[1] else 0):
        _nearest(words[slot], probe_words, best)
        out[slot] = _vote(poses[slot], probe_poses, best, pairs)


@kernel
def _nearest(words: Words, probe: Words, best: NDArray[np.int64]) -> None:
    """Fill best [minutia] with its greatest likeness times 64, plus the probe's minutia that has it."""
    best[:] = 0
    for j in range(probe.shape[1]):
        one = descriptor(probe, j)
        for i in range(len(best)):
            shared, differ = contrast(one, words, i)
            best[i] = max(best[i], (shared - 2 * differ + 16) * 64 + j)


@kernel
def _vote(poses: Floats, probe: Floats, best: NDArray[np.int64], pairs: Floats) -> F:
    """The most likeness that agrees with one pair on where the probe lies. pairs is room to work in."""
    for i in range(len(best)):
        j = best[i] & 63
        pairs[0, i], pairs[1, i], pairs[2, i], pairs[3, i] = (
            poses[0, i],
            poses[1, i],
            probe[0, j],
            probe[1, j],
        )
        pairs[4, i] = probe[2, j] * poses[2, i] + probe[3, j] * poses[3, i]
        pairs[5, i] = probe[3, j] * poses[2, i] - probe[2, j] * poses[3, i]
        pairs[6, i] = best[i] >> 6
    most = F(0)
    for k in range(len(best)):
        one, total = pose(pairs, k), F(0)
        for i in range(len(best)):
            miss, _ = disagreement(one, pairs, i, F(_SLACK_PX**2), F(_STRETCH**2), F(_TWIST))
            total += max(F(1) - miss, F(0)) * pairs[6, i]
        most = max(most, total)
    return most
