"""Which requests are let in: by their origin, their size and time, and the queue's length."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from fastapi import Request

Result = TypeVar("Result")

# A body may pause for this many seconds, and fall as far behind the slowest pace.
PATIENCE = 10.0
_SLOWEST_BYTES_PER_SECOND = 10_000

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Refusal(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


@dataclass
class Gate:
    max_bytes: int
    max_queue: int
    queue: int = 0
    """The unanswered requests, from their first byte on."""
    uploads: set[asyncio.Timeout] = field(default_factory=set)
    """The deadlines of those whose body is still arriving."""
    closed: bool = False

    async def admit(self, request: "Request", work: Callable[[bytes], Awaitable[Result]]) -> Result:
        """What `work` makes of the request's body. It is cancelled if the client leaves."""
        self._check_size(int(request.headers.get("content-length", 0)))
        if self.queue >= self.max_queue:
            cause = f"the queue is full at {self.max_queue:,} (--max-queue): try again shortly"
            raise Refusal(503, cause)
        self.queue += 1
        try:
            return await _unless_left(request, work(await self._read(request)))
        finally:
            self.queue -= 1

    def close(self) -> None:
        """Refuse the requests that have not arrived whole."""
        self.closed = True
        for deadline in self.uploads:
            if not deadline.expired():
                deadline.reschedule(0)

    async def _read(self, request: "Request") -> bytes:
        clock = asyncio.get_running_loop().time
        start, body = clock(), bytearray()
        deadline = asyncio.timeout(0 if self.closed else PATIENCE)
        self.uploads.add(deadline)
        try:
            async with deadline:
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
                    if not self.closed:
                        due = start + len(body) / _SLOWEST_BYTES_PER_SECOND
                        deadline.reschedule(min(clock(), due) + PATIENCE)
        except TimeoutError:
            if self.closed:
                raise Refusal(503, "the service is stopping") from None
            raise Refusal(408, f"the body stalled after {len(body):,} bytes") from None
        finally:
            self.uploads.remove(deadline)
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            limit = f"{self.max_bytes:,} bytes (--max-bytes)"
            raise Refusal(413, f"the body has more than {limit}: split the text")


async def _unless_left(request: "Request", work: Awaitable[Result]) -> Result:
    # After the body, all that can be received is the news that the client has left.
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise Refusal(400, "the client left before the answer")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


@dataclass(frozen=True)
class Origins:
    """Keeps other sites' pages, open in a user's browser, from using the service.

    Such a page can send a request to the loopback, which then has a foreign `Origin`. It can also
    point its own name at the loopback (DNS rebinding) and read the answers; the `Host` is then
    foreign.
    """

    names: Collection[str] = ()
    """Those that the user vouches for, as `host_name` gives them."""
    any_host: bool = False
    """Off the loopback, the service has names that it cannot know, such as a container's."""

    def check(self, headers: Mapping[str, str]) -> None:
        host, origin = headers.get("host", "localhost"), headers.get("origin")
        # A browser's POST always has an `Origin`, so a page cannot pose as a proxied program.
        proxied = origin is None and any(name in headers for name in _PROXY_HEADERS)
        if not (self.any_host or proxied or self._is_ours(host_name(host))):
            raise Refusal(403, f"the Host {host!r} is not this service's: see --allow-host")
        if not (
            origin is None
            or origin.partition("://")[2] == host
            or host_name(origin) in self.names
            # A proxy may have rewritten the Host. Another site's page can send neither of these:
            # the browser sets the first, and asks our leave for the second, which we never give.
            or headers.get("sec-fetch-site") == "same-origin"
            or "x-requested-with" in headers
        ):
            raise Refusal(403, f"pages of {origin!r} may not use this service: see --allow-host")

    def _is_ours(self, name: str) -> bool:
        try:
            ip_address(name)  # No name server has a say in where an address leads.
        except ValueError:
            return name in self.names or name.rpartition(".")[2] == "localhost"
        return True


def host_name(address: str) -> str:
    """Without scheme, port or capitals; empty if there is none."""
    try:
        name = urlsplit(address if "://" in address else f"//{address}").hostname
    except ValueError:
        return ""
    return (name or "").removesuffix(".")
