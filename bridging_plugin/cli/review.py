"""`bridging review`: let a language model choose among each link's candidates."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from tqdm import tqdm

from bridging_plugin.cli.files import (
    Inputs,
    add_input_arguments,
    add_output_arguments,
    output_format,
)
from bridging_plugin.cli.overwriting import refuse_to_replace
from bridging_plugin.cli.values import score
from bridging_plugin.command_line import at_least
from bridging_plugin.errors import BridgingError, warn
from bridging_plugin.formats import write_documents
from bridging_plugin.locations import open_output, user_path
from bridging_plugin.review.answers import Answer, Failure
from bridging_plugin.review.batch import read_results, write_requests
from bridging_plugin.review.cache import AnswerCache
from bridging_plugin.review.endpoint import KEY_VARIABLE, Endpoint, Request, require_client
from bridging_plugin.review.questions import ASK_BELOW
from bridging_plugin.review.revision import Review, Verdict

_CHARACTERS_PER_TOKEN = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=True)
    add_output_arguments(parser, default_format=True)
    parser.add_argument(
        "--ask-below",
        type=score,
        default=ASK_BELOW,
        metavar="SCORE",
        help="ask only about links with a lower score (default: %(default)s)",
    )
    parser.add_argument(
        "--threshold",
        type=score,
        default=0,
        metavar="SCORE",
        help="leave out links that end up with a lower score, and ask about none that must",
    )
    reviewer = parser.add_argument_group("the reviewer", "There is no default model or address.")
    reviewer.add_argument("--model", metavar="NAME", help="the language model")
    route = reviewer.add_mutually_exclusive_group()
    route.add_argument(
        "--url",
        type=_url,
        help=f"send the questions to this OpenAI-compatible address, with any {KEY_VARIABLE}",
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
        "--parameters",
        type=_parameters,
        default={},
        metavar="JSON",
        help="""more fields for each request, such as '{"temperature": 0}'""",
    )
    reviewer.add_argument(
        "--dry-run", action="store_true", help="only count the questions and their tokens"
    )
    server = parser.add_argument_group("with --url")
    for flag, least, default, purpose in (
        ("--jobs", 1, 4, "questions at once (default: %(default)s)"),
        ("--per-minute", 1, None, "the most questions in a minute (default: no limit)"),
        ("--timeout", 1, 120, "seconds to wait for an answer (default: %(default)s)"),
        ("--retries", 0, 4, "further tries of a question that fails (default: %(default)s)"),
    ):
        server.add_argument(flag, type=at_least(least), default=default, metavar="N", help=purpose)


def run(arguments: argparse.Namespace) -> int:
    _check(arguments)
    inputs = Inputs(arguments)
    if arguments.dry_run:
        _announce(_review(inputs, arguments), arguments)
    elif arguments.write_questions is not None:
        refuse_to_replace(arguments.write_questions, arguments.inputs)
        with open_output(arguments.write_questions) as stream:
            requests, _ = _announce(_review(inputs, arguments), arguments)
            write_requests(requests, stream)
    else:
        format = output_format(arguments)
        refuse_to_replace(arguments.output, arguments.read_answers or ())
        with inputs.open_output(format) as stream:  # If that fails, nothing has been paid for.
            review = _review(inputs, arguments)
            answers, reviewer = (_ask if arguments.url else _read)(review, arguments)
            write_documents(review.revised(answers, reviewer), stream, format)
        _report(review.outcomes(answers))
    inputs.report()
    return 0


def _check(arguments: argparse.Namespace) -> None:
    if arguments.dry_run and not arguments.url or arguments.read_answers:
        return
    if not arguments.url and arguments.write_questions is None:
        raise BridgingError(
            "name a server with --url, or use files with --write-questions and --read-answers"
        )
    if not arguments.model:
        raise BridgingError("name the language model with --model")
    if not arguments.url and (arguments.output or arguments.output_format):
        raise BridgingError("--write-questions writes no documents: leave out -o and --to")
    if arguments.url and not arguments.dry_run:
        require_client()


def _review(inputs: Inputs, arguments: argparse.Namespace) -> Review:
    review = Review(inputs, arguments.ask_below, arguments.threshold)
    if not review.links:
        warn("the input has no links to review; `bridging predict` finds them")
    if bare := sum(question.link.alternatives is None for question in review.questions.values()):
        warn(
            f"links without alternatives, which can only be kept or removed: {bare:,}; "
            "predict with --alternatives 5"
        )
    unasked = f" Not asked: {_listed(review.unasked)}." if review.unasked else ""
    _say(f"Links: {review.links:,}. Questions: {len(review.questions):,}.{unasked}")
    return review


def _announce(
    review: Review, arguments: argparse.Namespace
) -> tuple[dict[str, Request], dict[str, Answer]]:
    """Say what there is to pay for. Returns those requests, and the cached answers to the rest."""
    requests: dict[str, Request] = {}
    answers: dict[str, Answer] = {}
    cache = AnswerCache(arguments.url) if arguments.url else None
    for name, question in review.questions.items():
        request = question.request(arguments.model, arguments.parameters)
        if cache and (answer := cache.get(request)):
            answers[name] = answer
        else:
            requests[name] = request
    size = sum(len(message["content"]) for r in requests.values() for message in r["messages"])
    cached = f" Already answered: {len(answers):,}." if answers else ""
    _say(f"To ask: {len(requests):,}, in about {size // _CHARACTERS_PER_TOKEN:,} tokens.{cached}")
    return requests, answers


def _ask(review: Review, arguments: argparse.Namespace) -> tuple[dict[str, Answer], str]:
    requests, answers = _announce(review, arguments)
    cache = AnswerCache(arguments.url)
    endpoint = Endpoint(
        arguments.url, arguments.jobs, arguments.per_minute, arguments.timeout, arguments.retries
    )
    with tqdm(total=len(requests), unit=" questions", disable=not sys.stderr.isatty()) as bar:

        def keep(name: str, answer: Answer) -> None:
            answers[name] = answer
            if answer not in (Failure.TIMED_OUT, Failure.FAILED):
                cache.put(requests[name], answer)
            bar.update()

        endpoint.ask(requests, keep)
    return answers, arguments.model


def _read(review: Review, arguments: argparse.Namespace) -> tuple[dict[str, Answer], str]:
    answers, models = read_results(map(user_path, arguments.read_answers))
    advice = "give the same input, --ask-below and --threshold as when the questions were written"
    if review.questions and not answers.keys() & review.questions.keys():
        files = ", ".join(arguments.read_answers)
        raise BridgingError(f"{files}: there is no answer to any of these questions; {advice}")
    if unused := len(answers.keys() - review.questions.keys()):
        warn(f"answers to other questions, passed over: {unused:,}; to use them, {advice}")
    return answers, arguments.model or ", ".join(sorted(models)) or "a language model"


def _report(outcomes: Counter[Verdict | Failure]) -> None:
    _say(f"Answers: {_listed({verdict: outcomes[verdict] for verdict in Verdict})}.")
    if failures := {failure: outcomes[failure] for failure in Failure if outcomes[failure]}:
        warn(f"links left as they were, for want of an answer: {_listed(failures)}")


def _listed(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _say(message: str) -> None:
    sys.stderr.write(f"{message}\n")


def _url(value: str) -> str:
    try:
        parts = urlsplit(value)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or not value.isprintable():
        raise argparse.ArgumentTypeError(f"{value!r} is not an address like http://HOST:PORT/v1")
    return value


def _parameters(value: str) -> dict[str, Any]:
    try:
        fields = json.loads(value)
        json.dumps(fields, allow_nan=False)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"this is not JSON: {error}") from None
    if not isinstance(fields, dict) or fields.keys() & {"model", "messages", "stream"}:
        raise argparse.ArgumentTypeError("give a JSON object without model, messages or stream")
    return fields
