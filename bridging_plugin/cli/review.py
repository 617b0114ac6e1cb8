"""`bridging review`: let a language model check the links and pronouns of stored predictions."""

import argparse
import json
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, TextIO

from bridging_plugin.cli.files import (
    Inputs,
    add_input_arguments,
    add_output_arguments,
    output_format,
    with_progress,
)
from bridging_plugin.cli.models import not_asked, report_review
from bridging_plugin.cli.overwriting import open_report
from bridging_plugin.core.arguments import add_number, score
from bridging_plugin.core.document import Document
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError, warn
from bridging_plugin.formats import write_documents
from bridging_plugin.review.batch import Results, holds_results, write_requests
from bridging_plugin.review.endpoint import KEY_VARIABLE
from bridging_plugin.review.instructions import request
from bridging_plugin.review.passage import passages
from bridging_plugin.review.questions import ALTERNATIVES, ASK_BELOW, Questions, Unasked
from bridging_plugin.review.reviewer import (
    JOBS,
    RETRIES,
    TIMEOUT,
    Reviewer,
    checked_parameters,
    read_guidelines,
    warn_of_gaps,
)
from bridging_plugin.review.revision import Outcome, Revision
from bridging_plugin.review.scores import THRESHOLD

_CHARACTERS_PER_TOKEN = 3.5
_SAME_INPUT = "give the same input and --ask-below as when the questions were written"


def add_review_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=True)
    add_output_arguments(parser, default_format=True)
    for flag, usual, purpose in (
        ("--ask-below", ASK_BELOW, "ask only about links with a lower score"),
        ("--threshold", THRESHOLD, "leave out links that end up with a lower score"),
    ):
        purpose += " (default: %(default)s)"
        parser.add_argument(flag, type=score, default=usual, metavar="SCORE", help=purpose)
    reviewer = parser.add_argument_group("the reviewer", "There is no default model or address.")
    reviewer.add_argument("--model", metavar="NAME", help="the language model")
    route = reviewer.add_mutually_exclusive_group()
    route.add_argument(
        "--url", help=f"send passages to this OpenAI-compatible address, with any {KEY_VARIABLE}"
    )
    route.add_argument(
        "--write-questions", metavar="FILE", help="write them as input for the Batch API, and stop"
    )
    route.add_argument(
        "--read-answers",
        action="append",
        metavar="FILE",
        help="take the answers from a batch's results; can be repeated",
    )
    reviewer.add_argument(
        "--guidelines", metavar="FILE", help="your own guidelines, to add to the instructions"
    )
    reviewer.add_argument(
        "--parameters",
        type=_parameters,
        default={},
        metavar="JSON",
        help="""more fields for each request, such as '{"temperature": 0}'""",
    )
    reviewer.add_argument(
        "--dry-run", action="store_true", help="only count the requests and their tokens"
    )
    server = parser.add_argument_group("with --url")
    add_number(server, "--jobs", 1, JOBS, "requests at once")
    add_number(server, "--per-minute", 1, None, "the most requests in a minute (default: no limit)")
    add_number(server, "--timeout", 1, TIMEOUT, "seconds to wait for a whole reply")
    add_number(server, "--retries", 0, RETRIES, "further tries of a request that fails")


def run_review(arguments: argparse.Namespace) -> int:
    _check(arguments)
    names = ("guidelines", "parameters", "ask_below", "jobs", "per_minute", "timeout", "retries")
    options = {name: getattr(arguments, name) for name in names}
    url = arguments.url
    reviewer = None if url is None else Reviewer(url, arguments.model, **options)
    inputs, status = Inputs(arguments), 0
    documents = _with_advice(inputs)
    others = [*(arguments.read_answers or ()), *filter(None, [arguments.guidelines])]
    if arguments.dry_run:
        for _ in _requests(documents, arguments, reviewer):
            pass
    elif arguments.write_questions is not None:
        requests = _requests(documents, arguments)
        _write(requests, arguments.write_questions, arguments.inputs + others)
    else:
        format = output_format(arguments)
        inputs.destination.protect(others)
        outcomes = reviewer.outcomes if reviewer else Counter()
        # If this fails, nothing has been paid for.
        with inputs.open_output(format, _may_lose_links) as stream:
            if reviewer:
                reviewed = reviewer.pipe(documents, threshold=arguments.threshold)
            else:
                reviewed = _read(documents, arguments, outcomes)
            write_documents(with_progress(reviewed, stream), stream, format)
        status = report_review(outcomes)
    inputs.report()
    return status


