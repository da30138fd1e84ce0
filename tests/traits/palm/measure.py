"""The figures of docs/palm.md that `edged evaluate` does not give.

python -m tests.traits.palm.measure {backgrounds,cutters,flicker,dirt,strangers,risk,cascade} DATA [PEOPLE]
"""

import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edged.evaluation.distractors_palm import people
from edged.host.images import read_image
from edged.traits.palm.dirt import shows_dirt
from edged.traits.palm.hand import find_hand
from edged.traits.palm.method import PalmMethod
from tests.traits import cameras
from tests.traits.palm import scenes

METHOD = PalmMethod()
RISK = 1e-4


def frames(data, name, subjects=slice(None)):
    """[palm][take]"""
    folders = sorted((data / "palm" / name).iterdir())[subjects]
    return [[read_image(path) for path in sorted(folder.iterdir())] for folder in folders]


def extract(image, cropped=False):
    return METHOD.extractors[0].extract(image, cropped=cropped)


def templates(palms, cropped=False):
    return [[t for image in takes if (t := extract(image, cropped).template)] for takes in palms]


def gallery_of(references):
    gallery = METHOD.gallery({})
    for key, own in enumerate(references):
        gallery.add(key, own)
    return gallery


def verdict(gallery, extraction):
    """The key that a door would grant, or why it would not."""
    if extraction.refusal:
        return extraction.refusal.reason
    best = gallery.search(extraction.template)[0]
    return best.key if best.fmr * len(gallery) <= RISK else "unknown"


def tally(gallery, probes, cropped=False):
    """Outcomes of (rightful key or None, picture) pairs."""
    answers = ((key, verdict(gallery, extract(image, cropped))) for key, image in probes)
    return Counter(
        got if isinstance(got, str) else "right" if got == key else "WRONG" for key, got in answers
    )


def with_gap_closed(frame, rng):
    hand, side = find_hand(frame), rng.integers(-1, 2) / 2
    tip = hand.origin + side * hand.across - (0 if side else 0.12) * hand.down
    return scenes.bridged(frame, tip, (0.4 * side * hand.across - hand.down) / hand.span, hand.span)


def backgrounds(data):
    rng, palms = np.random.default_rng(0), frames(data, "casia-hand", slice(100, None))
    gallery = gallery_of(templates(takes[:4] for takes in palms))
    offices = [cv2.resize(read_image(path), (640, 480)) for path in sorted(data.glob("face/*-frames/*/*"))]
    for name, change in {
        "as taken": lambda frame: frame,
        "turned": lambda frame: scenes.turned(frame, rng.uniform(0, 360))[0],
        "side light": lambda frame: scenes.side_lit(frame, rng),
        "white": lambda frame: scenes.pasted(frame, scenes.plain(rng, 240)),
        "light grey": lambda frame: scenes.pasted(frame, scenes.plain(rng, 200)),
        "skin grey": lambda frame: scenes.pasted(frame, scenes.plain(rng, rng.uniform(90, 160))),
        "office": lambda frame: scenes.pasted(frame, offices[rng.integers(len(offices))]),
        "clutter": lambda frame: scenes.pasted(frame, scenes.clutter(rng)),
        "hidden valley": lambda frame: with_gap_closed(frame, rng),
    }.items():
        print(
            name, tally(gallery, ((key, change(f)) for key, takes in enumerate(palms) for f in takes[4::2]))
        )


def cutters(data):
    rng, palms = np.random.default_rng(0), frames(data, "tongji-roi", slice(125, None))
    gallery = gallery_of(templates((takes[:6] for takes in palms), cropped=True))
    for limits in (0, 1, 0), (8, 1.1, 8), (15, 1.15, 12), (20, 1.25, 16):
        probes = (
            (key, scenes.recut(f, rng, *limits)) for key, takes in enumerate(palms) for f in takes[6::3]
        )
        print(limits, tally(gallery, probes, cropped=True))


def through(palms, camera):
    """Outcomes when half the palms are enrolled and all of them try, on the same faulty camera.

    As at a door, a hand that hardly moved between its four frames is not enrolled on them.
    """
    seen = [[camera(frame) for frame in takes] for takes in palms]
    gallery, half = METHOD.gallery({}), len(seen) // 2
    enrolled = [key for key in range(half) if shows_dirt(seen[key][:4]) is False]
    for key in enrolled:
        if references := [found.template for found in map(extract, seen[key][:4]) if not found.refusal]:
            gallery.add(key, references)
    if not len(gallery):
        return f"none of {half} enrolled"
    regulars = tally(gallery, ((key, frame) for key in enrolled for frame in seen[key][4:]))
    others = tally(gallery, ((None, frame) for takes in seen[half:] for frame in takes[4:]))
    return f"{len(gallery)} of {half} enrolled; regulars {dict(regulars)}; strangers {dict(others)}"


def flicker(data):
    rng, palms = np.random.default_rng(0), frames(data, "casia-hand", slice(100, None))
    for cycles, depth in (3, 0.3), (10, 0.2), (20, 0.02), (20, 0.1), (20, 0.3), (40, 0.2):
        print(cycles, depth, through(palms, partial(cameras.banded, cycles=cycles, depth=depth, rng=rng)))


