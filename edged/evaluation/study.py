"""One paper's table: its methods and the default fusion, on the same virtual people."""

import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edged.domain.errors import EdgedError
from edged.domain.progress import Progress, silent
from edged.evaluation import datasets
from edged.evaluation.cohort import Cohort, Partition, partitions
from edged.evaluation.curves import Curves, curves_of
from edged.evaluation.fusion import evidence
from edged.evaluation.metrics import Floats, student, wilson
from edged.evaluation.papers import DEFAULT, GAR, Paper
from edged.evaluation.protocols import Scores, compare, present
from edged.published.image import ImageMethod
from edged.recognition import methods
from edged.traits.base import Method, Model, Template


@dataclass
class Row:
    method: str
    published: dict[str, float] | None
    runs: list[Curves] = field(default_factory=list)
    convergence: list[Floats] = field(default_factory=list)  # of each partition's search
    cpu_s: float = 0.0  # extracting, learning and comparing

    @property
    def eers(self) -> list[float]:
        return [run.eer for run in self.runs]

    @property
    def gars(self) -> list[float]:
        return [run.gar for run in self.runs]

    @property
    def rank1(self) -> float:
        return statistics.fmean(run.cmc[0] for run in self.runs)

    def interval(self, rates: Sequence[float]) -> tuple[float, float]:
        """At 90%: from the spread of the runs, or for a single run from its number of genuine scores."""
        return student(rates) if len(rates) > 1 else wilson(rates[0], self.runs[0].genuines, 0.9)

    def summary(self) -> dict[str, object]:
        return {
            "method": self.method,
            "eer": statistics.fmean(self.eers),
            GAR: statistics.fmean(self.gars),
            "published": self.published,
            "eer_interval": self.interval(self.eers),
            "gar_interval": self.interval(self.gars),
            "rank1": self.rank1,
            "cpu_s": self.cpu_s,
            "convergence": [history.tolist() for history in self.convergence],
        }


@dataclass(frozen=True)
class Study:
    cohort: Cohort
    quick: bool
    seed: int
    rows: list[Row]
    notes: list[str]  # on pictures that gave no template

    def summary(self) -> dict[str, object]:
        cohort = self.cohort
        return {
            "study": cohort.paper.name,
            "quick": self.quick,
            "seed": self.seed,
            "runs": len(self.rows[0].runs),
            "people": cohort.people,
            "samples": cohort.samples,
            "learners": cohort.learners,
            "development": cohort.development,
            "tested": cohort.tested,
            "notes": cohort.notes + self.notes,
            "rows": [row.summary() for row in self.rows],
        }


def load_rows(paper: Paper, names: Sequence[str]) -> dict[str, list[Method]]:
    """The methods behind each chosen row, in the table's order; every row if none is chosen."""
    if unknown := [name for name in names if name not in paper.methods]:
        raise EdgedError(
            f"{paper.name} has no row {unknown[0]!r}", f"Choose from: {', '.join(paper.methods)}"
        )
    defaults = [methods.DEFAULTS[trait] for trait in paper.traits]
    return {
        row: [methods.load(name) for name in (defaults if row == DEFAULT else [row])]
        for row in paper.methods
        if row in names or not names
    }


class _Runner:
    def __init__(self, cohort: Cohort, cropped: bool, quick: bool, progress: Progress) -> None:
        self._cohort, self._cropped, self._quick, self._progress = cohort, cropped, quick, progress
        self._samples: dict[str, list[datasets.Sample]] = {}
        self.notes: list[str] = []

    def extract(self, method: Method) -> float:
        """The processor seconds that the method's templates take, though others may share them."""
        for extractor in method.extractors:
            if extractor.name in self._samples:
                continue
            trait, images = extractor.trait, self._cohort.images[extractor.trait]
            samples = datasets.extract(extractor, images, self._cropped, self._progress)
            failures = sum(sample.template is None for sample in samples)
            if 2 * failures > len(samples):
                raise datasets.nothing_found(extractor, f"{failures:,} of {len(samples):,} images")
            if failures:
                self.notes.append(
                    f"{extractor.name} found no {trait} in {failures:,} of {len(samples):,} images. "
                    "A probe without a template gets the lowest score."
                )
            self._samples[extractor.name] = samples
        return sum(s.extract_ms or 0 for each in method.extractors for s in self._samples[each.name]) / 1000

    def scores(self, method: Method, partition: Partition, row: Row) -> Iterator[Scores]:
        """Of each hold-out."""
        parts = (
            [self._samples[extractor.name][image].template for image in partition.image[extractor.trait]]
            for extractor in method.extractors
        )
        templates = [None if None in each else b"".join(each) for each in zip(*parts, strict=True)]
        model = self._learn(method, partition, templates)
        if "convergence" in model:
            row.convergence.append(model["convergence"])
        return (compare(method, model, plan, templates, silent) for plan in partition.holdouts)

    def _learn(self, method: Method, partition: Partition, templates: Sequence[Template | None]) -> Model:
        learners = [found for samples in partition.learning if (found := present(templates, samples))]
        if not isinstance(method, ImageMethod):
            return method.learn(learners, self._progress)
        tried = [found for samples in partition.development if len(found := present(templates, samples)) > 1]
        settings = replace(method, quick=self._quick).tune(learners, tried, self._progress)
        return method.project(settings, learners)


def run(
    cohort: Cohort,
    chosen: dict[str, list[Method]],
    progress: Progress,
    *,
    runs: int | None = None,
    quick: bool = False,
    cropped: bool = False,
    seed: int = 0,
) -> Study:
    runs = runs or (1 if quick else cohort.paper.runs)
    runner = _Runner(cohort, cropped, quick, progress)
    rows = [Row(name, cohort.paper.published.get(name)) for name in chosen]
    for row in rows:
        row.cpu_s = sum(runner.extract(method) for method in chosen[row.method])
    for row in rows:
        start = time.process_time()
        progress(f"runs of {row.method}", 0, runs)
        for partition in partitions(cohort, runs, seed):
            for each in zip(*(runner.scores(m, partition, row) for m in chosen[row.method]), strict=True):
                row.runs.append(curves_of(_fused(each) if row.method == DEFAULT else each[0]))
                progress(f"runs of {row.method}", len(row.runs), runs)
        row.cpu_s += time.process_time() - start
    return Study(cohort, quick, seed, rows, runner.notes)


def _fused(traits: Sequence[Scores]) -> Scores:
    """As for the published fusions, and at a door, a try that lacks either trait fails."""
    scored = np.logical_and.reduce([each.scored for each in traits])
    score = evidence(np.stack([np.where(scored, each.fmr, 1) for each in traits], axis=-1))
    return Scores(traits[0].plan, score, 10**-score, scored)
