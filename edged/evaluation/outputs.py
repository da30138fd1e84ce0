"""Checking, before the long work, that its results can be written."""

import importlib.util
import os
from pathlib import Path

from edged.domain.errors import EdgedError


def check_writable(path: Path | None) -> None:
    if path is None:
        return
    if path.is_dir():
        raise EdgedError(f"{path} is a folder", "Give the name of a file to write")
    if not path.parent.is_dir():
        raise EdgedError(f"{path} cannot be written: there is no folder {path.parent}", "Make it first")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise EdgedError(f"{path} cannot be written: permission denied", "Choose another place")


def check_report(path: Path | None) -> None:
    check_writable(path)
    if path and not importlib.util.find_spec("matplotlib"):
        raise EdgedError("a report needs matplotlib", "Install it with `pip install 'edged[report]'`")
