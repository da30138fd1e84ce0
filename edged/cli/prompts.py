"""Asking the person at the keyboard, when there is one."""

import os
import sys
from pathlib import Path

import typer

from edged.domain.errors import EdgedError


def confirm(question: str, *, yes: bool, unattended: bool = True) -> None:
    """Return only to go ahead. `unattended` is the answer when there is no terminal to ask on."""
    if yes or (unattended and not sys.stdin.isatty()):
        return
    if not sys.stdin.isatty():
        raise EdgedError(f"there is no terminal on which to ask: {question.rstrip('?')}", "Add --yes")
    if not typer.confirm(question, err=True):
        raise EdgedError("nothing was changed", "Answer yes to go ahead")


def passphrase(file: Path | None, *, new: bool) -> str:
    if file is not None:
        return file.read_text(encoding="utf-8-sig", errors="surrogateescape").rstrip("\n")
    if "EDGED_PASSPHRASE" in os.environ:
        return os.environ["EDGED_PASSPHRASE"]
    if not sys.stdin.isatty():
        raise EdgedError("a passphrase is needed", "Set EDGED_PASSPHRASE, or give --passphrase-file")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=new, err=True))
