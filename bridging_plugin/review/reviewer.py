"""Reviewing a stream of documents through a server."""

import json
import threading
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import cache_folder, user_path, write_whole
from bridging_plugin.errors import BridgingError, InputError, warn
from bridging_plugin.review.answers import Answers, Failure, Reply
from bridging_plugin.review.endpoint import Endpoint, parsed_url
from bridging_plugin.review.instructions import request
from bridging_plugin.review.passage import Passage, digest, passages
from bridging_plugin.review.questions import ALTERNATIVES, ASK_BELOW, Questions
from bridging_plugin.review.revision import Outcome, Revision
from bridging_plugin.review.scores import THRESHOLD

if TYPE_CHECKING:
    from bridging_plugin.network.annotator import Annotator

JOBS, TIMEOUT, RETRIES = 4, 300, 4

_LONGEST_GUIDELINES = 100_000  # In characters.
_MOST_FAILURES_IN_A_ROW = 10
_COUNTING = threading.Lock()


_Asked = tuple[Questions, list[tuple[Passage, Future[Answers]]]]


class Reviewer:
    """A language model that checks a document's unsure links and pronouns.

    Passages of the text go to `url`, a server with OpenAI's interface, with `key` or else that in
    `BRIDGING_REVIEW_KEY`. `guidelines` names a text file that is added to the instructions. The
    other arguments are those of `bridging review`. It can be pickled, and shared between threads.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        key: str | None = None,
        guidelines: str | PathLike[str] | None = None,
        parameters: dict[str, Any] | None = None,
        ask_below: float = ASK_BELOW,
        jobs: int = JOBS,
        per_minute: int | None = None,
        timeout: float = TIMEOUT,
        retries: int = RETRIES,
    ) -> None:
        parsed_url(url)
        if not isinstance(model, str) or not model.strip():
            raise BridgingError(f"name the language model that reviews; {model!r} is no name")
        if jobs < 1 or timeout <= 0 or retries < 0 or (per_minute is not None and per_minute < 1):
            raise BridgingError("jobs, per_minute and timeout are above 0, and retries at least 0")
        self.url, self.model = url, model
        self.guidelines = read_guidelines(guidelines)
        """The text of the file."""
        self.parameters = checked_parameters({} if parameters is None else parameters)
        self.ask_below = _checked_score(ask_below)
        self.outcomes = Counter[Outcome]()
        """What has become of the links and questions so far."""
        self._endpoint = Endpoint(url, key, jobs, per_minute, timeout, retries)

    def __repr__(self) -> str:
        """It differs whenever the answers may, and holds no secret."""
        settings = digest([self.url, self.guidelines, self.parameters, self.ask_below])[:12]
        return f"<Reviewer {self.model!r} at {self._endpoint.name}, settings {settings}>"

    @property
    def unanswered(self) -> int:
        """How many questions so far lack an answer that another run may get."""
        return unanswered(self.outcomes)

    def __call__(self, document: Document, *, threshold: float = THRESHOLD) -> Document:
        """A reviewed copy, without the links that end up with less than `threshold`."""
        (reviewed,) = self.pipe([document], threshold=threshold)
        return reviewed

    def pipe(
        self,
        documents: Iterable[Document],
        *,
        threshold: float = THRESHOLD,
        unreviewed_threshold: float | None = None,
    ) -> Iterator[Document]:
        """Review a stream, a few passages at a time: one result for each input, in order.

        A link whose question gets no answer stays as it was, with a warning. With
        `unreviewed_threshold`, any link without an answer needs that score instead.
        """
        _checked_score(threshold)
        failures, has_warned = 0, False
        for questions, asked in self._ahead(documents):
            answered = []
            for passage, future in asked:
                answered.append((passage, answers := future.result()))
                has_failed = answers.failure in (Failure.FAILED, Failure.TIMED_OUT)
                failures = failures + 1 if has_failed else 0
                if failures == _MOST_FAILURES_IN_A_ROW:
                    raise self._endpoint.stop(
                        f"{failures} requests in a row failed: {answers.cause}"
                    )
                if not has_warned:
                    has_warned = warn_of_gaps(passage, answers, self._endpoint.name)
            revision = Revision(questions, answered, self.model)
            document = revision.document(threshold, unreviewed_threshold)
            with _COUNTING:
                self.outcomes.update(revision.outcomes)
            yield document

    def answers_within(self, questions: Questions, seconds: float) -> list[tuple[Passage, Answers]]:
        """Those that come in time. Whatever goes wrong is a passage's failure, and never raised.

        A few passages are asked at a time, so that a long text takes turns with other callers'.
        """

        def so_far(future: Future[Answers]) -> Answers:
            if future.cancel():
                cause = f"no answer in {seconds:g} s (--review-timeout)"
                return Answers(failure=Failure.TIMED_OUT, cause=cause)
            try:
                return future.result()
            except (BridgingError, OSError) as error:
                return Answers(failure=Failure.FAILED, cause=str(error))

        end, jobs = time.monotonic() + seconds, self._endpoint.jobs
        asked, running = [], set[Future[Answers]]()
        for passage in passages(questions):
            if len(running) == jobs:
                running = wait(running, end - time.monotonic(), FIRST_COMPLETED).not_done
            future = Future[Answers]()  # Past the deadline, nothing more is asked.
            if len(running) < jobs:
                running.add(future := self._ask(passage))
            asked.append((passage, future))
        wait(running, end - time.monotonic())
        return [(passage, so_far(future)) for passage, future in asked]

    def check_key(self) -> None:
        """Raise now for a malformed key, rather than with the first request."""
        self._endpoint.headers()

    def cached(self, passage: Passage) -> Answers:
        """The answers that have been paid for already."""
        with suppress(OSError, ValueError):
            answers = Answers.model_validate_json(self._file(passage).read_bytes())
            answers.cause = "a refusal, in an earlier run"  # No other cause outlasts asking again.
            return answers
        return Answers()

    def _ahead(self, documents: Iterable[Document]) -> Iterator[_Asked]:
        """Each document, once enough of the next ones are under way to keep the server busy."""
        waiting: deque[_Asked] = deque()

        def until(most: int) -> Iterator[_Asked]:
            while sum(len(asked) or 1 for _, asked in waiting) > most:
                yield waiting[0]
                waiting.popleft()

        try:
            try:
                for document in documents:
                    if not isinstance(document, Document):
                        kind = type(document).__name__
                        raise InputError(f"a reviewer takes a resolver's Document, not {kind}")
                    questions = Questions(document, self.ask_below)
                    asked = [(passage, self._ask(passage)) for passage in passages(questions)]
                    waiting.append((questions, asked))
                    yield from until(2 * self._endpoint.jobs - 2)
            except InputError:  # The good documents before a bad one still get their results.
                yield from until(0)
                raise
            yield from until(0)
        finally:
            for _, asked in waiting:
                for _, future in asked:
                    future.cancel()

    def _ask(self, passage: Passage) -> Future[Answers]:
        earlier = self.cached(passage)
        if earlier.settle(passage):
            known: Future[Answers] = Future()
            known.set_result(earlier)
            return known

        def keep(reply: Reply) -> Answers:
            answers = earlier.updated(passage, reply)
            if answers.choices or answers.settle(passage):
                try:
                    write_whole(self._file(passage), answers.model_dump_json().encode())
                except OSError as error:
                    warn(f"answers are not cached ({error.strerror}); set BRIDGING_CACHE")
            return answers

        return self._endpoint.submit(self._request(passage), keep)

    def _request(self, passage: Passage) -> dict[str, Any]:
        return request(passage.text, self.model, self.guidelines, self.parameters)

    def _file(self, passage: Passage) -> Path:
        name = digest([self.url.rstrip("/"), passage.id, self._request(passage)])
        return cache_folder("review") / name


class Review:
    """Has a model keep its doubtful links and alternatives, until a reviewer has seen them.

    A link that gets no answer is kept or left out as it would be without a review.
    """

    def __init__(
        self, reviewer: Reviewer, annotator: "Annotator", threshold: float | None, alternatives: int
    ) -> None:
        if not isinstance(reviewer, Reviewer):
            raise TypeError(f"expected a Reviewer, not {type(reviewer).__name__}")
        self._reviewer, self._alternatives = reviewer, alternatives
        self._threshold = THRESHOLD if threshold is None else threshold
        self._unreviewed = 0.0
        if annotator.takes_threshold:
            self._unreviewed = annotator.settings.decoding.threshold
            annotator.set_threshold(0)
        with suppress(BridgingError):  # Without any, a link can still be confirmed or doubted.
            annotator.keep_alternatives(max(alternatives, ALTERNATIVES))

    def pipe(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in self._reviewer.pipe(
            documents, threshold=self._threshold, unreviewed_threshold=self._unreviewed
        ):
            yield self._trimmed(document)

    def within(self, document: Document, seconds: float) -> tuple[Document, Counter[Outcome]]:
        """With the answers that come in time, and what became of its questions. It never fails."""
        questions = Questions(document, self._reviewer.ask_below)
        answered = self._reviewer.answers_within(questions, seconds)
        if cause := next((a.cause for p, a in answered if p.questions.keys() - a.choices), None):
            warn(f"a review is incomplete: {cause}")
        revision = Revision(questions, answered, self._reviewer.model)
        reviewed = revision.document(self._threshold, self._unreviewed)
        return self._trimmed(reviewed), revision.outcomes

    def _trimmed(self, document: Document) -> Document:
        for link in document.bridging or ():
            kept = (link.alternatives or [])[: self._alternatives]
            link.alternatives = kept if self._alternatives else None
        return document


def unanswered(outcomes: Counter[Outcome]) -> int:
    return sum(outcomes[failure] for failure in Failure if failure is not Failure.REFUSED)


def warn_of_gaps(passage: Passage, answers: Answers, place: str | None) -> bool:
    """Say why any question has no answer, and return whether there is one."""
    if passage.questions.keys() <= answers.choices.keys():
        return False
    first = f"(first in {passage.source.document.id!r})"
    warn(f"what has no answer is left unreviewed: {answers.cause} {first}", place)
    return True


def read_guidelines(file: str | PathLike[str] | None) -> str:
    if file is None:
        return ""
    try:
        with user_path(file).open(encoding="utf-8-sig") as stream:
            text = stream.read(_LONGEST_GUIDELINES + 1)
    except OSError as error:
        raise InputError(
            f"cannot read this file of guidelines: {error.strerror}", str(file)
        ) from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError("the guidelines are not UTF-8 text; save them as that", str(file))
    if not 0 < len(text.strip()) <= len(text) <= _LONGEST_GUIDELINES:
        cause = f"guidelines have from 1 to {_LONGEST_GUIDELINES:,} characters"
        raise InputError(
            f"{cause}, but this file is {'longer' if text.strip() else 'empty'}", str(file)
        )
    return text.strip()


def checked_parameters(fields: object) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        json.dumps(fields, allow_nan=False)
        if isinstance(fields, dict) and not fields.keys() & {"model", "messages", "stream"}:
            return dict(fields)
    raise BridgingError("give the parameters as a JSON object without model, messages or stream")


def _checked_score(value: float) -> float:
    if not 0 <= value <= 1:
        raise BridgingError(f"scores run from 0 to 1, so {value} is not one")
    return value
