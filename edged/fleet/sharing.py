"""An operation's way to the hub. Cut off, a box takes only restrictions, and sends them later."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from edged.domain.errors import ConflictError, EdgedError, ForbiddenError
from edged.domain.people import EVERY_DOOR
from edged.fleet import sealing
from edged.fleet.errors import HubError
from edged.fleet.exchange import Exchange
from edged.fleet.hub import Hub
from edged.store.replica.replica import Name, Share
from edged.store.replica.values import Item, Membership
from edged.store.store import Store

log = logging.getLogger(__name__)


@contextmanager
def in_step(store: Store) -> Iterator[Exchange]:
    """A connection, once the store has all that the hub has, new enrolments apart."""
    with Hub(store.replica.membership().login) as hub:
        exchange = Exchange(store, hub)
        exchange.pull()
        exchange.send_unsent()
        yield exchange


@contextmanager
def looking(store: Store) -> Iterator[tuple[Hub, Membership]]:
    """A connection and the newest keys, for reading. It does not wait while the records are being changed."""
    with Hub(store.replica.membership().login) as hub:
        exchange = Exchange(store, hub)
        yield hub, exchange.peek() if store.replica.busy else exchange.pull()


def refresh(store: Store) -> None:
    """Take up other boxes' changes, if the hub is there."""
    with suppress(HubError), looking(store):
        pass


@contextmanager
def link(store: Store) -> Iterator[Share]:
    """Around one `Store.changing`."""
    replica = store.replica
    with ExitStack() as stack:
        line: Exchange | EdgedError
        try:
            line = stack.enter_context(in_step(store))
            line.catch_up()
        except (HubError, ConflictError) as error:
            line = error
        delays: list[EdgedError] = []

        def share(touched: list[Name]) -> None:
            member = replica.membership()
            items = [replica.item(member, *name) for name in touched]
            _check_role(member, items)
            items = replica.consent_within(items) if member.role == "enrol" else items
            failure = line if isinstance(line, EdgedError) else _attempt(line, items)
            if failure is None:
                return
            unsent = replica.restrictions(items)
            if unsent is None or (member.role != "admin" and any(one.kind != "enrolment" for one in unsent)):
                raise _refusal(failure, sent=failure is not line)
            member = replica.membership()
            replica.remember(member.but(unsent=(*member.unsent, *unsent)))
            delays.append(failure)

        yield share
        if delays and isinstance(line, Exchange):
            with suppress(HubError, ConflictError):
                line.catch_up()
                return
        if delays:
            _warn_unsent(delays[0])


def frames(member: Membership, enrolment_id: str) -> tuple[bytes, ...]:
    """An enrolment's pictures, which are not stored here."""
    with Hub(member.login) as hub:
        for row in hub.enrolment(enrolment_id):
            if item := sealing.unseal(member, row):
                return item.frames
    raise HubError(f"the hub has no pictures of the enrolment {enrolment_id}", "Let this box catch up")


def lock_down(store: Store, actor: str, door: str) -> None:
    """It holds here before the hub is asked."""
    member = store.replica.membership()
    name = _lockdown_name(member, door)

    def write() -> None:
        store.replica.change_lockdowns(member, lambda old: old.but(unsent=old.unsent | {name}))
        store.audit.append("lockdown_on", actor=actor, door=door)

    store.log(write)
    try:
        with Hub(member.login) as hub:
            Exchange(store, hub).swap_lockdowns()
    except (HubError, ConflictError) as error:
        _warn_unsent(error)


def end_lockdown(store: Store, actor: str, door: str) -> None:
    name = _lockdown_name(store.replica.membership(), door)
    try:
        with in_step(store) as exchange, store.replica.following(actor):
            now = store.replica.lockdowns().locked
            if wider := [one for one in now if one != name and _covers(one, name)]:
                raise ConflictError(
                    f"the lock-down of {wider[0]} covers that door", "End that one first", "lockdown off"
                )
            ended = [Item(kind="lockdown", id=one, removed=True) for one in now if _covers(name, one)]
            exchange.send(lambda _: ended)
            store.acts.add("lockdown_off", door=door)
    except HubError as error:
        raise _refusal(error, sent=False) from None
    store.acts.relay()


def _covers(wide: str, narrow: str) -> bool:
    return wide == narrow or (wide.endswith(EVERY_DOOR) and narrow.startswith(wide[:-1]))


def _lockdown_name(member: Membership, door: str) -> str:
    """Only an admin box speaks for other boxes' doors."""
    if member.role == "admin":
        return member.full_name(door)
    if "/" in (own := member.own_name(door)):
        raise ForbiddenError(f"a {member.role} box locks down only its own doors", "Do it on an admin box")
    return f"{member.box}/{own}"


def _attempt(exchange: Exchange, items: list[Item]) -> EdgedError | None:
    try:
        exchange.send(lambda _: items)
    except (HubError, ConflictError) as error:
        return error
    return None


def _check_role(member: Membership, items: list[Item]) -> None:
    """The hub enforces this too."""
    beyond = any(item.kind == "policy" or (item.kind == "person" and item.removed) for item in items)
    if member.role == "door" or (member.role == "enrol" and beyond):
        raise ForbiddenError(
            f"this box has the role {member.role} in its fleet, which may not make that change",
            "Do it on an admin box",
        )


def _refusal(error: EdgedError, *, sent: bool) -> EdgedError:
    if not isinstance(error, HubError):
        return error
    outcome = "the change may or may not have reached it" if sent else "nothing was changed"
    return type(error)(
        f"{error.cause}; {outcome}. A box that is cut off takes only restrictions", error.remedy
    )


def _warn_unsent(error: EdgedError) -> None:
    log.warning("warning: this holds at this box only, until it can be sent: %s.", error.cause)
