"""Review as a service needs it: apart from the model's thread, with a deadline, and never fatal."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import repeat
from typing import TYPE_CHECKING

from bridging_plugin.core.document import Document
from bridging_plugin.errors import BridgingError, warn
from bridging_plugin.integrations.service.batching import Annotate, Batcher
from bridging_plugin.integrations.service.records import NOT_REVIEWED
from bridging_plugin.review.answers import Answers, Failure
from bridging_plugin.review.passage import Passage, passages
from bridging_plugin.review.questions import Questions
from bridging_plugin.review.reviewer import Reviewer
from bridging_plugin.review.revision import Revision
from bridging_plugin.review.scores import THRESHOLD

if TYPE_CHECKING:
    from bridging_plugin.resolver import Resolver


class HurriedReviewer(Reviewer):
    """`reviewer`, but each document gets the answers that come within `seconds`, and says what
    it lacks. The server's own words go to standard error, as they are not for clients."""

    def __init__(self, reviewer: Reviewer, seconds: float) -> None:
        vars(self).update(vars(reviewer))
        self._seconds = seconds
        self._endpoint.headers()  # A malformed key is an error now, rather than in every request.

    def pipe(
        self,
        documents: Iterable[Document],
        *,
        threshold: float = THRESHOLD,
        unreviewed_threshold: float | None = None,
    ) -> Iterator[Document]:
        for document in documents:
            questions = Questions(document, self.ask_below)
            answered = self._answers(questions)
            if cause := next(
                (a.cause for p, a in answered if p.questions.keys() - a.choices), None
            ):
                warn(f"a review is incomplete: {cause}")
            revision = Revision(questions, answered, self.model)
            extra = {key: value for key, value in document.extra.items() if key != NOT_REVIEWED}
            if gaps := [f"{n:,} {kind}" for kind in Failure if (n := revision.outcomes[kind])]:
                extra[NOT_REVIEWED] = f"questions without an answer: {', '.join(gaps)}"
            yield replace(revision.document(threshold, unreviewed_threshold), extra=extra)

    def _answers(self, questions: Questions) -> list[tuple[Passage, Answers]]:
        """A few passages are asked at a time, so that a long text takes turns with the others."""
        end, jobs = time.monotonic() + self._seconds, self._endpoint.jobs
        asked, running = [], set[Future[Answers]]()
        for passage in passages(questions):
            if len(running) == jobs:
                running = wait(running, end - time.monotonic(), FIRST_COMPLETED).not_done
            future = Future[Answers]()  # Past the deadline, nothing more is asked.
            if len(running) < jobs:
                running.add(future := self._ask(passage))
            asked.append((passage, future))
        wait(running, end - time.monotonic())
        return [(passage, self._so_far(future)) for passage, future in asked]

    def _so_far(self, future: Future[Answers]) -> Answers:
        if future.cancel():
            cause = f"no answer in {self._seconds:g} s (--review-timeout)"
            return Answers(failure=Failure.TIMED_OUT, cause=cause)
        try:
            return future.result()
        except (BridgingError, OSError) as error:
            return Answers(failure=Failure.FAILED, cause=str(error))


def in_stages(resolver: "Resolver", tokens: int, reviews: int) -> Annotate:
    """What `resolver` does, with its model on batches of `tokens`, and `reviews` at once."""
    batcher = Batcher(lambda batch: unreviewed(resolver, batch), tokens)
    review, threads = resolver._review, ThreadPoolExecutor(reviews, "review")

    async def annotate(document: Document) -> Document:
        result = await batcher.annotate(document)
        if review is not None:
            (result,) = await asyncio.wrap_future(threads.submit(lambda: list(review([result]))))
        return result

    return annotate


def unreviewed(resolver: "Resolver", texts: Iterable[str | Document]) -> list[Document]:
    """The model's part of `resolver.pipe`."""
    return list(resolver._annotated(zip(texts, repeat(None)), gold_mentions=False))
