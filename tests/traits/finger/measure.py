"""The measurements of docs/finger.md: python -m tests.traits.finger.measure WHAT DATA [ARGUMENT]."""

import itertools
import platform
import re
import resource
import sys
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import cv2
import numba
import numpy as np

from edged.evaluation import distractors_finger
from edged.evaluation.harder import harder
from edged.evaluation.peer import NbisExtractor
from edged.host.images import read_image
from edged.traits.finger import descriptors, flow, method, pairing, ridges, seeds, shortlist
from edged.traits.finger.compare import compare
from edged.traits.finger.template import pack, unpack
from edged.transforms import steered
from tests.traits.finger.frames import scanned
from tests.traits.finger.prints import METHOD, enrolled, extract

SETS = ("uareu", "fvc2002-db1b", "fvc2004-db2b")
TOUCHES, RISK = 8, 1e-4


def fingers(data, name):
    """[finger][touch]. The first half of each set is for tuning, and the second is held out."""
    folders = sorted((data / "finger" / name).iterdir())
    return [[read_image(path) for path in sorted(folder.iterdir())] for folder in folders]


def held_out(data, name):
    everyone = fingers(data, name)
    return everyone[len(everyone) // 2 :]


def hardened(everyone):
    rng = np.random.default_rng(0)
    return [[harder(image, rng) for image in finger] for finger in everyone]


def accepted(images):
    return [found.template for found in map(extract, images) if not found.refusal]


def write_harder(data, out):
    """The held-out fingers, as they are and made harder, as folders for `edged evaluate`."""
    for name in SETS:
        plain = held_out(data, name)
        for kind, everyone in (("plain", plain), ("harder", hardened(plain))):
            for finger, touch in np.ndindex(len(everyone), TOUCHES):
                path = Path(out, kind, name, f"{finger:02}", f"{touch}.png")
                path.parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(path), everyone[finger][touch])


def door(everyone, references=lambda image: image, probes=lambda image: image):
    """Enrol every other finger on four touches, and count what becomes of all other touches."""
    gallery, outcomes = METHOD.gallery({}), Counter()
    for key in range(0, len(everyone), 2):
        gallery.add(key, accepted(map(references, everyone[key][:4])))
    for key, finger in enumerate(everyone):
        for found in map(extract, map(probes, finger[4 * (key % 2 == 0) :])):
            best = None if found.refusal else gallery.search(found.template)[0]
            granted = best and best.fmr * len(gallery) <= RISK
            outcome = ("right" if best.key == key else "wrong") if granted else "denied"
            outcomes["stranger" if key % 2 else "enrolled", outcome] += 1
    return outcomes


def doors(data):
    rng = np.random.default_rng(0)
    for name in SETS:
        everyone = fingers(data, name)
        print(name, "files", dict(door(everyone)))
        print(name, "scanned probes", dict(door(everyone, probes=scanned)))
        print(name, "harder probes", dict(door(everyone, probes=lambda image: harder(image, rng))))


