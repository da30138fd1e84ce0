import io
import json
import os
import pty
import re
import signal
import subprocess

import numpy as np
from rich.console import Console

from edged.diagnostics import terminal
from edged.diagnostics.preview import View
from tests.rig import picture, until

BLOCK = "\N{UPPER HALF BLOCK}"


def drawn(thing, width=40, height=12, **options):
    console = Console(file=io.StringIO(), width=width, height=height, _environ={}, **options)
    console.print(thing)
    return console.file.getvalue()


def test_a_cell_shows_two_pixels_in_their_own_greys():
    image = np.array([[0, 255], [128, 8]], np.uint8)
    text = drawn(terminal.Picture(image, 0), width=2, force_terminal=True, color_system="256")
    assert re.findall(rf"38;5;(\d+);48;5;(\d+)m{BLOCK}", text) == [("16", "244"), ("231", "232")]


def test_any_picture_fits_any_window():
    rng = np.random.default_rng(0)
    for _ in range(30):
        image = rng.integers(0, 256, rng.integers(1, 500, 2), np.uint8)
        width, height = rng.integers(4, 200, 2).tolist()
        lines = drawn(terminal.Picture(image, 3), width, height).splitlines()
        assert 1 <= len(lines) <= height - 3
        assert all(line.isascii() and len(line) <= width for line in lines)


def test_the_screen_gives_quality_and_guidance_as_text():
    text = drawn(terminal.screen("palm0", View("too_far", "Come [bold]closer.", 0.25, age_s=9)), width=80)
    assert all(part in text for part in ("too_far", "Come [bold]closer.", "25%", "9 s ago"))


def test_preview_needs_a_daemon(rig):
    process = rig.spawn("preview", "finger0", stderr=subprocess.PIPE)
    assert "edged run" in process.stderr.read()
    assert process.wait() == 1


def test_preview_follows_a_touch_with_and_without_a_terminal_and_is_audited(rig):
    rig.start()
    piped = rig.spawn("preview", "finger0", "--json", "--seconds", 600, stdout=subprocess.PIPE)
    ours, theirs = pty.openpty()
    environment = {
        "TERM": "xterm-256color",
        "NO_COLOR": "",
        "COLUMNS": "60",
        "LINES": "20",
        "PYTHONUTF8": "1",
    }
    shown = rig.spawn("preview", "finger0", stdout=theirs, env=environment)
    os.close(theirs)
    assert json.loads(piped.stdout.readline())["state"] == "waiting"
    rig.run("simulate", "present", "finger0", picture("finger", 1, 0))
    line = json.loads(piped.stdout.readline())
    assert line.keys() == {"reader", "state", "quality", "guidance"}
    assert line["state"] == "usable" and line["quality"] > 0

    screen = bytearray()

    def shows(text):
        screen.extend(os.read(ours, 1 << 16))
        return text.encode() in screen

    until(lambda: shows(BLOCK))
    assert b"quality" in screen
    for process in (piped, shown):
        process.send_signal(signal.SIGINT)
    until(lambda: shows("\x1b[?1049l"))  # the screen is given back
    assert piped.wait() == shown.wait() == 0
    os.close(ours)
    assert {row["reader"] for row in rig.audit("--kind", "preview")} == {"finger0"}
