"""Who the traits shown at a door belong to, at the door's risk."""

from collections.abc import Mapping
from dataclasses import dataclass

from edged.access.fusion import fused_fmr
from edged.access.person import Person
from edged.access.requirement import Requirement, Way, in_order
from edged.config.box import Config
from edged.daemon.matchers import Matchers
from edged.daemon.roster import Match
from edged.domain.factors import Trait
from edged.store.store import Store
from edged.traits.base import Image, Template
from edged_drivers.events import Frame
from edged_drivers.geometry import upright

_SUSPECTS = 3  # of each trait's shortlist
_LOOSEST_SUPPORT = 1e-3


@dataclass(frozen=True)
class Probe:
    trait: Trait
    frame: Frame
    template: Template
    matches: list[Match]
    simulated: bool

    @property
    def image(self) -> Image:
        return upright(self.frame.pixels, self.frame.geometry)


@dataclass(frozen=True)
class Identity:
    person: Person
    matches: tuple[Match, ...]
    fmr: float
    limit: float


@dataclass(frozen=True)
class Finding:
    identities: tuple[Identity, ...] = ()  # more than one is a doubt
    next: tuple[Trait, ...] = ()  # the traits that could finish the attempt


def find(
    store: Store, matchers: Matchers, config: Config, door: str, probes: Mapping[Trait, Probe], newest: Trait
) -> Finding:
    """Where traits are joined, each must support the person alone, at the door's risk against that one
    person. So whoever steps up after half an attempt has no better chance than a stranger has."""
    support = min(config.risk_at(door), _LOOSEST_SUPPORT)
    suspects = {
        match.enrolment.person
        for probe in probes.values()
        for match in probe.matches[:_SUSPECTS]
        if match.fmr <= config.risk_at(door)
    }
    identities: dict[str, Identity] = {}
    wanted: Way = frozenset()
    for person in filter(None, map(store.people.by_id, suspects)):
        requirement = Requirement.parse(person.require or config.doors[door].require)
        share = matchers.share(config, door, requirement)
        matches = {t: match for t, probe in probes.items() if (match := _match(matchers, probe, person))}
        for way in requirement.ways:
            if newest not in way or matchers.obstacle(config, door, way, share):
                continue
            published = matchers.published(config, door, way)
            limit = support if published or len(way) > 1 else share
            shown = {
                trait: matches[trait] for trait in way if trait in matches and matches[trait].fmr <= limit
            }
            if shown.keys() != way & probes.keys():
                continue
            if shown.keys() != way:
                wanted |= way.difference(shown)
                continue
            if published:
                enrolments = {trait: match.enrolment for trait, match in shown.items()}
                fmr = published.fmr(enrolments, {trait: probes[trait].image for trait in way})
            else:
                fmr = float(fused_fmr([match.fmr for match in shown.values()]))
            if fmr <= share:
                identities[person.id] = Identity(person, tuple(shown.values()), fmr, share)
    return Finding(tuple(identities.values()), in_order(wanted))


def _match(matchers: Matchers, probe: Probe, person: Person) -> Match | None:
    known = next((match for match in probe.matches if match.enrolment.person == person.id), None)
    return known or matchers.rosters[probe.trait].verify(probe.template, person.id)
