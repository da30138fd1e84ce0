"""The daemon as the wire sees it."""

from dataclasses import dataclass
from typing import Any, Protocol

from edged.wire.messages import Alarm, Report, Request
from edged.wire.pairing import Role


@dataclass(frozen=True)
class Credential:
    name: str
    role: Role
    door: str | None


class Host(Protocol):
    """What the server asks of the daemon."""

    def credential(self, public_key: str) -> Credential | None: ...

    def locked_down(self, door: str) -> bool: ...

    def stands_open(self, door: str) -> bool:
        """Whether the door is within opening hours during which it stays unlocked."""

    def open_alarms(self) -> list[Alarm]:
        """Those that nobody has acknowledged, oldest first."""

    def handle(self, credential: Credential, request: Request | Report) -> dict[str, Any]: ...
