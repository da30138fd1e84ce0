"""The checks that every enrolment passes, whether its pictures come from a reader or from files."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from edged.daemon import references
from edged.daemon.roster import Match, Roster
from edged.domain import names
from edged.domain.errors import EdgedError
from edged.domain.factors import Trait
from edged.host.images import read_image
from edged.store.enrolments import Enrolment
from edged.store.people import new_person
from edged.store.store import Store
from edged.traits.base import Template
from edged.traits.palm.dirt import shows_dirt
from edged_drivers.events import Frame, Geometry
from edged_drivers.geometry import upright

MAX_REFERENCES = 10
MAX_FILES = 30
# Two pictures agree when a stranger's would fit as well this seldom. One face picture says much less.
AGREEMENT_FMR: dict[Trait, float] = {"finger": 1e-4, "palm": 1e-4, "face": 0.02}


@dataclass(frozen=True, eq=False)
class Sample:
    frame: Frame
    template: Template
    quality: float


class Enroller:
    """Enrols one finger, hand or face of one person."""

    def __init__(
        self, store: Store, roster: Roster, risk: float, name: str, label: str | None, duress: bool
    ) -> None:
        self.name = names.clean(name)
        self.roster = roster
        self._store = store
        self._risk = risk
        self._label = None if label is None else names.clean(label, "label").casefold()
        self._duress = duress
        if duress and roster.trait != "finger":
            raise EdgedError("only a finger can signal duress", "Leave out --duress")

    def conflict(self, matches: Sequence[Match]) -> str | None:
        """Why a sample with these matches cannot be enrolled: it is already known as something else."""
        person, trait = self._store.people.find(self.name), self.roster.trait
        for known in (match.enrolment for match in self.roster.recognised(matches, self._risk)):
            owner = self._store.people.by_id(known.person)
            if owner and owner != person:
                return f"this {trait} is already enrolled for {owner.name}"
            if owner and (self._label not in (None, known.label) or known.duress != self._duress):
                kind = "duress" if known.duress else "ordinary"
                return f"this {trait} is already {owner.name}'s {kind} {trait} {known.label!r}"
        return None

    def agreeing(self, samples: Sequence[Sample]) -> list[Sample]:
        """The largest set of samples that are linked, directly or through others, by agreement."""
        gallery = self.roster.method.gallery({})
        groups = [{index} for index in range(len(samples))]
        for index, sample in enumerate(samples):
            for other in gallery.verify(sample.template, range(index)) if index else []:
                if other.fmr <= AGREEMENT_FMR[self.roster.trait]:
                    joined = groups[index] | groups[other.key]
                    for member in joined:
                        groups[member] = joined
            gallery.add(index, [sample.template])
        largest = max(groups, key=len) if groups else set()
        return [samples[index] for index in sorted(largest)]

    def dirty(self, samples: Sequence[Sample]) -> bool | None:
        """Whether a palm's samples carry marks of the camera's own. None when they cannot tell."""
        if self.roster.trait != "palm":
            return False
        return shows_dirt([(upright(one.frame.pixels, one.frame.geometry), one.template) for one in samples])

    def passes_trial(self, samples: Sequence[Sample], trial: Sample) -> bool:
        """Would a door take this new sample for these references?"""
        gallery = self.roster.method.gallery({})
        gallery.add(0, [sample.template for sample in samples])
        limit = self._risk / (len(self.roster.by_person) + 1)
        if self.roster.trait == "face":  # it is a second factor, and is not yet in the site's discriminant
            limit = AGREEMENT_FMR["face"]
        return gallery.verify(trial.template, [0])[0].fmr <= limit

    def save(self, samples: Sequence[Sample], actor: str) -> Enrolment:
        """Enrolling the same finger again replaces its references. Nothing else is ever replaced."""
        samples = sorted(samples, key=lambda sample: -sample.quality)[:MAX_REFERENCES]
        if self.dirty(samples):
            raise EdgedError(
                "the pictures show marks that stay in place while the hand moves, and strangers could "
                "match those",
                "Nothing was enrolled. Clean the camera's lens and cover, then enrol again",
            )
        frames = [references.stored(sample.frame) for sample in samples]
        store, extractor = self._store, self.roster.extractor
        while True:
            self.roster.sync()
            while self.roster.rebuild_one():
                pass
            revision = self.roster.revision
            known = self._known_as(samples)
            with store.db.transaction(), store.audit.acting(actor):
                if store.db.get("revision") != revision:  # someone else enrolled during the check
                    continue
                person = store.people.find(self.name) or new_person(self.name)
                label = known.label if known else self._free_label(store.enrolments.of(person.id))
                store.people.save(person)
                if known:
                    store.enrolments.remove(known)
                enrolment = store.enrolments.add(person.id, extractor.trait, label, self._duress, frames)
                store.enrolments.cache(
                    enrolment, extractor.name, extractor.version, [s.template for s in samples]
                )
            store.db.scrub()
            return enrolment

    def _known_as(self, samples: Sequence[Sample]) -> Enrolment | None:
        matches = [match for sample in samples for match in self.roster.search(sample.template)]
        if conflict := self.conflict(matches):
            raise EdgedError(f"{conflict}", "Use another, or remove that one", "unenrol")
        return next((match.enrolment for match in self.roster.recognised(matches, self._risk)), None)

    def _free_label(self, enrolled: Sequence[Enrolment]) -> str:
        trait = self.roster.trait
        taken = {one.label for one in enrolled if one.trait == trait}
        if self._label in taken:
            raise EdgedError(
                f"{self.name} has another {trait} labelled {self._label!r}",
                "Choose a new label, or remove that one",
                "unenrol",
            )
        return self._label or next(name for n in itertools.count(1) if (name := f"{trait}-{n}") not in taken)


def from_files(enroller: Enroller, paths: Sequence[Path], say: Callable[[str], None]) -> list[Sample]:
    """The samples to save. Poor pictures and odd ones out are left out, as long as most agree."""
    trait = enroller.roster.trait
    if len(paths) > MAX_FILES:
        raise EdgedError(f"{len(paths)} pictures are too many", f"Give at most {MAX_FILES} of one {trait}")
    usable: dict[Sample, Path] = {}
    for path in paths:
        image = read_image(path)
        found = enroller.roster.extractor.extract(image)
        if found.refusal:
            say(f"{path}: left out, {found.refusal.reason}: {found.refusal.advice}")
        elif found.template:
            usable[Sample(Frame(image, 0.0, "file", Geometry()), found.template, found.quality)] = path
    if not usable:
        raise EdgedError(f"no picture shows a usable {trait}, so nothing was enrolled", "Take better ones")
    kept = enroller.agreeing(list(usable))
    if 2 * len(kept) <= len(usable):
        raise EdgedError(
            f"the pictures do not agree: at most {len(kept)} of {len(usable)} show the same {trait}",
            f"Nothing was enrolled. Give pictures of one {trait} only",
        )
    for sample, path in usable.items():
        if sample not in kept:
            say(f"{path}: left out, as it does not agree with the others.")
    return kept
