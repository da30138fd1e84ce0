"""How a door shares its risk among people and factor sets, and what keeps it from reaching that risk."""

import math
from collections.abc import Iterable

from edged.access.fusion import fisher
from edged.access.requirement import FactorSet, Requirement, in_order
from edged.access.snapshot import DoorRules, Snapshot
from edged.domain.errors import EdgedError, UnavailableError
from edged.domain.factors import NAMING, Factor

MIN_PIN_DIGITS = 6
MAX_PIN_DIGITS = 12
_LOOSEST_SUPPORT = 1e-3
_PIN_HEADROOM = 10  # a PIN still serves when the site has this many times as many holders
_ROUNDING = 1 + 1e-9


def budget(snapshot: Snapshot, requirement: Requirement, factors: FactorSet) -> float:
    """The false-match rate allowed for one person and one factor set. The parts add up to the door's risk.

    After a card or a code, a stranger can be taken for its holder only.
    """
    people = 1 if factors & NAMING else snapshot.head_count
    return snapshot.door.risk / people / len(requirement.alternatives) * _ROUNDING


def support(door: DoorRules) -> float:
    """Each of several joined factors must reach this by itself, so that none is carried by another."""
    return min(door.risk, _LOOSEST_SUPPORT) * _ROUNDING


def joint_fmr(rates: Iterable[tuple[Factor, float]]) -> float:
    """Of factors shown together. A card or a code names a person, but proves nothing further."""
    proving = [fmr for factor, fmr in rates if factor not in NAMING]
    return fisher(proving) if proving else 0.0


def pin_fmr(digits: int, pins: int) -> float:
    """The chance that one guess is among a person's PINs."""
    return pins / 10.0**digits


def pin_digits(snapshot: Snapshot, requirement: Requirement) -> int:
    """The length of a new PIN for this rule, with room for a duress PIN and for the site to grow."""
    allowed = [support(snapshot.door)] if "pin" in requirement.factors else []
    for factors in requirement.alternatives:
        if factors - NAMING == {"pin"}:
            allowed.append(
                budget(snapshot, requirement, factors) / (1 if factors & NAMING else _PIN_HEADROOM)
            )
    needed = math.ceil(math.log10(2 / min(allowed))) if allowed else 0
    return min(MAX_PIN_DIGITS, max(MIN_PIN_DIGITS, needed))


def obstacle(snapshot: Snapshot, requirement: Requirement, factors: FactorSet) -> EdgedError | None:
    """Why this factor set cannot open this door for anyone."""
    door, published, rule = snapshot.door, snapshot.published, "+".join(in_order(factors))
    for factor in in_order(factors):
        if factor not in door.readers:
            return UnavailableError(
                f"it has no {factor} reader", "Add one to its `readers`, or change `require`"
            )
        if factor in snapshot.faults:
            return snapshot.faults[factor]
    if len(factors) == 1 and factors <= door.barred_alone:
        return UnavailableError(
            f"a photograph passes for a {rule}", "Require a second factor, or set allow_face_alone = true"
        )
    if published and published.factors == factors:
        if published.fault:
            return published.fault
        lowest = published.lowest_fmr
    else:
        lowest = joint_fmr((factor, snapshot.lowest_fmr.get(factor, 0.0)) for factor in factors)
    if lowest <= budget(snapshot, requirement, factors):
        return None
    other = "Issue longer PINs" if "pin" in factors else "Use the default method"
    return UnavailableError(
        f"{rule} cannot reach the risk {door.risk:g} with this many people",
        f"{other}, require another factor as well, or raise `false_accept`",
    )


def problem(snapshot: Snapshot) -> EdgedError | None:
    """The first obstacle to any alternative of the door's own rule."""
    rule = snapshot.door.requirement
    return next(filter(None, (obstacle(snapshot, rule, factors) for factors in rule.alternatives)), None)


def short_pins(snapshot: Snapshot, digits: int) -> EdgedError | None:
    """Whether PINs of this length are refused at this door, as too easily guessed."""
    rule, fmr = snapshot.door.requirement, pin_fmr(digits, 1)
    for factors in (factors for factors in rule.alternatives if "pin" in factors):
        alone = factors - NAMING == {"pin"}
        if fmr > (budget(snapshot, rule, factors) if alone else support(snapshot.door)):
            return UnavailableError(
                f"PINs of {digits} digits cannot reach the risk {snapshot.door.risk:g} with this many people",
                "Require another factor as well, or give their holders longer ones",
                "pin issue",
            )
    return None
