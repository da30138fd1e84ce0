"""Events and health for an MQTT broker. It only publishes: it subscribes to nothing."""

import collections
import hashlib
import logging
import ssl
import sys
import threading

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edged.config.door import Mqtt, read_secret
from edged.domain.errors import EdgedError
from edged.door.base import FRESH_S, Context, Notice
from edged.door.clock import now_s
from edged.door.topics import TopicEvent, Topics

log = logging.getLogger(__name__)

_KEEPALIVE_S = 10
_MAX_ALARMS_KEPT = 1000


class Output:
    """Events go at QoS 0 in a clean session, so that nothing keeps a grant for later. Alarms are kept."""

    tick_s = 0.2

    def __init__(self, settings: Mqtt, context: Context) -> None:
        door = context.pairing.door
        discovery = settings.discovery_prefix if settings.discovery else None
        self._topics = Topics(
            settings.prefix, settings.node or door or "site", door, discovery, settings.names
        )
        self._sent: dict[str, str] = {}
        self._new_session = threading.Event()
        self._alarms: collections.deque[TopicEvent] = collections.deque(maxlen=_MAX_ALARMS_KEPT)
        self._online = False
        self._state = ""
        port = settings.port or (8883 if settings.tls else 1883)
        self._broker = f"{settings.host}:{port}"
        # A steady id makes the broker end the old session first, so its will cannot follow our "online".
        identity = hashlib.sha256(f"{context.pairing.public_key}{self._topics.availability}".encode())
        self._client = Client(CallbackAPIVersion.VERSION2, f"edged{identity.hexdigest()[:16]}")
        if settings.tls:
            self._client.tls_set_context(_trust(settings))
        if settings.username:
            password = read_secret(settings.password_file) if settings.password_file else None
            self._client.username_pw_set(settings.username, password)
        self._client.will_set(self._topics.availability, "offline", retain=True)
        self._client.max_queued_messages_set(_MAX_ALARMS_KEPT)
        self._client.reconnect_delay_set(1, 15)
        self._client.on_connect = lambda client, data, flags, reason, properties: self._answered(reason)
        self._client.on_connect_fail = lambda *_: self._unreachable()
        self._client.on_disconnect = lambda client, data, flags, reason, properties: self._dropped(reason)
        self._client.connect_async(settings.host, port, _KEEPALIVE_S)
        self._client.loop_start()

    def handle(self, notice: Notice, at_s: float) -> None:
        event = self._topics.take(notice)
        if event and event.alarm:
            self._alarms.append(event)
        self.tick()  # an entity is announced before its first event
        if event and not event.alarm and now_s() - at_s <= FRESH_S and self._online:
            self._client.publish(event.topic, event.payload)

    def tick(self) -> None:
        if not self._online:
            return
        if self._new_session.is_set():
            self._new_session.clear()
            self._sent.clear()
        for topic, payload in self._topics.retained.items():
            if self._sent.get(topic) != payload:
                self._client.publish(topic, payload, retain=True)
                self._sent[topic] = payload
        while self._alarms:  # from here paho holds each until a broker has acknowledged it
            alarm = self._alarms.popleft()
            self._client.publish(alarm.topic, alarm.payload, qos=1)

    def close(self) -> None:
        self._client.publish(self._topics.availability, "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def _answered(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._say(f"refused us: {reason}. Check username and password_file.")
        else:
            # Here, because paho sends its unacknowledged alarms again as soon as this returns.
            self._client.publish(self._topics.availability, "online", retain=True)
            self._new_session.set()
            self._online = True
            self._say("is connected")

    def _unreachable(self) -> None:
        cause = sys.exception()  # paho calls from its `except` block, and does not pass the error on
        self._say(f"cannot be reached: {cause}. Check host, port, tls and ca_file.")

    def _dropped(self, reason: ReasonCode) -> None:
        self._online = False
        if reason.is_failure and not self._state.startswith("refused"):
            self._say("dropped the connection. If this lasts, check port and tls.")

    def _say(self, state: str) -> None:
        if state != self._state:
            self._state = state
            log.info("mqtt: %s %s", self._broker, state)


def _trust(settings: Mqtt) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise EdgedError(
            f"{settings.ca_file} cannot be used: {error.strerror}", "Set ca_file to a CA certificate in PEM"
        ) from None
    if settings.ca_file:  # Python 3.13 is strict, and mosquitto's own recipe makes a CA with no key usage
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
