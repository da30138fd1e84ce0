"""A joining site's own people becoming the fleet's. Clashes are named, and never settled by a guess."""

from collections.abc import Iterator, Sequence

from edged.access.policy import Policy
from edged.domain.errors import ConflictError
from edged.domain.factors import TRAITS
from edged.domain.people import Person
from edged.fleet.exchange import Exchange
from edged.fleet.hub import Hub
from edged.store.replica.values import Membership
from edged.store.store import Store

_OR_REPLACE = "or add --replace to erase this site's people and rules"


def own_people(store: Store, member: Membership) -> list[Person]:
    """Those whom the site brings. It raises if the site holds what cannot be merged."""
    everyone = store.people.everyone()
    if store.rules.read() != Policy() or everyone.damaged:
        raise ConflictError(
            "this site has groups, holidays, opening hours or damaged records, which cannot be merged",
            f"Start the fleet from this site, {_OR_REPLACE}",
        )
    if everyone.people and member.role != "admin":
        raise ConflictError(
            "this site has people of its own, and only an admin box can bring them into a fleet",
            f"Ask for an invitation with --role admin, {_OR_REPLACE}",
        )
    if holders := [person.name for person in everyone.people if person.pins or person.code]:
        raise ConflictError(
            f"PINs and QR codes are kept as hashes that other boxes cannot check: {', '.join(holders)}",
            "Remove those, and issue new ones once this box has joined",
        )
    return everyone.people


def merge(store: Store, hub: Hub, own: Sequence[Person], risk: float) -> None:
    """In the transaction that joins, as one change at the hub. A `ConflictError` means that none was made."""
    if not own:
        return
    replica, exchange, locked = store.replica, Exchange(store, hub), store.doorways.locked()
    names = replica.everything(replica.membership())
    if {id_ for _, id_ in names} & {row.id for row in hub.news(replica.membership()).rows}:
        raise ConflictError(
            "this site holds an old copy of the fleet's people, in which some may since have been removed",
            "Add --replace to take the fleet's",
        )
    for person in own:
        store.people.write(person, store.people.key(person.id))  # under the fleet's tags
    try:
        exchange.pull()
        while exchange.pull_enrolments():
            pass
        if clashes := sorted({*_by_tags(store, own), *_by_traits(store, own, risk)}):
            raise ConflictError(
                f"nothing was merged, because {'; '.join(clashes)}", "Settle each on one side, and join again"
            )
        exchange.send(lambda member: [replica.item(member, *name) for name in names])
    except BaseException:
        store.doorways.set_locked(locked)  # the fleet's lock-downs are not part of the transaction
        raise


def _by_tags(store: Store, own: Sequence[Person]) -> Iterator[str]:
    for person in own:
        found = {f"card {card}": store.people.tagged("card", str(card)) for card in person.cards}
        if person.employee_id:
            found[f"employee id {person.employee_id}"] = store.people.tagged("employee", person.employee_id)
        for what, holders in found.items():
            yield from (_clash(what, person, other) for other in holders.people if other.id != person.id)


def _by_traits(store: Store, own: Sequence[Person], risk: float) -> Iterator[str]:
    from edged.recognition import references
    from edged.recognition.roster import Roster

    ours = {person.id: person for person in own}
    for trait in TRAITS:
        enrolled = store.enrolments.all(trait)
        mine = [one for one in enrolled if one.person in ours]
        if not 0 < len(mine) < len(enrolled):
            continue
        roster = Roster.whole(store, trait)
        for one in mine:
            for template in references.templates(store, one, roster.extractor):
                for match in roster.recognised(roster.search([template]), risk):
                    if match.person not in ours and (other := store.people.by_id(match.person)):
                        yield _clash(f"one {trait}", ours[one.person], other)


def _clash(what: str, ours: Person, theirs: Person) -> str:
    return f"{what} is {ours.name}'s here and {theirs.name}'s in the fleet"
