"""Following a page of the manual, and reporting each check."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from container import HOME, Box, CheckFailedError


class Guide:
    """The `sh` blocks of the page, by heading. Each is taken once, so that none can be passed over."""

    def __init__(self, page: Path) -> None:
        self.blocks: dict[str, list[str]] = {}
        heading = ""
        for title, block in re.findall(r"(?ms)^#+ ([^\n]+)$|^```sh\n(.*?)^```$", page.read_text()):
            heading = title or heading
            if block:
                self.blocks.setdefault(heading, []).append(block)
        self.unused = {block for blocks in self.blocks.values() for block in blocks}

    def follow(self, box: Box, heading: str, number: int = 0, folder: str = HOME, before: str = "") -> str:
        block = self.blocks[heading][number]
        self.unused.discard(block)
        return box.sh(f"{before}\n{block}", folder)


@contextmanager
def check(name: str) -> Iterator[None]:
    start_s = time.monotonic()
    try:
        yield
    except CheckFailedError:
        print(f"FAIL {name}", flush=True)
        raise
    print(f"ok   {name} ({time.monotonic() - start_s:.0f} s)", flush=True)
