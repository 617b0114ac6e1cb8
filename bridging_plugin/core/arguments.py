"""The options and reports that the commands and the integrations share."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Report = dict[str, Any]


def at_least(minimum: int) -> Callable[[str], int]:
    def integer(value: str) -> int:
        if int(value) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}, not {value}")
        return int(value)

    return integer


def score(value: str) -> float:
    if not 0 <= float(value) <= 1:
        raise argparse.ArgumentTypeError(f"scores run from 0 to 1, so {value} is not one")
    return float(value)


def add_number(
    parser: argparse._ActionsContainer, flag: str, least: int, default: int | None, help: str
) -> None:
    """An option `N`, whose help ends with its default if it has one."""
    help += "" if default is None else f" (default: {default})"
    parser.add_argument(flag, type=at_least(least), default=default, metavar="N", help=help)


def add_threshold(parser: argparse._ActionsContainer, links: str = "links") -> None:
    help = f"leave out {links} with a lower score"
    parser.add_argument("--threshold", type=score, metavar="SCORE", help=help)


class LoadOption(NamedTuple):
    type: type
    help: str
    flag: dict[str, Any]
    """The rest of what `add_argument` needs."""
    shapes_results: bool = True
    """Whether shards that were made with different values must be kept apart."""


# The arguments of `Resolver.load`, all but the reviewer. From these follow the flags of `predict`
# and `serve`, spaCy's config, what Ray's workers load, and what a resolver's pickle holds.
LOAD_OPTIONS = {
    "model": LoadOption(str, "fast (the default), best, or a model.tar.gz", {}),
    "encoder": LoadOption(
        str,
        "a copy of the model's encoder (default: from the hub)",
        {"metavar": "DIR"},
        shapes_results=False,  # A copy is checked against the model's own.
    ),
    "device": LoadOption(
        str, "cpu, cuda or cuda:N (default: CUDA if there is one)", {}, shapes_results=False
    ),
    "threshold": LoadOption(
        float,
        "leave out links with a lower score, from 0 to 1 (default: the model's own)",
        {"metavar": "SCORE"},
    ),
    "precision": LoadOption(
        str,
        "of the encoder's arithmetic; bfloat16 is faster on hardware that has it",
        {"choices": ("float32", "bfloat16")},
    ),
    "alternatives": LoadOption(
        int,
        "keep up to N of each link's next likeliest entities, with their scores",
        {"metavar": "N", "type": at_least(0), "default": 0},
    ),
    "language": LoadOption(
        str,
        "the texts' language, such as de, or any to pass over no text (default: the model's own)",
        {"metavar": "CODE"},
    ),
}


def write_report(report: Report, as_json: bool, text: Callable[[Report], Iterable[str]]) -> None:
    lines = [json.dumps(report, ensure_ascii=False)] if as_json else text(report)
    sys.stdout.writelines(f"{line}\n" for line in lines)
