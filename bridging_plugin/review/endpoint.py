"""Putting requests to a server that has OpenAI's interface for chat completions."""

import asyncio
import ipaddress
import json
import os
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx

from bridging_plugin.errors import BridgingError, warn
from bridging_plugin.review.answers import Answers, Failure, Reply, read_response, tidied

KEY_VARIABLE = "BRIDGING_REVIEW_KEY"

_OPENAI = "api.openai.com"
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 8  # In seconds, unless the server names its own.
_NOTABLE_WAIT = 60
_PASSING = (408, 409, 429)
_NOT_UNDERSTOOD = (400, 422, 501)
# The statuses that every other request would get too.
_REMEDIES = {
    **dict.fromkeys((301, 302, 303, 307, 308), "redirects are not followed; check the address"),
    **dict.fromkeys((401, 403), f"check the key in {KEY_VARIABLE}"),
    **dict.fromkeys((404, 405), "check the model, and the address, which usually ends in /v1"),
    429: "wait, or ask more slowly with `bridging review --per-minute`",
}


def parsed_url(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, TypeError, ValueError):
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 80) < 2**16:
            return parsed
    raise BridgingError(f"{url!r} is not an address like http://HOST:PORT/v1")


@dataclass
class Endpoint:
    """Any thread may submit. The requests run on one event loop, so `jobs` holds for them all."""

    url: str
    key: str | None = field(repr=False)
    jobs: int
    per_minute: int | None
    timeout: float
    retries: int
    _slots: dict[int, asyncio.Semaphore] = field(default_factory=dict, init=False, repr=False)
    """By process, since a fork has a loop of its own."""
    _next_start: float = field(default=0, init=False)
    _takes_schema: bool = field(default=True, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        settings = (self.jobs, self.per_minute, self.timeout, self.retries)
        return Endpoint, (self.url, self.key, *settings)

    @property
    def name(self) -> str:
        """The address without the parts that may hold a secret."""
        return str(parsed_url(self.url).copy_with(userinfo=b"", query=None, fragment=None))

    def submit(self, body: dict[str, Any], on_reply: Callable[[Reply], Answers]) -> Future[Answers]:
        """What `on_reply` makes of the reply. A fault that would spoil every request raises."""
        headers = self.headers()

        async def ask() -> Answers:
            async with self._slots.setdefault(os.getpid(), asyncio.Semaphore(self.jobs)):
                return on_reply(await self._reply(body, headers))

        return asyncio.run_coroutine_threadsafe(ask(), _loop(os.getpid()))

    def headers(self) -> dict[str, str]:
        """OpenAI's credentials go to OpenAI alone."""
        url, found = parsed_url(self.url), dict[str, str]()
        key = self.key or os.environ.get(KEY_VARIABLE, "")
        if url.scheme == "https" and f".{url.host}".endswith(f".{_OPENAI}"):
            key = key or os.environ.get("OPENAI_API_KEY", "")
            found = {name: os.environ.get(own, "").strip() for name, own in _OPENAI_HEADERS.items()}
        found["Authorization"] = key.strip() and f"Bearer {key.strip()}"
        if not all(value.isascii() and value.isprintable() for value in found.values()):
            raise BridgingError(f"the key holds a character that no key has; check {KEY_VARIABLE}")
        return {name: value for name, value in found.items() if value}

    def stop(self, cause: str) -> BridgingError:
        return BridgingError(f"{self.name}: {cause}. Any answers so far are kept for the next run")

    async def _reply(self, body: dict[str, Any], headers: dict[str, str]) -> Reply:
        """A server that takes a request only without its schema is sent no more of them."""
        plain = {key: value for key, value in body.items() if key != "response_format"}
        sent = body if self._takes_schema else plain
        status, reply = await self._with_retries(sent, headers)
        if status in _NOT_UNDERSTOOD and reply.failure is Failure.FAILED and sent != plain:
            status, reply = await self._with_retries(plain, headers)
            self._takes_schema &= status != 200
        if status in _REMEDIES and reply.failure is Failure.FAILED:
            raise self.stop(f"{reply.text}; {_REMEDIES[status]}")
        return reply

    async def _with_retries(
        self, body: dict[str, Any], headers: dict[str, str]
    ) -> tuple[int, Reply]:
        for attempt in range(self.retries + 1):
            wait = min(_FIRST_WAIT * 2 ** min(attempt, 10), _LONGEST_WAIT)
            try:
                response = await self._post(body, headers)
            except TimeoutError:
                status, reply = 0, Reply(f"no answer in {self.timeout:g} s", Failure.TIMED_OUT)
            except httpx.RequestError as error:
                if attempt == self.retries:
                    cause = tidied(error) or type(error).__name__
                    raise self.stop(
                        f"no connection ({cause}); check the address and the server"
                    ) from None
            else:
                status = response.status_code
                reply = read_response(status, _content(response, headers))
                if status not in _PASSING and (status < 500 or status in _NOT_UNDERSTOOD):
                    break
                wait = _asked_wait(response.headers.get("Retry-After", "")) or wait
            if attempt < self.retries:
                if wait > _NOTABLE_WAIT:
                    warn(f"waiting {wait:,.0f} s, as the server asks", self.name)
                await asyncio.sleep(wait)
        return status, reply

    async def _post(self, body: dict[str, Any], headers: dict[str, str]) -> httpx.Response:
        if self.per_minute is not None:
            start = max(self._next_start, time.monotonic())
            self._next_start = start + 60 / self.per_minute
            await asyncio.sleep(start - time.monotonic())
        url = parsed_url(self.url)
        path, mark, query = url.raw_path.partition(b"?")
        url = url.copy_with(raw_path=path.rstrip(b"/") + b"/chat/completions" + mark + query)
        # A client that is given a transport takes no proxy from the environment. None follows a
        # redirect, which would send the text to an address that the user did not name.
        transport = httpx.AsyncHTTPTransport(verify=_tls()) if _is_local(url.host) else None
        try:
            client = httpx.AsyncClient(transport=transport, verify=_tls(), timeout=None)
        except (ImportError, ValueError):  # The message may quote the proxy's password.
            raise self.stop(
                "the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used; it begins with "
                "http://, or with socks5:// after `pip install 'httpx[socks]'`"
            ) from None
        headers = headers | {"Content-Type": "application/json"}
        async with client, asyncio.timeout(self.timeout):
            return await client.post(url, content=json.dumps(body), headers=headers)


_tls = cache(httpx.create_ssl_context)
_LOOPS: dict[int, asyncio.AbstractEventLoop] = {}
_STARTING = threading.Lock()


def _loop(process: int) -> asyncio.AbstractEventLoop:
    """It has a thread of its own, so callers may be in another loop, as a notebook is."""
    with _STARTING:
        if process not in _LOOPS:
            _LOOPS[process] = asyncio.new_event_loop()
            threading.Thread(target=_LOOPS[process].run_forever, daemon=True).start()
        return _LOOPS[process]


def _is_local(host: str) -> bool:
    with suppress(OSError, ValueError):  # It also reads short forms, such as 127.1.
        host = socket.inet_ntoa(socket.inet_aton(host))
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _content(response: httpx.Response, headers: dict[str, str]) -> Any:
    """The body, as JSON if it is that. An error loses the key, which some servers quote."""
    text, key = response.text, headers.get("Authorization", "").removeprefix("Bearer ")
    if key and not (response.is_success and '"choices"' in text):  # Some errors have status 200.
        text = text.replace(key, "<key>")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _asked_wait(retry_after: str) -> float | None:
    """The seconds in a `Retry-After` header, which gives them or a date."""
    with suppress(ValueError):
        return float(retry_after) if 0 <= float(retry_after) < float("inf") else None
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
