"""Seeing and acknowledging alarms."""

from datetime import UTC, datetime

from edged.admin.site import Site
from edged.domain import events
from edged.domain.errors import NotFoundError
from edged.store.store import Store
from edged.wire.messages import Alarm


def open_alarms(site: Site) -> list[Alarm]:
    store = site.may("handle alarms")
    store.watch()
    return [worded(store, alarm) for alarm in store.alarms.open()]


def worded(store: Store, alarm: events.Alarm) -> Alarm:
    """With names in place of ids."""
    names = [person.name if (person := store.people.by_id(id_)) else id_ for id_ in alarm.people]
    return Alarm(
        id=alarm.id,
        time=datetime.fromtimestamp(alarm.time, UTC).isoformat(timespec="milliseconds"),
        door=alarm.door or "",
        alarm=alarm.alarm,
        person=" and ".join(names) or None,
        reader=alarm.reader,
        detail=alarm.detail,
    )


def acknowledge(site: Site, alarm_id: str) -> events.Alarm:
    """Acknowledging that the store was altered or is old takes it as it stands, and doors open again."""
    store = site.may("handle alarms")
    known = {alarm.id: alarm for alarm in store.alarms.open()}
    if alarm_id not in known:
        raise NotFoundError(f"there is no open alarm {alarm_id!r}", "See which are open", "alarm list")
    alarm = known[alarm_id]
    if alarm.doubts_the_store:
        site.may("change the site").accept()
    store.log(lambda: store.alarms.close(alarm, site.actor.name))
    return alarm
