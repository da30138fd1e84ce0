"""Everything that a site's doors match with, and what keeps a door from reaching its risk."""

import threading
from collections.abc import Callable, Iterable

from edged.access.fusion import fused_fmr
from edged.access.requirement import FACE_ALONE, Requirement, Way, in_order
from edged.config.box import DEFAULT_FUSION, Config
from edged.daemon.roster import Roster
from edged.daemon.trained import Trained
from edged.domain.errors import EdgedError
from edged.domain.factors import Trait
from edged.store.store import Store
from edged.traits.base import Method

# The lowest false-match rate that we let a door count on. Few genuine tries score below these, and the
# fitted tails are by then far from any data.
LOWEST_FMR: dict[Trait, float] = {"finger": 1e-12, "palm": 1e-12, "face": 1e-6}


class Matchers:
    """`prepare` is given each method as it is loaded, before any reader can use it."""

    def __init__(self, store: Store, prepare: Callable[[Method], None] = lambda method: None) -> None:
        self.rosters: dict[Trait, Roster] = {}  # these two are replaced whole, so readers need no lock
        self.trained: dict[str, Trained] = {}
        self.unavailable: dict[str, str] = {}  # a trait or method that cannot be loaded, and why
        self._store = store
        self._prepare = prepare
        self._syncing = threading.Lock()

    def sync(self, config: Config) -> None:
        """Load what the configuration needs, and take up the store's changes."""
        with self._syncing:
            for trait in {reader.trait for reader in config.readers.values()} - self.rosters.keys():
                try:
                    roster = Roster(self._store, trait)
                    self._prepare(roster.method)
                    self.rosters = self.rosters | {trait: roster}
                except EdgedError as error:
                    self.unavailable[trait] = str(error)
            for name in {door.method for door in config.doors.values()} - {DEFAULT_FUSION, *self.trained}:
                try:
                    trained = Trained(self._store, name)
                    self._prepare(trained.method)
                    self.trained = self.trained | {name: trained}
                except EdgedError as error:
                    self.unavailable[name] = str(error)
            for roster in self.rosters.values():
                roster.sync()
            for trained in self.trained.values():
                trained.sync()

    def roster(self, trait: Trait) -> Roster:
        if trait not in self.rosters:
            raise EdgedError(
                *self.unavailable.get(trait, f"the site has no {trait} reader. Add one first.")
                .rstrip(".")
                .split(". ", 1)
            )
        return self.rosters[trait]

    def head_count(self, traits: Iterable[Trait]) -> int:
        """How many people a stranger could be taken for by these traits."""
        enrolled = [self.rosters[trait].by_person for trait in traits if trait in self.rosters]
        return max(1, len(enrolled[0]) if len(enrolled) == 1 else len(set().union(*enrolled)))

    def published(self, config: Config, door: str, way: Way) -> Trained | None:
        """The door's published method, if it is the one that decides this way of passing."""
        trained = self.trained.get(config.doors[door].method)
        return trained if trained and way == {one.trait for one in trained.method.extractors} else None

    def share(self, config: Config, door: str, requirement: Requirement) -> float:
        """The risk that one person's one way of passing may take. The shares add up to the door's risk."""
        return config.risk_at(door) / self.head_count(config.traits_at(door)) / len(requirement.ways)

    def obstacle(self, config: Config, door: str, way: Way, share: float) -> str | None:
        """Why this way cannot open this door, with the fix."""
        settings = config.doors[door]
        for trait in in_order(way):
            if trait not in config.traits_at(door):
                return f"it has no {trait} reader. Add one to its `readers`, or change `require`."
            if trait not in self.rosters:
                return self.unavailable.get(trait, f"its {trait} matcher is still loading.")
        if way == FACE_ALONE and not settings.allow_face_alone:
            return "a photograph passes for a face. Require face+palm, or set allow_face_alone = true."
        if settings.method != DEFAULT_FUSION and settings.method not in self.trained:
            return self.unavailable.get(settings.method, f"{settings.method} is still loading.")
        trained = self.published(config, door, way)
        if trained and not trained.ready:
            return f"the method {settings.method} is not trained. Run `edged train`."
        lowest = trained.best_fmr if trained else float(fused_fmr([LOWEST_FMR[trait] for trait in way]))
        if lowest > share:
            return (
                f"{'+'.join(in_order(way))} cannot reach the risk {config.risk_at(door):g} with this many "
                "people. Require another trait as well, use the default method, or raise `false_accept`."
            )
        return None

    def problem(self, config: Config, door: str) -> str | None:
        """The first obstacle to any way of the door's own rule."""
        requirement = config.doors[door].requirement
        share = self.share(config, door, requirement)
        return next(filter(None, (self.obstacle(config, door, way, share) for way in requirement.ways)), None)
