"""HTTP connections that are dropped while they ask for nothing."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

IDLE_S = 10.0


class Impatient(H11Protocol):
    """uvicorn alone waits for ever for a first request, and for the rest of one that has begun.

    Here a request's headers must be whole within `IDLE_S` of connecting, or of the last answer.
    """

    _idle: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._idle = self.loop.call_later(IDLE_S, self._drop_if_idle)

    def connection_lost(self, exc: Exception | None) -> None:
        self._idle.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._idle.cancel()
        self._idle = self.loop.call_later(IDLE_S, self._drop_if_idle)
        super().on_response_complete()

    def _drop_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()
