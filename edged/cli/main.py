"""The `edged` program."""

import importlib
import pkgutil
import resource
import sqlite3
import sys

import typer
from pydantic import ValidationError

from edged.cli import commands
from edged.errors import EdgedError
from edged.wire.messages import first_problem


def build() -> typer.Typer:
    app = typer.Typer(
        help="A biometric door reader: finger, palm and face. Try `edged demo`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold biometrics and keys
    try:
        build()(prog_name="edged")
    except EdgedError as error:
        sys.exit(f"error: {error}")
    except ValidationError as error:  # an argument that no message may carry
        sys.exit(f"error: {first_problem(error)}. Correct that argument.")
    except sqlite3.Error as error:
        sys.exit(f"error: the store cannot be used: {error}. Run `edged doctor` to find the cause.")
    except OSError as error:
        subject = error.filename or "a file or device"
        sys.exit(f"error: {subject}: {error.strerror or error}. Check its path, permissions and free space.")
