"""Proves the false-match rate of faces at each size of site: python -m tests.traits.face.proof DATA/face

Every subject is enrolled at some site, on their first pictures. Their other pictures try their own key.
Those of each set's second half, on which the calibration was not fitted, also try the keys of every site
that never saw them.
"""

import argparse
import functools
from pathlib import Path

import numpy as np

from edged.domain.progress import silent
from edged.evaluation import charts
from edged.evaluation.protocols import Plan, Scores
from edged.evaluation.risk import risk_of
from edged.host.images import read_image
from edged.recognition import methods
from edged.traits.face.likeness import Probe, References
from edged.traits.face.site_model import SiteModel, learn
from edged.traits.face.strangers import fmr

SETS = ["orl", "georgia-tech", "faces96", "faces94"]
SITES = [([name], size) for name in SETS for size in (1, 2, 5, 20)]
# Mixed sites meet the hardest strangers: those photographed as the key that they try was.
SITES += [(SETS[:2], 5), (SETS[:2], 20), (SETS[2:], 200)]
MOST_PICTURES = {"faces94": 8}  # of one sitting, so that more add nothing


class Trials:
    """One set, with the part of each comparison that is the same at every site worked out once."""

    def __init__(self, folder, references):
        extract = methods.load("face-discriminant").extractors[0].extract
        found = [
            [
                extract(read_image(path))
                for path in sorted(subject.iterdir())[: MOST_PICTURES.get(folder.name)]
            ]
            for subject in sorted(folder.iterdir())
        ]
        self.people = [[each.template for each in own if each.template][:references] for own in found]
        probes = [(subject, each) for subject, own in enumerate(found) for each in own[4:] if each.template]
        self.attempts = sum(len(own[4:]) for own in found)
        self.probes = [each.template for _, each in probes]
        self.accepted = np.array([each.refusal is None for _, each in probes])
        self.subject = np.array([subject for subject, _ in probes])
        keys = [References(templates) for templates in self.people]
        self.excess = np.full((len(probes), len(keys)), np.nan)
        for row, (subject, each) in enumerate(probes):
            probe = Probe(each.template)
            for key in range(len(keys)) if subject >= len(keys) // 2 else [subject]:
                self.excess[row, key] = probe.excess(keys[key])


def rates(sets, size):
    """The predicted rate [probe, key] of these sets laid end to end; NaN where there is no trial."""
    starts = np.cumsum([0] + [len(each.people) for each in sets])
    people = [person for each in sets for person in each.people]
    probes = [probe for each in sets for probe in each.probes]
    subject = np.concatenate([each.subject + start for each, start in zip(sets, starts, strict=False)])
    excess = np.full((len(probes), len(people)), np.nan)
    for each, start, end in zip(sets, starts, starts[1:], strict=False):
        excess[(subject >= start) & (subject < end), start:end] = each.excess
    order, predicted = np.random.default_rng(size).permutation(len(people)), np.full_like(excess, np.nan)
    for first in range(0, len(people), size):
        members, keys = np.roll(order, -first)[:size], order[first : first + size]
        site = SiteModel.from_model(learn([people[member] for member in members], silent))
        centres = {key: site.discriminant.project(people[key]) for key in keys}
        known = site.knows(people[keys[0]])
        tried = np.isfinite(excess[:, keys]) & (
            ~np.isin(subject, members)[:, None] | (subject[:, None] == keys)
        )
        for row in np.flatnonzero(tried.any(axis=1)):
            vector = site.discriminant.project([probes[row]])
            for key in keys[tried[row]]:
                predicted[row, key] = fmr(site.score(excess[row, key], vector @ centres[key], known=known))
    everyone = np.arange(len(people))
    rows = list(range(len(people), len(people) + len(probes)))
    plan = Plan(np.concatenate([everyone, subject]), everyone[:, None].tolist(), rows)
    return Scores(plan, -predicted, predicted, np.isfinite(predicted))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--references", type=int, default=4, choices=range(1, 5))
    parser.add_argument("--plot", type=Path, help="an SVG file for the sites of 20 and 200")
    options = parser.parse_args()
    trials = functools.cache(lambda name: Trials(options.data / name, options.references))
    print("| Set | People | Genuine at 1e-3 | at 1e-4 | Strangers | at 1e-2 | at 1e-3 | at 1e-4 | Holds |")
    risks, failed = {}, False
    for names, size in SITES:
        sets = [trials(name) for name in names]
        scores = rates(sets, size)
        risk, name = risk_of(scores), " + ".join(names)
        own = scores.fmr[scores.plan.mated][np.concatenate([each.accepted for each in sets])]
        regulars = [
            f"{(own <= level).sum() / sum(each.attempts for each in sets):.1%}" for level in (1e-3, 1e-4)
        ]
        strangers = [(scores.fmr[~scores.plan.mated] <= level).sum() for level in (1e-2, 1e-3, 1e-4)]
        holds = all(point.holds for point in risk.points)
        cells = [name, size, *regulars, f"{risk.impostors:,}", *strangers, "yes" if holds else "NO"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        failed |= not holds
        if size == 200 or (size == 20 and len(names) == 1):
            risks[f"{name}, {size}"] = risk
    if options.plot:
        options.plot.write_text(charts.risk(risks))
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
