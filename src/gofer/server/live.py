"""A response that is written as a run goes on."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing

from fastapi import Response
from starlette.types import Receive, Scope, Send

EVENT_STREAM = "text/event-stream"
KEEP_ALIVE = ": waiting\n\n"


class Live(Response):
    """Unlike Starlette's streaming response it sends its headers with the first piece, so that an error until
    then is still an HTTP error, and it notices a client that leaves during that wait.

    `on_close` is awaited when the response has ended, been refused or lost its client.
    """

    def __init__(
        self,
        pieces: AsyncGenerator[str],
        media_type: str,
        headers: Mapping[str, str] | None = None,
        on_close: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers({"Cache-Control": "no-store", "X-Accel-Buffering": "no", **(headers or {})})
        self._pieces = pieces
        self._on_close = on_close

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        writing, leaving = asyncio.create_task(self._write(send)), asyncio.create_task(_disconnection(receive))
        try:
            done, _ = await asyncio.wait((writing, leaving), return_when=asyncio.FIRST_COMPLETED)
        finally:
            writing.cancel()
            leaving.cancel()
        if self._on_close:
            await self._on_close()
        if writing in done:
            writing.result()

    async def _write(self, send: Send) -> None:
        async with aclosing(self._pieces) as pieces:
            first = await anext(pieces, "")
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            await send({"type": "http.response.body", "body": first.encode(), "more_body": True})
            async for piece in pieces:
                await send({"type": "http.response.body", "body": piece.encode(), "more_body": True})
        await send({"type": "http.response.body"})


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