def dirt(data):
    palms = frames(data, "casia-hand")
    clean = [takes[first : first + 4] for takes in palms for first in (0, 4)] + frames(data, "coep-hand")
    print("clean enrolments that show dirt:", Counter(map(shows_dirt, clean)))
    for contrast in 0, 0.005, 0.0075, 0.01, 0.02, 0.05:
        print(contrast, through(palms, partial(cameras.dirty, contrast=contrast)))


def strangers(data):
    rng, palms = np.random.default_rng(0), frames(data, "casia-hand")[::-1]
    gallery = gallery_of(templates(takes[:4] for takes in palms[:100]))
    print("enrolled", tally(gallery, ((key, f) for key, takes in enumerate(palms[:100]) for f in takes[4:])))
    print("strangers", tally(gallery, ((None, f) for takes in palms[100:] for f in takes)))
    for sigma in 2, 3, 4:
        probes = ((None, scenes.blurred(f, sigma, rng)) for takes in palms[100:] for f in takes[::4])
        print("strangers, blur", sigma, tally(gallery, probes))
    print("faces", tally(gallery, ((None, read_image(path)) for path in sorted(data.glob("face/*/*/*")))))
    print("clutter", tally(gallery, ((None, scenes.clutter(rng)) for _ in range(300))))


def report_rates(name, references, probes, compared=lambda probe, key: probe != key):
    gallery = gallery_of(references)
    fmrs = np.array(
        [
            candidate.fmr
            for owner, takes in enumerate(probes)
            for probe in takes
            for candidate in gallery.verify(probe, [k for k in range(len(gallery)) if compared(owner, k)])
        ]
    )
    observed = (f"{np.mean(fmrs <= 10.0**-power):.1e}" for power in range(1, 7))
    print(name, len(fmrs), *observed, f"least {fmrs.min():.1e}")


def risk(data):
    """The share of impostor comparisons whose predicted rate is at most 1e-1, 1e-2, ... 1e-6."""
    rng = np.random.default_rng(0)
    tongji, casia = frames(data, "tongji-roi", slice(125, None)), frames(data, "casia-hand")
    regions, hands = templates(tongji, cropped=True), templates(casia)
    report_rates(
        "tongji, 1",
        [[t] for own in regions for t in own[:6]],
        [own[6:] for own in regions],
        lambda p, k: p != k // 6,
    )
    report_rates("tongji, 10", [own[:10] for own in regions], [own[10:] for own in regions])
    report_rates(
        "casia, 1",
        [[t] for own in hands for t in own[:4]],
        [own[4:] for own in hands],
        lambda p, k: p != k // 4,
    )
    report_rates("casia, 4", [own[:4] for own in hands], [own[4:] for own in hands])
    pegs = templates(frames(data, "coep-hand"))
    report_rates("coep, 1", [[t] for own in pegs for t in own], pegs, lambda p, k: p != k // 4)
    soft = templates([scenes.blurred(f, rng.uniform(2, 4), rng) for f in takes[:2]] for takes in casia)
    report_rates("casia blurred, 1", [own[:1] for own in soft], [own[1:] for own in soft])
    wall = scenes.clutter(rng)
    pasted = templates([scenes.pasted(f, wall) for f in takes[:3]] for takes in casia)
    report_rates(
        "casia on one clutter, 2", [own[:2] for own in pasted if own], [own[2:] for own in pasted if own]
    )

    persons = [folder.name[:-1] for folder in sorted((data / "palm/casia-hand").iterdir())]
    singles = [[t] for own in hands for t in own[:4]]
    mirrored = templates([f[::-1] for f in takes[4:]] for takes in casia)
    for name, probes in ("other hand, 1", [own[4:] for own in hands]), ("other hand mirrored, 1", mirrored):
        report_rates(name, singles, probes, lambda p, k: p != k // 4 and persons[p] == persons[k // 4])


def cascade(data, size="10000"):
    """Real palms among generated people. A right answer is one that the exhaustive search would grant."""
    casia, tongji = frames(data, "casia-hand"), frames(data, "tongji-roi")
    real = templates(casia) + templates((takes[:4] + takes[6:10] for takes in tongji), cropped=True)
    del casia, tongji
    gallery, adding = gallery_of(own[:4] for own in real), 0.0
    start = time.thread_time()
    for key, references in enumerate(people(int(size) - len(real), seed=0), len(real)):
        began = time.thread_time()
        gallery.add(key, references)
        adding += time.thread_time() - began
    print(f"made in {time.thread_time() - start:.1f} s, of which adding {adding:.2f} s")
    # A key that `verify` grants is one that an exhaustive search can answer; no other can be lost.
    probes = [(key, probe) for key, own in enumerate(real) for probe in own[4 :: 1 + len(gallery) // 30000]]
    right = [(k, probe) for k, probe in probes if gallery.verify(probe, [k])[0].fmr * len(gallery) <= RISK]
    start = time.thread_time()
    lost = sum(gallery.search(probe)[0].key != key for key, probe in right)
    search_ms = (time.thread_time() - start) / len(right) * 1e3
    print(f"{len(probes)} probes, {len(right)} right answers, {lost} lost; {search_ms:.1f} ms a search")


if __name__ == "__main__":
    studies = {
        study.__name__: study for study in (backgrounds, cutters, flicker, dirt, strangers, risk, cascade)
    }
    studies[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
