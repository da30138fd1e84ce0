"""Why the hub cannot be used."""

from edged.domain.errors import UnavailableError


class HubError(UnavailableError):
    """The box is cut off. It goes on deciding, and takes only restrictions."""

    code = "hub_unavailable"


class RefusedError(HubError):
    """The hub does not know this login, or no longer does."""

    code = "hub_refused"


class OtherHistoryError(HubError):
    """The hub is not the one that this box has followed."""

    code = "hub_diverged"
