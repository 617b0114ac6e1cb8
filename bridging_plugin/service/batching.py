"""Documents that arrive while the model is busy go through it together."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from bridging_plugin.document import Document

Pipe = Callable[[list[Document]], Iterable[Document]]
Answer = asyncio.Future[Document | Exception]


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

    async def annotate(self, document: Document) -> Document:
        """If this is cancelled before its batch begins, the model never sees the document."""
        future = Answer()
        self._waiting[future] = document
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
            running = self._thread.submit(self._predict, list(batch.values()))
            for future, outcome in zip(batch, await asyncio.wrap_future(running), strict=True):
                if not future.cancelled():
                    future.set_result(outcome)

    def _take(self) -> dict[Answer, Document]:
        futures, tokens = list[Answer](), 0
        for future, document in self._waiting.items():
            tokens += len(document.tokens)
            if futures and tokens > self._tokens:
                break
            futures.append(future)
        return {future: self._waiting.pop(future) for future in futures}

    def _predict(self, documents: list[Document]) -> list[Document | Exception]:
        """If a batch fails, each document is tried alone, so that only the culprit fails."""
        try:
            return list(self._pipe(documents))
        except Exception as error:
            if len(documents) == 1:
                return [error]
        return [outcome for document in documents for outcome in self._predict([document])]
