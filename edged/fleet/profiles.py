"""Telling the fleet what doors this box has."""

from edged.config.box import Config
from edged.fleet.exchange import Exchange
from edged.store.replica.values import Item, Profile
from edged.store.store import Store


def is_known(store: Store, config: Config) -> bool:
    known = store.replica.register.get("profile", store.replica.membership().box)
    return known is not None and known.profile == _profile(store, config)


def publish(store: Store, exchange: Exchange, config: Config) -> None:
    if not is_known(store, config):
        with store.replica.following():
            exchange.send(
                lambda member: [Item(kind="profile", id=member.box, profile=_profile(store, config))]
            )


def _profile(store: Store, config: Config) -> Profile:
    return Profile(
        login=store.replica.membership().login.user,
        time_zone=config.time_zone,
        audit_days=config.audit_days,
        doors=tuple(map(config.rules_at, config.doors)),
        exits=any(reader.direction == "out" for reader in config.readers.values()),
    )
