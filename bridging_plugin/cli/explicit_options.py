"""The options of `--to explicit`, which `predict` and `convert` share."""

import argparse
from typing import Any

from bridging_plugin.answers.insertions import LINK_THRESHOLD, PRONOUN_THRESHOLD
from bridging_plugin.cli.values import score
from bridging_plugin.errors import BridgingError

_FLAGS = ("insert", "replace", "pronoun_threshold", "link_threshold", "json")


def add_explicit_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("explicit text", "These go with --to explicit.")
    group.add_argument(
        "--insert", choices=("pronouns", "bridging", "both"), help="what to explain (default: both)"
    )
    group.add_argument(
        "--replace",
        action="store_true",
        default=None,
        help="put names in the place of pronouns, and use no brackets",
    )
    for kind, default in (("pronoun", PRONOUN_THRESHOLD), ("link", LINK_THRESHOLD)):
        group.add_argument(
            f"--{kind}-threshold",
            type=score,
            metavar="SCORE",
            help=f"leave a {kind} unexplained below this score (default: {default})",
        )
    group.add_argument(
        "--json",
        action="store_true",
        default=None,
        help="a JSON line per document, with its id, explicit text and insertions",
    )


def writer_options(arguments: argparse.Namespace, format: str) -> dict[str, Any]:
    """What `write_documents` needs besides the format."""
    if format != "explicit":
        for flag in (flag for flag in _FLAGS if getattr(arguments, flag) is not None):
            raise BridgingError(f"--{flag.replace('_', '-')} goes with --to explicit")
        return {}
    return {
        "pronouns": arguments.insert != "bridging",
        "bridging": arguments.insert != "pronouns",
        "replace": bool(arguments.replace),
        "pronoun_threshold": arguments.pronoun_threshold,
        "link_threshold": arguments.link_threshold,
        "as_json": bool(arguments.json),
    }
