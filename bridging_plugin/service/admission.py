"""What keeps the work bounded: a body's size, the queue's length, and clients that have left."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from fastapi import Request

Result = TypeVar("Result")


class Refusal(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


@dataclass
class Gate:
    max_bytes: int
    max_queue: int
    queue: int = 0
    """The requests that have arrived whole and are not yet answered."""

    async def admit(self, request: "Request", work: Callable[[bytes], Awaitable[Result]]) -> Result:
        """What `work` makes of the request's body. It is cancelled if the client leaves."""
        body = await self._read(request)
        if self.queue >= self.max_queue:
            cause = f"the queue is full at {self.max_queue:,} (--max-queue): try again shortly"
            raise Refusal(503, cause)
        self.queue += 1
        # After the body, all that can be received is the news that the client has left.
        working = asyncio.ensure_future(work(body))
        leaving = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise Refusal(400, "the client left before the answer")
            return working.result()
        finally:
            self.queue -= 1
            working.cancel()
            leaving.cancel()

    async def _read(self, request: "Request") -> bytes:
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            self._check_size(len(body))
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            limit = f"{self.max_bytes:,} bytes (--max-bytes)"
            raise Refusal(413, f"the body has more than {limit}: split the text")
