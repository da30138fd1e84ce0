"""Everything that a site's doors match with."""

import threading
from collections.abc import Callable, Iterable

from edged.domain.errors import EdgedError, UnavailableError
from edged.domain.factors import Trait
from edged.host import models
from edged.recognition.roster import Roster
from edged.recognition.trained import Trained
from edged.store.store import Store
from edged.traits import DESCRIPTORS
from edged.traits.base import Judge, Method


class Matchers:
    """`prepare` is given each method as it is loaded, before any reader can use it."""

    def __init__(self, store: Store, prepare: Callable[[Method], None] = lambda method: None) -> None:
        self.rosters: dict[Trait, Roster] = {}  # these three are replaced whole, so readers need no lock
        self.trained: dict[str, Trained] = {}
        self.judges: dict[Trait, Judge] = {}
        self._faults: dict[str, EdgedError] = {}  # why a trait, judge or method cannot be loaded
        self._store = store
        self._prepare = prepare
        self._loading = threading.Lock()

    def load(self, traits: Iterable[Trait], judged: Iterable[Trait], published: Iterable[str]) -> None:
        """Load what is not loaded yet. What fails is tried again at the next call."""
        with self._loading:
            for trait in set(traits) - self.rosters.keys():
                self._try(trait, self._load_roster, trait)
            for trait in set(judged) - self.judges.keys():
                self._try(f"{trait} liveness", self._load_judge, trait)
            for name in set(published) - self.trained.keys():
                self._try(name, self._load_trained, name)
            for trained in self.trained.values():
                trained.sync()

    def sync(self) -> None:
        """Have the galleries take up the store's changes."""
        for roster in self.rosters.values():
            roster.sync()

    def roster(self, trait: Trait) -> Roster:
        if trait not in self.rosters:
            raise self._faults.get(
                trait, UnavailableError(f"the site has no {trait} reader", "Add one", "reader add")
            )
        return self.rosters[trait]

    def fault(self, trait: Trait, *, judged: bool) -> EdgedError | None:
        """Why a reader of this trait cannot be served."""
        if trait not in self.rosters:
            return self.why_missing(trait)
        return self.why_missing(f"{trait} liveness") if judged and trait not in self.judges else None

    def why_missing(self, name: str) -> EdgedError:
        return self._faults.get(name, UnavailableError(f"{name} is still loading", "Wait for it"))

    def _try(self, name: str, load: Callable[..., None], argument: str) -> None:
        try:
            load(argument)
        except EdgedError as error:
            self._faults[name] = error

    def _load_roster(self, trait: Trait) -> None:
        roster = Roster(self._store, trait)
        self._prepare(roster.method)
        self.rosters = self.rosters | {trait: roster}

    def _load_judge(self, trait: Trait) -> None:
        if load := DESCRIPTORS[trait].liveness:
            self.judges = self.judges | {trait: load(models.read)}

    def _load_trained(self, name: str) -> None:
        trained = Trained(self._store, name)
        self._prepare(trained.method)
        self.trained = self.trained | {name: trained}
