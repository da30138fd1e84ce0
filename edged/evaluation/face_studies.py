"""The studies of docs/face.md. Each gives lines of text, from a folder that holds the public sets."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from edged.domain.progress import Progress
from edged.evaluation import cameras, charts, face_fit, face_sets
from edged.evaluation.face_proof import STRANGER_LEVELS, Trials, prove
from edged.evaluation.face_sets import FaceSet
from edged.host import models
from edged.host.images import read_image
from edged.traits.base import Image
from edged.traits.face.enrolment import review
from edged.traits.face.extractor import FaceExtractor
from edged.traits.face.finder import Face, FaceFinder

_SITES = {
    ("georgia-tech",): (1, 5, 20),
    ("orl",): (1, 5, 20),
    ("nuaa",): (1, 4),
    ("faces96",): (1, 20),
    ("faces94",): (1, 20),
    ("lfw",): (1, 91),
    # Mixed sites meet the hardest strangers: those photographed as the key that they try was.
    ("orl", "georgia-tech"): (20,),
    ("faces96", "faces94"): (200,),
}
_MOST_REFERENCES = {"lfw": 3}  # of six pictures
_SKETCH_STEPS = 25
_SMEARS = (0.0, 0.02, 0.035, 0.05, 0.1)
_FRAME_PX, _FACE_PX, _WANDER_PX, _WALL_GREY, _NOISE_GREY = (640, 480), 200, 4, 120, 2
_DIRT_PICTURES = 6


def risk(
    data: Path, names: Sequence[str], references: int, plot: Path | None, progress: Progress
) -> Iterator[str]:
    @functools.cache
    def trials(name: str) -> Trials:
        return Trials(
            face_sets.load(data, name, progress), min(references, _MOST_REFERENCES.get(name, references))
        )

    yield "| Set | People | Regulars at 1e-3 | 1e-4 | Strangers | at 1e-2 | 1e-3 | 1e-4 | Holds | Spread |"
    risks = {}
    for site, sizes in _SITES.items():
        for size in sizes if set(site) <= set(names) else ():
            proof = prove([trials(name) for name in site], size)
            if proof.risk:
                risks[proof.name] = proof.risk
                holds = "yes" if all(point.holds for point in proof.risk.points) else "NO"
                regulars = (f"{share:.1%}" for share in proof.genuine)
                cells = [proof.name, size, *regulars, f"{proof.risk.impostors:,}", *proof.strangers, holds]
                yield f"| {' | '.join(map(str, cells))} | {proof.fitted_spread or 0:.2f} |"
    if plot:
        plot.write_text(charts.risk(risks))


def fit(data: Path, names: Sequence[str], progress: Progress) -> Iterator[str]:
    found = face_fit.fit_plainness(
        [face_sets.load(data, name, progress, fitted_only=True) for name in names], progress
    )
    yield f"middle weights: {found.middle_weights.round(4).tolist()}"
    yield f"spread weights: {found.spread_weights.round(4).tolist()}"
    yield from (f"spread of {name}: {spread:.2f}" for name, spread in found.spreads.items())


def sketch(data: Path, names: Sequence[str], progress: Progress) -> Iterator[str]:
    sets = [face_sets.load(data, name, progress, fitted_only=True) for name in names]
    strokes, correlation = face_fit.fit_sketch(sets, _SKETCH_STEPS, progress)
    yield from (f"{tuple(stroke)}," for stroke in strokes.round(3).tolist())
    yield f"correlation with the mean face: {correlation:.3f}"


def dirt(data: Path, names: Sequence[str], progress: Progress) -> Iterator[str]:
    """Everybody stands in one place behind one smeared lens, and is enrolled whatever the review says."""
    detector, rng = models.face_detector(), np.random.default_rng(0)
    finder, extractor = FaceFinder(detector), FaceExtractor(detector)
    for name in names:
        people = [
            [read_image(path) for path in own[:_DIRT_PICTURES]] for own in face_sets.halves(data, name)[1]
        ]
        scenes = [
            [centred(image, faces[0], rng) for image in own if (faces := finder.faces(image))]
            for own in people
        ]
        for done, contrast in enumerate(_SMEARS):
            progress(f"smearing {name}", done, len(_SMEARS))
            frames = [
                [cameras.pixels(rng.normal(cameras.dirty(one, contrast), _NOISE_GREY)) for one in own]
                for own in scenes
            ]
            found = [[extractor.extract(frame) for frame in own] for own in frames]
            reviews = [
                review(list(zip(*own, strict=True))[: face_fit.REFERENCES])
                for own in zip(frames, found, strict=True)
            ]
            proof = prove([Trials(FaceSet(name, found, 0), face_fit.REFERENCES)], 1)
            yield (
                f"{name}, smears of {contrast:.1%}: {sum(each.refusal is not None for each in reviews)} of "
                f"{len(reviews)} enrolments refused; {proof.genuine[-1]:.0%} of regulars pass; of "
                f"{proof.risk.impostors if proof.risk else 0} strangers, "
                f"{proof.strangers} reach {STRANGER_LEVELS}"
            )


def centred(image: Image, face: Face, rng: np.random.Generator) -> Image:
    """A camera's frame with this face near its middle."""
    scale = _FACE_PX / face.size_px
    shift = rng.normal(np.divide(_FRAME_PX, 2), _WANDER_PX) - scale * face.centre
    placed = cv2.warpAffine(
        image, np.column_stack([scale * np.eye(2), shift]), _FRAME_PX, borderValue=(_WALL_GREY,)
    )
    return np.asarray(placed, np.uint8)
