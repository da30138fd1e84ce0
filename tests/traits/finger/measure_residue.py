"""The measurements of docs/residue.md: python -m tests.traits.finger.measure_residue DATA [SET ...]."""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from edged.evaluation.finger_sets import enrolled, scanned
from edged.evaluation.harder import dry, wet
from edged.host.images import read_image
from edged.traits.finger.residue import Glass
from edged_drivers.simulated import sensor
from tests.traits.finger.frames import grey, over_residue
from tests.traits.finger.prints import extract

SETS = ("uareu", "fvc2004-db2b", "fvc2002-db1b", "fvc2000-db1b", "fvc2004-db1b")
RISK, REFERENCES = 1e-4, 4
# Each side is judged where it does worst: a small site lets in most strangers, a large one fewest regulars.
STRANGERS_SITE, REGULARS_SITE = 1, 100


def ink(image, glass):
    return (1 - image / glass).clip(0, 1)


def fingertip(stranger, glass, rng):
    """A round part of the stranger's finger, 7 to 11 mm across, at any side of the window."""
    y, x = np.indices(glass.shape)
    angle = rng.uniform(0, 2 * np.pi)
    across, down = 95 * np.cos(angle), 115 * np.sin(angle)
    moved = cv2.warpAffine(ink(stranger, glass), np.array([[1, 0, across], [0, 1, down]]), glass.shape[::-1])
    reach = np.hypot(x - x.mean() - across, y - y.mean() - down)
    return glass * (1 - moved * np.clip((rng.uniform(70, 110) - reach) / 14, 0, 1))


def strangers_tries(stranger, regular, glass, rng):
    """By name: the picture, and the bare glass before it."""
    for strength, covered in (0.1, 0.3), (0.25, 0.3), (0.35, 0.3), (0.25, 0.6), (0.25, 0):
        yield (
            f"{covered:.0%} of the rows over {strength:.0%}",
            over_residue(stranger, regular, strength, covered),
            over_residue(stranger, regular, strength, 0),
        )
    left = 1 - 0.25 * ink(regular, glass)
    yield "round tip over 25%", grey(fingertip(stranger, glass, rng) * left), grey(glass * left)
    yield "dry whole finger over 25%", grey(dry(stranger.astype(np.float32), rng) * left), grey(glass * left)


def regulars_tries(image, earlier, glass, rng):
    """By name: the picture, and the bare glass before it."""
    clean, left = grey(glass), 1 - 0.25 * ink(earlier, glass)
    dried = dry(image.astype(np.float32), rng)
    yield "as taken", image, clean
    yield "dry", grey(dried), clean
    yield "faint", grey(glass + 0.35 * (image - glass)), clean
    yield "wet", grey(wet(image.astype(np.float32), rng)), clean
    yield "over own residue", grey(image * left), grey(glass * left)
    yield "dry over own residue", grey(dried * left), grey(glass * left)


def opens(gallery, image, people):
    found = extract(image)
    return not found.refusal and gallery.verify(found.template, [0])[0].fmr * people <= RISK


def study(fingers, rng):
    """Every print is tried once, against the other half of its finger's prints."""
    glass = np.percentile([image for finger in fingers for image in finger], 90, axis=0)
    glass = cv2.medianBlur(grey(glass), 9).astype(np.float32)
    counts = defaultdict(Counter)
    for number, finger in enumerate(fingers):
        halves = finger[:REFERENCES], finger[REFERENCES:]
        for references, probes in halves, halves[::-1]:
            gallery = enrolled([[one.template for one in map(extract, references) if one.template]])
            for turn, image in enumerate(probes):
                other = fingers[(number + rng.integers(1, len(fingers))) % len(fingers)]
                for name, *pictures in strangers_tries(other[rng.integers(len(other))], image, glass, rng):
                    seen, bare = map(scanned, pictures)
                    for way, read in (
                        ("as seen", seen),
                        ("one picture", Glass().read([seen])[0]),
                        ("with the bare glass", Glass().read([seen], bare)[0]),
                    ):
                        counts[name][way] += opens(gallery, read, STRANGERS_SITE)
                for name, *pictures in regulars_tries(image, probes[turn - 1], glass, rng):
                    seen, bare = map(scanned, pictures)
                    used = Glass()
                    used.read([scanned(probes[turn - 1])])
                    for way, read in ("as seen", seen), ("at a door", used.read([seen], bare)[0]):
                        counts[name][way] += opens(gallery, read, REGULARS_SITE)
    return counts


def main(data, *sets):
    """On the second half of each set's fingers. The page says which of them had a part in the tuning."""
    total = defaultdict(Counter)
    for name in sets or SETS:
        folders = sorted(Path(data, "finger", name).iterdir())
        # Cut to the window first, so that a touch and the glass under it are not centred apart.
        fingers = [
            [sensor.lay(read_image(path)) for path in sorted(one.iterdir())]
            for one in folders[len(folders) // 2 :]
        ]
        for kind, opened in study(fingers, np.random.default_rng(0)).items():
            opened["tries"] = sum(map(len, fingers))
            total[kind].update(opened)
            print(name, kind, dict(opened), flush=True)
    for kind, opened in total.items():
        print("all", kind, dict(opened))


if __name__ == "__main__":
    main(*sys.argv[1:])
