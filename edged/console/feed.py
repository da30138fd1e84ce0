"""One watch on the audit log's end, for all streams of events."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator

from edged.store.database import DatabaseError

_POLL_S = 0.05


class Feed:
    """For the event loop alone. It polls only while someone listens."""

    def __init__(self, last_seq: Callable[[], int]) -> None:
        self.listeners = 0
        self._last_seq = last_seq
        self.last = 0
        self._grown = asyncio.Event()
        self._polling: asyncio.Task[None] | None = None

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        self.listeners += 1
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            yield
        finally:
            self.listeners -= 1

    async def beyond(self, seq: int, patience_s: float) -> bool:
        """Wait for a row after this one, and say whether there is one."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience_s):
                while self.last <= seq:
                    await self._grown.wait()
        return self.last > seq

    async def _poll(self) -> None:
        while self.listeners:
            with contextlib.suppress(DatabaseError):
                if (last := self._last_seq()) != self.last:
                    self.last = last
                    self._grown.set()
                    self._grown.clear()
            await asyncio.sleep(_POLL_S)