def _check(arguments: argparse.Namespace) -> None:
    if arguments.read_answers and arguments.guidelines is not None:
        raise BridgingError("--guidelines go into the questions: give them with --write-questions")
    if arguments.dry_run and arguments.url is None or arguments.read_answers:
        return
    if arguments.url is None and arguments.write_questions is None:
        raise BridgingError(
            "name a server with --url, or use files with --write-questions and --read-answers"
        )
    if not arguments.model:
        raise BridgingError("name the language model with --model")
    if arguments.url is None and (arguments.output or arguments.output_format):
        raise BridgingError("--write-questions writes no documents: leave out -o and --to")


def _may_lose_links(document: Document) -> bool:
    return document.above(math.inf) is not document


def _with_advice(documents: Iterable[Document]) -> Iterator[Document]:
    links = with_alternatives = 0
    for document in documents:
        links += len(document.bridging or ())
        with_alternatives += sum(link.alternatives is not None for link in document.bridging or ())
        yield document
    if not links:
        warn("the input has no links to review; `bridging predict` finds them")
    elif not with_alternatives:
        warn(
            "links without alternatives can only be confirmed or doubted; "
            f"predict with --threshold 0 --alternatives {ALTERNATIVES}"
        )


def _requests(
    documents: Iterable[Document], arguments: argparse.Namespace, reviewer: Reviewer | None = None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each request that there is to pay for, with its id. Their cost is reported at the end."""
    guidelines = read_guidelines(arguments.guidelines)
    seen, unasked = set[str](), Counter[Outcome]()
    asked = cached = size = 0
    for document in documents:
        questions = Questions(document, arguments.ask_below)
        unasked.update(item for item in questions.of_links if isinstance(item, Unasked))
        for passage in passages(questions):
            if passage.id in seen:
                continue
            seen.add(passage.id)
            asked += len(passage.questions)
            if reviewer and reviewer.cached(passage).settle(passage):
                cached += 1
                continue
            body = request(passage.text, arguments.model, guidelines, arguments.parameters)
            size += sum(len(message["content"]) for message in body["messages"])
            yield passage.id, body
    sys.stderr.write(
        f"Questions: {asked:,}.{not_asked(unasked)}\n"
        f"Requests: {len(seen) - cached:,}, in about {size / _CHARACTERS_PER_TOKEN:,.0f} tokens."
        f"{f' Already answered: {cached:,}.' if cached else ''}\n"
    )


def _write(requests: Iterable[tuple[str, dict[str, Any]]], name: str, inputs: list[str]) -> None:
    def name_of(part: int) -> str:
        if part == 1:
            return name
        if name == "-":
            raise BridgingError(
                "these requests need several batches: give --write-questions a file"
            )
        path = user_path(name)
        return str(path.with_stem(f"{path.stem}-{part}"))

    def open_part(part: int) -> AbstractContextManager[TextIO]:
        if holds_results(user_path(own := name_of(part))):
            raise BridgingError(f"{own} holds a batch's results: write to another file")
        return open_report(own, inputs)

    if (parts := write_requests(requests, open_part)) > 1:
        warn(f"a batch has its limits, so the requests are in {name} to {name_of(parts)}")


def _read(
    documents: Iterable[Document], arguments: argparse.Namespace, outcomes: Counter[Outcome]
) -> Iterator[Document]:
    results = Results(map(user_path, arguments.read_answers))
    files = ", ".join(arguments.read_answers)
    reviewer = arguments.model or ", ".join(sorted(results.models)) or "a language model"
    has_warned = False
    for document in documents:
        questions = Questions(document, arguments.ask_below)
        answered = [(passage, results.answers(passage)) for passage in passages(questions)]
        has_warned = has_warned or any(warn_of_gaps(*each, files) for each in answered)
        revision = Revision(questions, answered, reviewer)
        yield revision.document(arguments.threshold)
        outcomes.update(revision.outcomes)
    if has_warned and not results.used:
        raise BridgingError(f"{files}: there is no answer to any of these questions; {_SAME_INPUT}")
    if unused := len(results.replies) - len(results.used):
        warn(f"results for other passages, passed over: {unused:,}; to use them, {_SAME_INPUT}")
    if results.conflicts:
        warn(f"answers that contradict an earlier one, and replace it: {results.conflicts:,}")


def _parameters(value: str) -> dict[str, Any]:
    try:
        return checked_parameters(json.loads(value))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"this is not JSON: {error}") from None
    except BridgingError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
