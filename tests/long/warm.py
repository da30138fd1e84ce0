"""Imported once by the process that crash victims are forked from."""

import edged.daemon.daemon  # noqa: F401
from edged import methods
from edged.cli.main import build
from edged.daemon.warm_up import warm_up

build()
warm_up(methods.load(methods.DEFAULTS["finger"]))
