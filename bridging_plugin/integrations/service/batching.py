"""From a document to its result: through the model with others that wait, then the review."""

import asyncio
import ctypes
import sys
import time
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from bridging_plugin.core.document import Document
from bridging_plugin.formats.schema import spare_key
from bridging_plugin.review.answers import Failure

if TYPE_CHECKING:
    from bridging_plugin.resolver import Resolver

Annotate = Callable[[Document], Awaitable[Document]]
Pipe = Callable[[list[Document]], Iterable[Document]]
Answer = asyncio.Future[Document | Exception]

# The longest wait for clients to come back: as a share of the last batch's time, and in seconds.
_PATIENCE = 0.15
_LONGEST_WAIT = 0.1

_C_LIBRARY: Any = ctypes.CDLL(None) if sys.platform == "linux" else None
_M_ARENA_MAX = -8

NOT_REVIEWED = "not_reviewed"
"""The key under which a record says what its review lacks."""


class Batcher:
    """Runs `pipe` in a thread of its own, on the waiting documents in the order of their arrival.

    A batch has at most `tokens`, unless it is one document. All else happens in the event loop.
    """

    def __init__(self, pipe: Pipe, tokens: int) -> None:
        self._pipe = pipe
        self._tokens = tokens
        self._thread = ThreadPoolExecutor(1, "model")
        self._waiting: dict[Answer, Document] = {}
        self._worker: asyncio.Task[None] | None = None
        self._arrival = asyncio.Event()

    async def annotate(self, document: Document) -> Document:
        """If this is cancelled before its batch begins, the model never sees the document."""
        future = Answer()
        self._waiting[future] = document
        self._arrival.set()
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            outcome = await future
        finally:
            self._waiting.pop(future, None)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _work(self) -> None:
        while batch := self._take():
            start = time.monotonic()
            running = self._thread.submit(self._run, list(batch.values()))
            for future, outcome in zip(batch, await asyncio.wrap_future(running), strict=True):
                if not future.cancelled():
                    future.set_result(outcome)
            if (clients := len(batch) + len(self._waiting)) > 1:
                seconds = min(_PATIENCE * (time.monotonic() - start), _LONGEST_WAIT)
                await self._gather(clients, seconds)

    async def _gather(self, count: int, seconds: float) -> None:
        """Without this, clients that ask in a loop stay split into small batches that alternate."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self._waiting) < count:
                    self._arrival.clear()
                    await self._arrival.wait()

    def _take(self) -> dict[Answer, Document]:
        futures, tokens = list[Answer](), 0
        for future, document in self._waiting.items():
            tokens += len(document.tokens)
            if futures and tokens > self._tokens:
                break
            futures.append(future)
        return {future: self._waiting.pop(future) for future in futures}

    def _run(self, documents: list[Document]) -> list[Document | Exception]:
        outcomes = self._predict(documents)
        _return_free_memory()
        return outcomes

    def _predict(self, documents: list[Document]) -> list[Document | Exception]:
        """If a batch fails, each document is tried alone, so that only the culprit fails."""
        try:
            return list(self._pipe(documents))
        except Exception as error:
            if len(documents) == 1:
                return [error]
        return [outcome for document in documents for outcome in self._predict([document])]


def share_one_heap() -> None:
    """Call this before any thread starts: glibc does not trim the end of a thread's own heap."""
    if hasattr(_C_LIBRARY, "malloc_trim"):
        _C_LIBRARY.mallopt(_M_ARENA_MAX, 1)


def _return_free_memory() -> None:
    """Tensors of ever new sizes leave holes in glibc's heap, which it keeps unless it is asked."""
    if hasattr(_C_LIBRARY, "malloc_trim"):
        _C_LIBRARY.malloc_trim(0)


def in_stages(resolver: "Resolver", tokens: int, reviews: int, seconds: float) -> Annotate:
    """What `resolver` does, with its model on batches of `tokens`, and `reviews` at once.

    A review has a thread of its own, and `seconds` to finish. The document says what it lacks; the
    review server's own words go to standard error, as they are not for clients.
    """
    batcher, review = Batcher(resolver.unreviewed, tokens), resolver.review
    if review is None:
        return batcher.annotate
    threads = ThreadPoolExecutor(reviews, "review")

    async def annotate(document: Document) -> Document:
        reviewing = threads.submit(review.within, await batcher.annotate(document), seconds)
        result, outcomes = await asyncio.wrap_future(reviewing)
        spare = spare_key(NOT_REVIEWED, result.extra)
        result.extra = {spare if k == NOT_REVIEWED else k: v for k, v in result.extra.items()}
        if gaps := [f"{outcomes[kind]:,} {kind}" for kind in Failure if outcomes[kind]]:
            result.extra[NOT_REVIEWED] = f"questions without an answer: {', '.join(gaps)}"
        return result

    return annotate
