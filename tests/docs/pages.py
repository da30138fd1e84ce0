"""The manual's pages, and a terminal in which to follow them."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
DOCS = CHECKOUT / "docs"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (DOCS / page).read_text())


def shell_blocks(page):
    return blocks(page, "(?:sh|console)")


def block(page, holding):
    """The first shell block that holds these words."""
    return next(one for one in shell_blocks(page) if holding in one)


def prose(path):
    return re.sub(r"(?ms)^```.*?^```$", "", path.read_text())


def commands(page):
    return "".join(blocks(page, "sh")).splitlines()


class Terminal:
    """A real shell in `folder`, with `edged` on its path. Closing it ends whatever it started."""

    def __init__(self, folder):
        self._screen = folder / "screen.log"
        self._screen.touch()
        program = folder / "bin/edged"
        program.parent.mkdir()
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m edged "$@"\n')
        program.chmod(0o755)
        self._keyboard, self._tty = os.openpty()
        self._shell = subprocess.Popen(
            ["bash"],
            cwd=folder,
            env=os.environ | {"PATH": f"{program.parent}:{os.environ['PATH']}"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[self._tty],
            text=True,
            start_new_session=True,
        )

    @property
    def shown(self):
        return self._screen.read_text()

    def type(self, line):
        """The line must succeed, and is answered with yes if it asks. Returns what appeared while it ran."""
        before = len(self.shown)
        os.write(self._keyboard, b"y\n")
        typed = f"{{ {line}\n}} <&{self._tty} >>'{self._screen}' 2>&1; echo $?"
        print(typed, file=self._shell.stdin, flush=True)
        assert self._shell.stdout.readline() == "0\n", f"{line}\n{self.shown[before:]}"
        return self.shown[before:]

    def follow(self, page):
        for line in commands(page):
            self.type(line)

    def close(self):
        with self._shell, contextlib.suppress(ProcessLookupError):
            os.killpg(self._shell.pid, signal.SIGKILL)
        os.close(self._keyboard)
        os.close(self._tty)
