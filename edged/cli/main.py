"""The `edged` program."""

import argparse
import functools
import importlib.metadata
import io
import os
import pkgutil
import resource
import sys
from collections.abc import Callable
from typing import Annotated

import typer
from pydantic import ValidationError

from edged.cli import commands
from edged.domain import names
from edged.domain.errors import EdgedError
from edged.store.database import DatabaseError
from edged.wire.messages import first_problem


def build() -> typer.Typer:
    app = typer.Typer(
        help="A biometric door reader: finger, palm and face. Try `edged demo`.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode="markdown",
    )
    app.callback()(_options)
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"edged {importlib.metadata.version('edged')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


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
        sys.exit(names.printable(f"error: {error}"))
    except ValidationError as error:  # an argument that no message may carry
        sys.exit(f"error: {first_problem(error)}. Correct that argument.")
    except DatabaseError as error:
        sys.exit(f"error: the store cannot be used: {error}. Run `edged doctor` to find the cause.")
    except OSError as error:
        subject = error.filename or "a file or device"
        cause = names.printable(f"{subject}: {error.strerror or error}")
        sys.exit(f"error: {cause}. Check its path, permissions and free space.")
