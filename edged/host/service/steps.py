"""Changes to the system. Each can say what it would do, and can be done twice."""

import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from edged.domain.errors import EdgedError
from edged.host import files


@dataclass(frozen=True)
class Write:
    path: Path
    data: bytes
    mode: int = 0o644

    def __str__(self) -> str:
        return f"write {self.path}"

    def do(self) -> None:
        for folder in reversed(self.path.parents):
            if not folder.exists():
                folder.mkdir()
                folder.chmod(0o755)  # whatever root's umask
        files.write_private(self.path, self.data)
        self.path.chmod(self.mode)


@dataclass(frozen=True)
class Remove:
    path: Path

    def __str__(self) -> str:
        return f"remove {self.path}"

    def do(self) -> None:
        self.path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Run:
    words: tuple[str, ...]
    fix: str = "Mend that, and run this command again"

    def __str__(self) -> str:
        return f"run {shlex.join(self.words)}"

    def do(self) -> None:
        result = subprocess.run(
            self.words, capture_output=True, text=True, errors="replace", umask=0o022, check=False
        )
        if result.returncode:
            lines = result.stderr.strip().splitlines() or [f"status {result.returncode}"]
            cause = next((line for line in lines if line.startswith("error: ")), lines[0]).rstrip(".")
            raise EdgedError(f"`{shlex.join(self.words)}` failed: {cause}", self.fix)


@dataclass(frozen=True)
class Call:
    purpose: str
    function: Callable[[], None]

    def __str__(self) -> str:
        return self.purpose

    def do(self) -> None:
        self.function()


Step = Write | Remove | Run | Call