def gradient_flow(detail, observe):
    """What stands in for the sub-bands: squared gradients, smoothed more where they disagree."""
    slope = cv2.Sobel(detail, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(detail, cv2.CV_32F, 0, 1)
    doubled = (slope * slope).view(np.float32).reshape(*detail.shape, 2) / 30
    near, far = (flow.blur(doubled, sigma)[:: flow.CELL, :: flow.CELL].copy() for sigma in (7, 16))
    return near * flow.length(near) + far * flow.length(far)


def equal_error(everyone):
    prints = [found.template and unpack(found.template) for found in map(extract, itertools.chain(*everyone))]
    pairs = list(itertools.combinations(range(len(prints)), 2))
    scores = np.array([compare(prints[a], prints[b]) if prints[a] and prints[b] else -99 for a, b in pairs])
    mated = np.array([a // TOUCHES == b // TOUCHES for a, b in pairs])[np.argsort(scores)]
    rejected, admitted = np.cumsum(mated) / mated.sum(), 1 - np.cumsum(~mated) / (~mated).sum()
    return f"{100 * np.maximum(rejected, admitted).min():.2f} / {100 * rejected[admitted <= 1e-3][0]:.1f}"


def ablation(data):
    sets = {name: fingers(data, name) for name in SETS[1:]}
    sets |= {f"harder {name}": hardened(held_out(data, name)) for name in SETS}
    for name, everyone in sets.items():
        with mock.patch.object(method, "ridge_flow", gradient_flow):
            without = equal_error(everyone)
        print(name, "sub-bands", equal_error(everyone), "gradients", without, flush=True)


def impostor_rates(galleries, probes, related):
    """The predicted rates of all probes [finger][touch] against the keys of `related` fingers."""
    return np.array(
        [
            candidate.fmr
            for finger, touches in enumerate(probes)
            for touch, gallery in itertools.product(touches, galleries)
            for candidate in gallery.verify(touch, [k for k in range(len(probes)) if related(k, finger)])
        ]
    )


def proof(data):
    """On the held-out fingers, through the gates."""
    everyone = [finger for name in SETS for finger in held_out(data, name)]
    plain, hard = ([accepted(finger) for finger in group] for group in (everyone, hardened(everyone)))
    singles = [enrolled(finger[touch : touch + 1] for finger in plain) for touch in range(TOUCHES)]
    tens = enrolled(ours + theirs[:2] for ours, theirs in zip(plain, hard, strict=True))
    cases = {
        "1 reference": (singles, plain, lambda a, b: a < b),
        "1, same person": (singles, plain, lambda a, b: a < b < 20 and a // 10 == b // 10),
        "4, harder probes": ([enrolled(finger[:4] for finger in plain)], hard, lambda a, b: a != b),
        "10, harder probes": ([tens], [finger[4:] for finger in hard], lambda a, b: a != b),
    }
    for name, case in cases.items():
        rates = impostor_rates(*case)
        counts = {level: int((rates <= level).sum()) for level in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)}
        print(name, len(rates), counts, f"least {rates.min():.1e}", flush=True)


def borrowed(prints, count, rng):
    """Harder distractors: real ridges, as they are or mirrored, with minutiae in new places."""
    for _ in range(count):
        minutiae, _, cells = prints[rng.integers(len(prints))]
        if rng.random() < 0.5:
            cells = np.where(cells > 0, cells ^ 0xFC00, 0)[:, ::-1].astype(np.uint16)
        spots = np.argwhere(cells & 3 > 1)
        rows, columns = spots[rng.integers(len(spots), size=minutiae.shape[1])].T
        angles = ((cells[rows, columns] >> 10) / 64 + 0.5 + rng.integers(2, size=len(rows))) % 2 * np.pi
        yield pack(np.array([columns * flow.CELL, rows * flow.CELL, angles, minutiae[3]]), cells)


def cascade(data):
    """An exhaustive search can only be right if the probe's own key passes, so that bounds the loss."""
    everyone = [finger for name in SETS for finger in fingers(data, name)]
    known = [accepted(finger[:4]) for finger in everyone]
    plain = [accepted(finger[4:]) for finger in everyone]
    hard = [accepted(finger) for finger in hardened([finger[4:] for finger in everyone])]
    # The ridges are borrowed from fingers that do not probe.
    lenders = [unpack(template) for finger in known[::2] + plain[::2] for template in finger]
    loans = borrowed(lenders, 4 * 9940, np.random.default_rng(0))
    crowds = {
        "model": (distractors_finger.people(9940, 0), range(60)),
        "borrowed": (zip(*[loans] * 4, strict=True), range(1, 60, 2)),
    }
    for name, (crowd, keys) in crowds.items():
        gallery, counts = enrolled(itertools.chain(known, crowd)), Counter()
        for key, (kind, probes) in itertools.product(keys, (("plain", plain), ("harder", hard))):
            for probe in probes[key]:
                own, best = gallery.verify(probe, [key])[0], gallery.search(probe)[0]
                passes, granted = (c.fmr * len(gallery) <= RISK for c in (own, best))
                counts[kind, "probes"] += 1
                counts[kind, "pass"] += passes
                counts[kind, "lost"] += passes and best != own
                counts[kind, "wrong"] += granted and best.key != key
        print(name, dict(counts), flush=True)


def speed(data, people="10000"):
    """Processor time of all threads together, so as if on one core, in NBIS extractions."""
    everyone, peer = fingers(data, "uareu")[::2], NbisExtractor()
    gallery = enrolled(accepted(finger[:4]) for finger in everyone)
    gallery.search(extract(everyone[0][4]).template)
    before, adding = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, 0
    count = int(people) - len(gallery)
    crowd = distractors_finger.people(count if count <= 10000 else 500, 0)
    if count > 10000:  # making people takes far longer than measuring them, and a copy costs the same
        crowd = ([bytes(bytearray(t)) for t in person] for person in itertools.cycle(crowd))
    for key, references in enumerate(itertools.islice(crowd, count), len(gallery)):
        adding += timed(gallery.add, key, references)
        if len(gallery) in (1000, 10000, 100000):
            times = [
                (timed(peer.extract, i), timed(extract, i), timed(gallery.search, extract(i).template))
                for i in (finger[5] for finger in everyone[:: 1 if count <= 10000 else 4])
            ]
            unit, extraction, search = np.median(times, axis=0)
            grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
            print(
                f"{len(gallery)}: unit {unit * 1e3:.0f} ms, extraction {extraction / unit:.2f}, verdict "
                f"{(extraction + search) / unit:.2f}, adding {adding:.1f} s, {grown / 1024:.0f} MB more",
                flush=True,
            )


def timed(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def vectors(data):
    """The commonest instructions on vector registers in the hot loops, compiled afresh."""
    minutiae, words, _ = unpack(extract(fingers(data, SETS[1])[0][0]).template)
    like, best = descriptors.likeness(words, words), np.zeros(words.shape[1], np.int64)
    paired = pairing.grow(minutiae, minutiae, like, 0, 0, np.float32(0))
    hot = {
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
        fresh, signature = (
            numba.jit(**kernel.targetoptions)(kernel.py_func),
            tuple(map(numba.typeof, arguments)),
        )
        fresh.compile(signature)
        used = [
            line.split()[0] for line in fresh.inspect_asm(signature).splitlines() if re.search(wide, line)
        ]
        print(kernel.__name__, Counter(used).most_common(8))


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](Path(sys.argv[2]), *sys.argv[3:])
