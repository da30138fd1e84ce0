"""The studies of docs/finger.md that ask what a search of a large gallery loses and costs."""

import itertools
import platform
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numba
import numpy as np

from edged.evaluation.distractors_finger import people
from edged.evaluation.finger_sets import (
    EXTRACTOR,
    RECIPES,
    REFERENCES,
    Rows,
    Sets,
    accepted,
    enrolled,
    granted,
    made,
)
from edged.traits.base import Template
from edged.traits.finger import descriptors, pairing, ridges, seeds, shortlist
from edged.traits.finger.flow import CELL
from edged.traits.finger.template import Print, pack, unpack
from edged.transforms import steered

_DISTINCT = 10_000  # making people takes far longer than timing them, and a copy costs the same


def cascade(sets: Sets, size: int) -> Rows:
    """An exhaustive search can only be right if the probe's own key passes, so that bounds the loss."""
    fingers = [finger for one in sets.values() for finger in one]
    known = [accepted(finger[:REFERENCES]) for finger in fingers]
    later = [finger[REFERENCES:] for finger in fingers]
    probes = {kind: [accepted(finger) for finger in made(recipe, later)] for kind, recipe in RECIPES.items()}
    lenders = [unpack(template) for finger in known[::2] + probes["plain"][::2] for template in finger]
    count = max(size - len(known), 0)
    crowds = {
        "model": (people(count, 0), range(len(known))),
        "borrowed": (_borrowed(lenders, count), range(1, len(known), 2)),  # those who lend do not probe
    }
    for name, (crowd, keys) in crowds.items():
        gallery = enrolled(itertools.chain(known, crowd))
        for kind, touches in probes.items():
            counts = Counter[str]()
            for key, probe in ((k, touch) for k in keys if known[k] for touch in touches[k]):
                own, best = gallery.verify(probe, [key])[0], gallery.search(probe)[0]
                counts["probes"] += 1
                counts["pass"] += granted(own, len(gallery))
                counts["lost"] += granted(own, len(gallery)) and best != own
                counts["wrong"] += granted(best, len(gallery)) and best.key != key
            yield f"{name}, {kind}", dict(counts)


def _borrowed(prints: Sequence[Print], count: int) -> Iterator[list[Template]]:
    """Harder distractors: real ridges, as they are or mirrored, with minutiae in new places."""
    rng = np.random.default_rng(0)

    def reference() -> Template:
        minutiae, _, cells = prints[int(rng.integers(len(prints)))]
        if rng.random() < 0.5:
            cells = np.where(cells > 0, cells ^ 0xFC00, 0)[:, ::-1].astype(np.uint16)
        spots = np.argwhere(cells & 3 > 1)
        rows, columns = spots[rng.integers(len(spots), size=minutiae.shape[1])].T
        angles = ((cells[rows, columns] >> 10) / 64 + 0.5 + rng.integers(2, size=len(rows))) % 2 * np.pi
        return pack(np.array([columns * CELL, rows * CELL, angles, minutiae[3]]), cells)

    return ([reference() for _ in range(REFERENCES)] for _ in range(count))


def speed(sets: Sets, size: int) -> Rows:
    """Median processor time of all threads together, so as if on one core, for the largest set's fingers."""
    fingers = max(sets.values(), key=len)
    known = [accepted(finger[:REFERENCES]) for finger in fingers[::2]]
    crowd = itertools.cycle(people(min(size, _DISTINCT), 0))
    gallery = enrolled(itertools.islice(itertools.chain(known, crowd), size))
    images = [finger[REFERENCES] for finger in fingers]
    yield "extraction", _median_ms([partial(EXTRACTOR.extract, image) for image in images])
    for label, touches in ("regular", images[::2]), ("stranger", images[1::2]):
        yield f"search for a {label}", _median_ms([partial(gallery.search, one) for one in accepted(touches)])


def _median_ms(calls: Sequence[Callable[[], object]]) -> str:
    times_s = []
    for call in calls:
        start = time.process_time()
        call()
        times_s.append(time.process_time() - start)
    return f"{1000 * np.median(times_s):.1f} ms"


def vectors(sets: Sets) -> Rows:
    """The commonest instructions on vector registers in the hot loops, compiled afresh."""
    minutiae, words, _ = unpack(accepted(next(iter(sets.values()))[0])[0])
    like, best = descriptors.likeness(words, words), np.zeros(words.shape[1], np.int64)
    paired = pairing.grow(minutiae, minutiae, like, 0, 0, np.float32(0), np.float32(1))
    hot: dict[Any, tuple[object, ...]] = {
        shortlist._nearest: (words, words, best),
        shortlist._vote: (minutiae, minutiae, best, like),
        descriptors.likeness: (words, words),
        seeds.seeds: (minutiae, minutiae, like),
        pairing.warp: (minutiae, minutiae, paired, 1, 1, 1),
        ridges._relax: (like[None], like[None], like[None]),
        steered._steer: (like, like[None], like.astype(np.int32), 1),
    }
    wide = r"%[yz]mm" if platform.machine() == "x86_64" else r"v\d+\.(4s|2d|16b)"
    for kernel, arguments in hot.items():
        fresh = numba.jit(**kernel.targetoptions)(kernel.py_func)
        signature = tuple(map(numba.typeof, arguments))
        fresh.compile(signature)
        lines = fresh.inspect_asm(signature).splitlines()
        yield (
            kernel.__name__,
            Counter(line.split()[0] for line in lines if re.search(wide, line)).most_common(8),
        )
