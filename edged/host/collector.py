"""Python's search for garbage in cycles, which costs most where there is least to find."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused() -> Iterator[None]:
    """For work that makes many objects and keeps them until it ends. It also decorates a function."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
