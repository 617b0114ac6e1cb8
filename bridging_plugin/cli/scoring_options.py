"""The options and the reading that `score`, `compare` and `errors` share."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from bridging_plugin.command_line import at_least
from bridging_plugin.document import Document
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import READABLE, read_documents
from bridging_plugin.scoring import ScoreSettings, pair_documents


def add_scoring_arguments(parser: argparse.ArgumentParser, *systems: str) -> None:
    """Add GOLD, a positional argument per system, their formats, the settings and --json."""
    source = "a file, a folder, or - for standard input"
    parser.add_argument("gold", metavar="GOLD", help=source)
    for name in systems:
        parser.add_argument(name, metavar=name.upper(), help="the same documents, as predicted")
    parser.add_argument("--json", action="store_true", help="print one JSON object")

    group = parser.add_argument_group(
        "formats", f"One of {', '.join(READABLE)}; by default, by extension or header."
    )
    for flag, name, whose in (
        ("--from", "input_format", "every input"),
        ("--gold-from", "gold_format", "GOLD alone"),
        ("--predicted-from", "predicted_format", "the predictions alone"),
    ):
        group.add_argument(
            flag, dest=name, metavar="FORMAT", choices=READABLE, help=f"the format of {whose}"
        )
    group.add_argument(
        "--ontonotes", metavar="DIR", type=Path, help="the OntoNotes folder with ISNotes' words"
    )
    group.add_argument(
        "--ignore-words",
        action="store_true",
        help="pair tokens by position, whatever their spelling (for masked or escaped words)",
    )

    group = parser.add_argument_group("settings", "Each is shown in the signature.")
    group.add_argument(
        "--match",
        choices=("exact", "head"),
        default="exact",
        help="what a predicted mention must share with a gold one (default: exact)",
    )
    group.add_argument(
        "--singletons",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="count entities of one mention in mention and coreference scores (default: yes)",
    )
    group.add_argument(
        "--event-antecedents",
        action="store_true",
        help="credit a predicted mention that is a gold antecedent but no gold mention",
    )
    group.add_argument(
        "--gold-coreference-filter",
        action="store_true",
        help="an oracle: drop false anaphors that are coreferent in GOLD",
    )


def add_sampling_arguments(parser: argparse.ArgumentParser, rounds: int, purpose: str) -> None:
    parser.add_argument(
        "--rounds",
        type=at_least(1),
        default=rounds,
        metavar="N",
        help=f"rounds of {purpose} (default: {rounds})",
    )
    parser.add_argument(
        "--seed", type=at_least(0), default=0, metavar="N", help="their random seed (default: 0)"
    )


def score_settings(arguments: argparse.Namespace) -> ScoreSettings:
    return ScoreSettings(
        singletons=arguments.singletons,
        match=arguments.match,
        gold_coreference_filter=arguments.gold_coreference_filter,
        event_antecedents=arguments.event_antecedents,
    )


def read_paired(arguments: argparse.Namespace, *systems: str) -> Iterator[tuple[Document, ...]]:
    """Each gold document with its predictions, from each of the `systems`' sources."""
    if [arguments.gold, *systems].count("-") > 1:
        raise BridgingError("only one input can be - (standard input)")

    def read(source: str, format: str | None) -> Iterator[Document]:
        format = format or arguments.input_format
        return read_documents(source, format, ontonotes=arguments.ontonotes)

    return pair_documents(
        read(arguments.gold, arguments.gold_format),
        *(read(source, arguments.predicted_format) for source in systems),
        ignore_words=arguments.ignore_words,
    )
