"""The options of the model and its reviewer, for `predict` and `serve`; the report on a review."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from bridging_plugin.core.arguments import LOAD_OPTIONS, add_number
from bridging_plugin.errors import BridgingError, warn
from bridging_plugin.review.answers import Failure
from bridging_plugin.review.endpoint import KEY_VARIABLE
from bridging_plugin.review.questions import Unasked
from bridging_plugin.review.reviewer import Reviewer, unanswered
from bridging_plugin.review.revision import Outcome, Verdict

if TYPE_CHECKING:
    from bridging_plugin.resolver import Resolver


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    for name, option in LOAD_OPTIONS.items():
        settings: dict[str, Any] = {"type": option.type, "help": option.help, **option.flag}
        group.add_argument(f"--{name.replace('_', '-')}", **settings)
    add_number(group, "--threads", 1, None, "CPU threads (default: one for each core)")
    group = parser.add_argument_group("review", "There is no default model or address.")
    group.add_argument(
        "--review-url",
        metavar="URL",
        help=f"send passages to this OpenAI-compatible address, with any {KEY_VARIABLE}, "
        "to have unsure links and pronouns checked",
    )
    group.add_argument("--review-model", metavar="NAME", help="the language model that checks them")
    group.add_argument(
        "--review-guidelines",
        "--guidelines",
        metavar="FILE",
        help="your own guidelines, to add to its instructions",
    )


def load_options(arguments: argparse.Namespace) -> dict[str, Any]:
    given = vars(arguments)
    return {name: given[name] for name in LOAD_OPTIONS if given[name] is not None}


def load(arguments: argparse.Namespace, reviewer: Reviewer | None) -> "Resolver":
    """Importing PyTorch takes seconds, so call this after any check that needs no model."""
    import torch

    from bridging_plugin.resolver import Resolver

    if arguments.threads is not None:
        torch.set_num_threads(arguments.threads)
    return Resolver.load(**load_options(arguments), reviewer=reviewer)


def make_reviewer(arguments: argparse.Namespace) -> Reviewer | None:
    url, model = arguments.review_url, arguments.review_model
    guidelines = arguments.review_guidelines
    if (url, model, guidelines) == (None, None, None):
        return None
    if url is None or model is None:
        raise BridgingError("a review needs both --review-url and --review-model")
    return Reviewer(url, model, guidelines=guidelines)


def report_review(outcomes: Counter[Outcome]) -> int:
    """Say what a review did. Returns the exit status, which is 1 if another run could do more."""
    answers = [verdict for verdict in Verdict if verdict is not Verdict.LEFT_OUT]
    sys.stderr.write(
        f"Answers: {listed(outcomes, answers) or 'none'}. "
        f"Links left out: {outcomes[Verdict.LEFT_OUT]:,}.{not_asked(outcomes)}\n"
    )
    if failures := listed(outcomes, Failure):
        warn(f"questions without an answer: {failures}")
    return int(unanswered(outcomes) > 0)


def not_asked(outcomes: Counter[Outcome]) -> str:
    return f" Not asked: {reasons}." if (reasons := listed(outcomes, Unasked)) else ""


def listed(outcomes: Counter[Outcome], kinds: Iterable[Outcome]) -> str:
    return ", ".join(f"{outcomes[kind]:,} {kind}" for kind in kinds if outcomes[kind])
