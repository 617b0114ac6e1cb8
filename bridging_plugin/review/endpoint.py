"""Putting questions to a server that has OpenAI's interface for chat completions."""

import asyncio
import os
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from bridging_plugin.errors import BridgingError, warn
from bridging_plugin.review.answers import Answer, Completion, Failure

if TYPE_CHECKING:
    from openai import AsyncOpenAI

KEY_VARIABLE = "OPENAI_API_KEY"

Request = dict[str, Any]
OnAnswer = Callable[[str, Answer], None]

_MOST_FAILURES_IN_A_ROW = 10
_LONGEST_MESSAGE = 300
# The statuses that every other question would get too.
_REMEDIES = {
    **dict.fromkeys((301, 302, 303, 307, 308), "redirects are not followed; check --url"),
    **dict.fromkeys((401, 403), f"check the key in {KEY_VARIABLE}"),
    **dict.fromkeys((404, 405), "check --model, and --url, which usually ends in /v1"),
    429: "wait, or ask more slowly with --per-minute",
}


def require_client() -> None:
    if find_spec("openai") is None:
        raise BridgingError("--url needs the openai client, an optional extra: pip install openai")


@dataclass
class Endpoint:
    """The client retries a request that fails, after the wait that the server asks for."""

    url: str
    jobs: int
    per_minute: int | None
    timeout: float
    retries: int
    _key: str = field(
        default_factory=lambda: os.environ.get(KEY_VARIABLE, "").strip(), init=False, repr=False
    )
    _next_start: float = field(default=0, init=False)
    _failures_in_a_row: int = field(default=0, init=False)
    _has_warned: bool = field(default=False, init=False)

    def ask(self, requests: Mapping[str, Request], on_answer: OnAnswer) -> None:
        """Hand over each answer as it comes. A fault that would spoil them all raises."""
        if not (self._key.isascii() and self._key.isprintable()):
            raise BridgingError(f"{KEY_VARIABLE} holds a character that no key has")
        asyncio.run(self._ask_all(iter(requests.items()), on_answer))

    async def _ask_all(self, waiting: Iterator[tuple[str, Request]], on_answer: OnAnswer) -> None:
        import openai

        client = openai.AsyncOpenAI(
            base_url=self.url,
            api_key=self._key or "none",  # The client needs one, though a local server does not.
            timeout=self.timeout,
            max_retries=self.retries,
            # A redirect would send the text to an address that the user did not name.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )

        async def work() -> None:
            for name, request in waiting:
                on_answer(name, await self._answer(client, request))

        try:
            async with client, asyncio.TaskGroup() as group:
                for _ in range(self.jobs):
                    group.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _answer(self, client: "AsyncOpenAI", request: Request) -> Answer:
        import openai

        await self._wait_for_turn()
        try:
            reply = await client.post("/chat/completions", body=request, cast_to=str)
            answer = Completion.model_validate_json(reply).answer
        except openai.APITimeoutError:
            return self._failed(Failure.TIMED_OUT, f"no answer in {self.timeout:g} s (--timeout)")
        except openai.APIConnectionError as error:
            cause = self._tidied(str(error.__cause__ or error))
            raise self._stop(f"no connection ({cause}); check --url, and the server") from None
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else None
            cause = f"status {error.status_code} ({self._tidied(str(said or error.body))})"
            if error.status_code in _REMEDIES:
                raise self._stop(f"{cause}; {_REMEDIES[error.status_code]}") from None
            return self._failed(Failure.FAILED, cause)
        except ValidationError:
            return self._failed(Failure.FAILED, f"not a chat completion ({self._tidied(reply)})")
        self._failures_in_a_row = 0
        return answer

    async def _wait_for_turn(self) -> None:
        if self.per_minute is not None:
            start = max(self._next_start, time.monotonic())
            self._next_start = start + 60 / self.per_minute
            await asyncio.sleep(start - time.monotonic())

    def _failed(self, failure: Failure, cause: str) -> Failure:
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            raise self._stop(f"{_MOST_FAILURES_IN_A_ROW} questions in a row failed: {cause}")
        if not self._has_warned:
            self._has_warned = True
            warn(f"{cause}; the link stays as it was, and other failures are counted", self.url)
        return failure

    def _stop(self, cause: str) -> BridgingError:
        return BridgingError(f"{self.url}: {cause}. Any answers so far are kept for the next run")

    def _tidied(self, message: str) -> str:
        """A server's words as one short line, without the key, which some of them quote."""
        message = message.replace(self._key, "<key>") if self._key else message
        words = " ".join(message[:_LONGEST_MESSAGE].split())
        return "".join(filter(str.isprintable, words))
