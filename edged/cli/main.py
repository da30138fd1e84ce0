"""The `edged` program."""

import argparse
import functools
import importlib
import io
import os
import pkgutil
import resource
import sqlite3
import sys
from collections.abc import Callable

import typer
from pydantic import ValidationError

from edged.cli import commands
from edged.domain.errors import EdgedError
from edged.wire.messages import first_problem


def build() -> typer.Typer:
    app = typer.Typer(
        help="A biometric door reader: finger, palm and face. Try `edged demo`.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode="markdown",
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


@functools.cache
def _command() -> Callable[..., object]:
    return typer.main.get_command(build())


def _take_site(words: list[str]) -> list[str]:
    """Every command takes `--site`, anywhere on its line, so that a script can always pass it."""
    parser = argparse.ArgumentParser("edged", add_help=False, allow_abbrev=False)
    parser.add_argument("--site")
    known, rest = parser.parse_known_args(words)
    if known.site is not None:
        os.environ["EDGED_SITE"] = known.site
    return rest


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold biometrics and keys
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show
    try:
        _command()(_take_site(sys.argv[1:]), prog_name="edged")
    except EdgedError as error:
        sys.exit(f"error: {error}")
    except ValidationError as error:  # an argument that no message may carry
        sys.exit(f"error: {first_problem(error)}. Correct that argument.")
    except sqlite3.Error as error:
        sys.exit(f"error: the store cannot be used: {error}. Run `edged doctor` to find the cause.")
    except OSError as error:
        subject = error.filename or "a file or device"
        sys.exit(f"error: {subject}: {error.strerror or error}. Check its path, permissions and free space.")
