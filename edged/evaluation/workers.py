"""Sharing work out over the cores that this process may use."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from edged.domain.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 8  # each holds a gallery of its own


def share_out(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> list[Result]:
    """`work` of each item, in order."""
    pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MAX_WORKERS))
    results = []
    try:
        progress(stage, 0, len(items))
        for result in pool.map(work, items):
            results.append(result)
            progress(stage, len(results), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
