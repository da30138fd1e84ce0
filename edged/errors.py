"""The error that users see."""


class EdgedError(Exception):
    """A failure whose message names its cause and the next step, and is shown as it is."""
