"""One trait's gallery, kept in step with the store's change log."""

import itertools
import threading
from collections.abc import Iterable, Sequence

from edged.access.evidence import Match
from edged.domain.errors import UnavailableError
from edged.domain.factors import Trait
from edged.domain.progress import Progress, silent
from edged.recognition import methods, references
from edged.store.crypto import DamageError
from edged.store.enrolments import Enrolment
from edged.store.store import Store
from edged.traits.base import Candidate, Template


class Roster:
    """Safe on any thread. A search waits for one `add` at most, never for the store."""

    def __init__(self, store: Store, trait: Trait) -> None:
        self.trait = trait
        self.method = methods.load(methods.DEFAULTS[trait])
        self.extractor = self.method.extractors[0]
        self.revision = 0
        self.by_person: dict[str, tuple[Enrolment, ...]] = {}
        self._store = store
        self._gallery = self.method.gallery({})
        self._numbers = itertools.count()
        self._keys: dict[str, int] = {}  # the gallery's, by enrolment id
        self._enrolments: dict[int, Enrolment] = {}
        self._loaded: set[int] = set()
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
        """Take up enrolments and removals, in a time that depends on their number alone."""
        store = self._store
        with self._changing, store.reading():
            changes = store.changes.since(self.trait, self.revision)
            if not changes:
                return
            for change in changes:
                self._forget(change.id)
            stale = [
                one for one in store.enrolments.changed(self.trait, self.revision) if not self._take(one)
            ]
            seen = store.doorways.last_seen() if stale[1:] else {}
            stale.sort(key=lambda one: -seen.get(one.person, 0))
            self._backlog |= {self._keys[one.id]: one for one in stale}
            self.revision = changes[-1].revision

    def rebuild_one(self) -> bool:
        """Make the templates of the most recent user who lacks them. False when nobody does."""
        with self._changing:
            key, enrolment = next(iter(self._backlog.items()), (0, None))
        if enrolment is None:
            return False
        try:
            templates = references.templates(self._store, enrolment, self.extractor)
        except DamageError as error:  # one damaged record must not hold up the others
            self._store.alarms.raise_("damage", error.cause, people=(enrolment.person,))
            templates = []
        except UnavailableError:  # its pictures are at a hub that is away; it stays in the backlog
            return False
        with self._changing:
            if key in self._backlog:
                self._add(key, templates)
                del self._backlog[key]
        return True

    def relearn(self, progress: Progress = silent) -> None:
        """Learn on the people enrolled now, and swap the new gallery in."""
        with self._changing:
            if not self.method.learns or self._loaded == self._learnt_on:
                return
            loaded = {key: self._enrolments[key] for key in sorted(self._loaded)}
        samples = {key: cached for key, one in loaded.items() if (cached := self._cached(one))}
        people: dict[str, list[Template]] = {}
        for key, cached in samples.items():
            people.setdefault(loaded[key].person, []).extend(cached)
        gallery = self.method.gallery(self.method.learn(list(people.values()), progress) if people else {})
        for key, cached in samples.items():
            gallery.add(key, cached)
        with self._changing:
            for key in samples.keys() - self._loaded:
                gallery.remove(key)
            late = self._loaded - samples.keys()
            with self._searching:
                self._gallery, self._loaded = gallery, self._loaded - late
            for key in late:
                self._add(key, self._cached(self._enrolments[key]) or [])
            self._learnt_on = set(loaded)

    def search(self, looks: Sequence[Template]) -> list[Match]:
        """The likeliest people, best first, each by their best enrolment and the best look."""
        with self._searching:
            found = [one for look in looks for one in self._gallery.search(look)] if self._loaded else []
            return self._matches(found, len(looks))

    def verify(self, looks: Sequence[Template], people: Iterable[str]) -> list[Match]:
        """As `search`, among these people alone."""
        with self._searching:
            keys = [self._keys[one.id] for person in people for one in self.by_person.get(person, ())]
            keys = [key for key in keys if key in self._loaded]
            found = [one for look in looks for one in self._gallery.verify(look, keys)] if keys else []
            return self._matches(found, len(looks))

    def recognised(self, matches: Iterable[Match], risk: float) -> list[Match]:
        """Those that this trait alone names at this risk. The threshold tightens as the gallery grows."""
        return [match for match in matches if match.fmr * len(self.by_person) <= risk]

    def enrolment(self, match: Match) -> Enrolment | None:
        return next((one for one in self.by_person.get(match.person, ()) if one.id == match.enrolment), None)

    def _take(self, enrolment: Enrolment) -> bool:
        """False if its templates must be made again."""
        key = next(self._numbers)
        with self._searching:
            self._keys[enrolment.id], self._enrolments[key] = key, enrolment
            self.by_person[enrolment.person] = (*self.by_person.get(enrolment.person, ()), enrolment)
        cached = self._cached(enrolment)
        self._add(key, cached or [])
        return cached is not None

    def _forget(self, enrolment_id: str) -> None:
        if enrolment_id not in self._keys:
            return
        with self._searching:
            key = self._keys.pop(enrolment_id)
            gone = self._enrolments.pop(key)
            self._backlog.pop(key, None)
            if kept := tuple(one for one in self.by_person.pop(gone.person) if one != gone):
                self.by_person[gone.person] = kept
            if key in self._loaded:
                self._gallery.remove(key)
                self._loaded.remove(key)

    def _matches(self, candidates: Iterable[Candidate], looks: int) -> list[Match]:
        """A stranger has a try with each look against each of a person's fingers or hands."""
        best: dict[str, Match] = {}
        for one in sorted(candidates, key=lambda candidate: (candidate.fmr, -candidate.score)):
            enrolment = self._enrolments[one.key]
            fmr = min(1.0, float(one.fmr) * looks * len(self.by_person[enrolment.person]))
            match = Match(enrolment.person, fmr, enrolment.duress, enrolment.id, float(one.score))
            best.setdefault(enrolment.person, match)
        return list(best.values())

    def _cached(self, enrolment: Enrolment) -> list[Template] | None:
        return self._store.enrolments.templates(enrolment, self.extractor.name, self.extractor.version)

    def _add(self, key: int, templates: list[Template]) -> None:
        if templates:
            with self._searching:
                self._gallery.add(key, templates)
                self._loaded.add(key)
