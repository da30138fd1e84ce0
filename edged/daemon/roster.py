"""One trait's gallery, kept in step with the store."""

import logging
import threading
from collections.abc import Iterable
from dataclasses import dataclass

from edged.daemon import references
from edged.domain.factors import Trait
from edged.domain.progress import Progress, silent
from edged.recognition import methods
from edged.store.crypto import StoreError
from edged.store.enrolments import Enrolment
from edged.store.store import Store
from edged.traits.base import Candidate, Template

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Match:
    enrolment: Enrolment
    score: float
    fmr: float  # against the person: it counts each of their enrolled fingers or hands


class Roster:
    """Safe on any thread. A search waits for one `add` at most, never for the store."""

    def __init__(self, store: Store, trait: Trait) -> None:
        self.trait = trait
        self.method = methods.load(methods.DEFAULTS[trait])
        self.extractor = self.method.extractors[0]
        self.revision: int | None = None
        self.by_person: dict[str, tuple[Enrolment, ...]] = {}  # replaced whole, so readers need no lock
        self._store = store
        self._last_id = 0
        self._erasures = store.models.erasures()
        self._gallery = self.method.gallery({})
        self._loaded: dict[int, Enrolment] = {}
        self._backlog: dict[int, Enrolment] = {}  # those whose templates must be made again
        self._learnt_on: set[int] = set()
        self._searching = threading.Lock()
        self._changing = threading.Lock()

    @classmethod
    def whole(cls, store: Store, trait: Trait, progress: Progress = silent) -> "Roster":
        """For a command, which has no background to finish in."""
        roster = cls(store, trait)
        roster.complete(progress)
        return roster

    @property
    def backlog(self) -> int:
        return len(self._backlog)

    def complete(self, progress: Progress = silent) -> None:
        self.sync()
        total = self.backlog
        while self.rebuild_one():
            progress("rebuilding templates", total - self.backlog, total)
        self.relearn(progress)

    def sync(self) -> None:
        """Take up enrolments and removals. Only a removal has it look through everyone."""
        with self._changing, self._store.db.transaction(write=False):
            revision, erasures = self._store.db.get("revision"), self._store.models.erasures()
            if revision == self.revision:
                return
            if erasures != self._erasures:
                self._forget(set(self._store.enrolments.all(self.trait)))
            added = self._store.enrolments.all(self.trait, after=self._last_id)
            by_person = dict(self.by_person)
            for one in added:
                by_person[one.person] = (*by_person.get(one.person, ()), one)
            self.by_person, self._backlog = by_person, self._backlog | {one.id: one for one in added}
            self._last_id = max((one.id for one in added), default=self._last_id)
            for one in added:
                if (cached := self._cached(one)) is not None:
                    self._add(one, cached)
                    del self._backlog[one.id]
            self.revision, self._erasures = revision, erasures

    def rebuild_one(self) -> bool:
        """Make the templates of the most recent user who lacks them. False when nobody does."""
        with self._changing:
            enrolment = next(iter(self._backlog.values()), None)
            if enrolment is None:
                return False
            try:
                self._add(enrolment, references.templates(self._store, enrolment, self.extractor))
            except StoreError as error:  # one damaged record must not hold up the others
                log.error("%s", error)
            del self._backlog[enrolment.id]
            return True

    def relearn(self, progress: Progress = silent) -> None:
        """Learn on the people enrolled now, and swap the new gallery in."""
        with self._changing:
            loaded = dict(self._loaded)
        if not self.method.learns or loaded.keys() == self._learnt_on:
            return
        samples = {key: cached for key, one in loaded.items() if (cached := self._cached(one))}
        people: dict[str, list[Template]] = {}
        for key in sorted(samples):
            people.setdefault(loaded[key].person, []).extend(samples[key])
        gallery = self.method.gallery(self.method.learn(list(people.values()), progress) if people else {})
        for key, cached in samples.items():
            gallery.add(key, cached)
        with self._changing:
            for key in samples.keys() - self._loaded.keys():
                gallery.remove(key)
            late = [one for key, one in self._loaded.items() if key not in samples]
            with self._searching:
                self._gallery = gallery
                self._loaded = {key: one for key, one in self._loaded.items() if key in samples}
            for one in late:
                self._add(one, self._cached(one) or [])
            self._learnt_on = set(loaded)

    def search(self, probe: Template) -> list[Match]:
        """The likeliest people, best first, each by their best enrolment."""
        with self._searching:
            return self._matches(self._gallery.search(probe) if self._loaded else [])

    def verify(self, probe: Template, person: str) -> Match | None:
        with self._searching:
            keys = [one.id for one in self.by_person.get(person, ()) if one.id in self._loaded]
            return next(iter(self._matches(self._gallery.verify(probe, keys) if keys else [])), None)

    def recognised(self, matches: Iterable[Match], risk: float) -> list[Match]:
        """Those that this trait alone names at this risk. The threshold tightens as the gallery grows."""
        return [match for match in matches if match.fmr * len(self.by_person) <= risk]

    def _forget(self, stored: set[Enrolment]) -> None:
        kept = {person: tuple(one for one in own if one in stored) for person, own in self.by_person.items()}
        self.by_person = {person: own for person, own in kept.items() if own}
        self._backlog = {key: one for key, one in self._backlog.items() if one in stored}
        for key in [key for key, one in self._loaded.items() if one not in stored]:
            with self._searching:
                self._gallery.remove(key)
                del self._loaded[key]

    def _matches(self, candidates: Iterable[Candidate]) -> list[Match]:
        best: dict[str, Match] = {}
        for one in sorted(candidates, key=lambda candidate: (candidate.fmr, -candidate.score)):
            enrolment = self._loaded[one.key]
            if tries := len(self.by_person.get(enrolment.person, ())):
                best.setdefault(enrolment.person, Match(enrolment, one.score, min(1.0, one.fmr * tries)))
        return list(best.values())

    def _cached(self, enrolment: Enrolment) -> list[Template] | None:
        return self._store.enrolments.templates(enrolment, self.extractor.name, self.extractor.version)

    def _add(self, enrolment: Enrolment, templates: list[Template]) -> None:
        if templates:
            with self._searching:
                self._gallery.add(enrolment.id, templates)
                self._loaded[enrolment.id] = enrolment
