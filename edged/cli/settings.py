"""What the commands that change edged.toml share: an option for each setting, and asking before weakening."""

import functools
import inspect
import types
import typing
from collections.abc import Callable, Collection
from typing import Annotated, Any, Literal

import typer

from edged.admin.doors import editing
from edged.admin.doors.box_settings import WeakensError, problem_at
from edged.admin.site import Site
from edged.cli.output import remark, say
from edged.cli.prompts import confirm
from edged.config import edits
from edged.config.edits import Edit, Kind
from edged.domain.factors import FACTORS

Command = Callable[..., None]
Settings = dict[str, Any]
BoxOption = Annotated[str | None, typer.Option(help="On an admin box: another box's.")]
_DONE = {"add": "Added", "change": "Changed", "bind": "Bound", "remove": "Removed"}


def _point(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def _hours(text: str) -> float | str:
    return text if text == "never" else float(text)


# Those whose type the command line cannot take as it stands.
_SPELT: dict[str, tuple[Any, dict[str, Any]]] = {
    "trait": (Literal[FACTORS], {}),
    "wiegand": (tuple[int, int], {"metavar": "D0 D1"}),
    "corners": (list[str], {"metavar": "X,Y", "parser": _point}),
    "offline_hours": (str, {"metavar": "HOURS", "parser": _hours}),
}


def with_options(
    kind: Kind, *, only: Collection[str] = (), clear: bool = False
) -> Callable[[Command], Command]:
    """Adds an option for each setting that the command does not name. It gets them as `settings`."""

    def decorate(command: Command) -> Command:
        own = dict(inspect.signature(command).parameters)
        del own["settings"]
        keys = [key for key in only or edits.settings_of(kind) if key not in own]
        options = {key: _option(kind, key) for key in keys}
        if clear:
            about = typer.Option(metavar="SETTING", help="Put this setting back to its default.")
            options["clear"] = Annotated[list[str] | None, about]

        @functools.wraps(command)
        def run(**given: Any) -> None:
            settings: Settings = {key.replace("-", "_"): None for key in given.pop("clear", None) or ()}
            for key in keys:
                if (value := given.pop(key)) is not None:
                    settings[key] = list(value) if isinstance(value, tuple) else value
            command(**given, settings=settings)

        added = [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for key, annotation in options.items()
        ]
        run.__signature__ = inspect.Signature([*own.values(), *added])  # type: ignore[attr-defined]
        run.__annotations__ = command.__annotations__ | options
        return run

    return decorate


def make(site: Site, edit: Edit, *, yes: bool = False) -> None:
    """Make the edit, and say how it went."""
    if edit.act == "change" and not edit.settings:
        raise typer.BadParameter("give a setting to change.")
    try:
        outcome = editing.make(site, edit)
    except WeakensError as error:
        remark(f"warning: {error.cause}.")
        confirm("Go ahead?", yes=yes)
        outcome = editing.make(site, edit, weaken=True)
    if outcome.waiting:
        say("The change waits at the hub until its box takes it up. See it with `edged box changes`.")
    else:
        say(f"{_DONE[edit.act]} the {'settings' if edit.kind == 'box' else f'{edit.kind} {edit.name}'}.")


def warn_if_unusable(site: Site, door: str) -> None:
    """A new door is not refused for this, since its settings may follow."""
    if door in site.config.doors and (problem := problem_at(site, rules := site.config.rules_at(door))):
        remark(f"warning: {rules.title} does not work yet: {problem}")


def _option(kind: Kind, key: str) -> Any:
    field = edits.MODELS[kind].model_fields[key]
    type_, how = _SPELT.get(key) or (_plain(field.annotation), {})
    return Annotated[type_ | None, typer.Option(help=field.description, **how)]


def _plain(annotation: Any) -> Any:
    """Without None and the limits, which are checked with the whole file."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (Annotated, typing.Union, types.UnionType):
        return _plain(parts[0])
    return int if origin is Literal and isinstance(parts[0], int) else annotation
