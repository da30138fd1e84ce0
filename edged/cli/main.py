"""The `edged` program."""

import argparse
import functools
import importlib
import io
import os
import pkgutil
import resource
import sys
from collections.abc import Callable
from typing import Annotated

import typer
from typer.core import TyperCommand, TyperGroup

from edged.cli import commands
from edged.cli.index import COMMANDS
from edged.domain.errors import EdgedError


def build(module: str | None = None) -> typer.Typer:
    """The commands of one module and of those that add to it. By default, all."""
    app = typer.Typer(
        help="A biometric door reader: finger, palm and face. Try `edged demo`.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # loading rich would double the time that help takes
    )
    app.callback()(_options)
    for found in pkgutil.iter_modules(commands.__path__):
        if module in (None, found.name.partition("_")[0]):
            app.add_typer(importlib.import_module(f"{commands.__name__}.{found.name}").app)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"edged {version('edged')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@functools.cache
def _program(name: str | None) -> Callable[..., object]:
    """The program with this command ready to run. The others are only listed."""
    program = typer.main.get_command(build(COMMANDS[name].module if name in COMMANDS else ""))
    assert isinstance(program, TyperGroup)
    for group in program.commands.values():
        for command in group.commands.values() if isinstance(group, TyperGroup) else ():
            command.short_help = command.help  # or its group's help would cut it short
    listed = {other: TyperCommand(other, short_help=entry.summary) for other, entry in COMMANDS.items()}
    program.commands = {**listed, **program.commands}
    return program


def _take_site(words: list[str]) -> list[str]:
    """Every command takes `--site`, anywhere on its line, so that a script can always pass it."""
    parser = argparse.ArgumentParser("edged", add_help=False, allow_abbrev=False)
    parser.add_argument("--site")
    known, rest = parser.parse_known_args(words)
    if known.site is not None:
        os.environ["EDGED_SITE"] = known.site
    return rest


def main(on_loaded: Callable[[], None] = lambda: None) -> None:
    """`on_loaded` is called between importing the command and running it."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold biometrics and keys
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show
    words = _take_site(sys.argv[1:])
    program = _program(next((word for word in words if not word.startswith("-")), None))
    on_loaded()
    try:
        program(words, prog_name="edged")
    except Exception as error:
        from edged.domain.names import printable

        sys.exit(printable(f"error: {_explained(error)}"))


def _explained(error: Exception) -> str:
    """The cause and the next step. An error that nobody foresaw is raised again."""
    if isinstance(error, EdgedError):
        return str(error)
    if isinstance(error, OSError):
        subject = error.filename or "a file or device"
        return f"{subject}: {error.strerror or error}. Check its path, permissions and free space."
    from pydantic import ValidationError

    from edged.store.database import DatabaseError
    from edged.wire.messages import first_problem

    if isinstance(error, ValidationError):  # an argument that no message may carry
        return f"{first_problem(error)}. Correct that argument."
    if isinstance(error, DatabaseError):
        return f"the store cannot be used: {error}. Run `edged doctor` to find the cause."
    raise error
