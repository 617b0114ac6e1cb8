"""What `score`, `compare` and `errors` share: options, reading, output and aligned tables."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from bridging_plugin.cli.files import add_ontonotes, add_output_path
from bridging_plugin.cli.overwriting import open_report
from bridging_plugin.core.arguments import add_number, add_threshold
from bridging_plugin.core.document import Document
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError, warn
from bridging_plugin.formats import READABLE
from bridging_plugin.formats.listing import printable
from bridging_plugin.formats.reading import DocumentReader
from bridging_plugin.scoring import ScoreSettings, pair_documents
from bridging_plugin.scoring.folds import SPLITS, predictions_by_seed
from bridging_plugin.scoring.matching import MATCHES
from bridging_plugin.scoring.tables import progress


def add_scoring_arguments(parser: argparse.ArgumentParser, *systems: str) -> None:
    """Add GOLD, a positional argument per system, their formats, the settings and the output."""
    source = "a file, a folder, or - for standard input"
    parser.add_argument("gold", metavar="GOLD", help=source)
    for name in systems:
        help = "the same documents as predicted, or a folder from `allennlp cross-validate`"
        parser.add_argument(name, metavar=name.upper(), help=help)
    parser.add_argument(
        "--split",
        choices=SPLITS,
        default="test",
        help="which predictions to take from a folder of folds (default: test)",
    )
    parser.add_argument(
        "--only-predicted",
        action="store_true",
        help="leave out the gold documents that have no prediction, as a folder of folds does",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_output_path(parser)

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
    add_ontonotes(group)
    group.add_argument(
        "--ignore-words",
        action="store_true",
        help="pair tokens by position, whatever their spelling (for masked or escaped words)",
    )

    group = parser.add_argument_group("settings", "Each is shown in the signature.")
    group.add_argument(
        "--match",
        choices=MATCHES,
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
    add_threshold(group, "predicted links")


def add_sampling_arguments(parser: argparse.ArgumentParser, rounds: int, purpose: str) -> None:
    add_number(parser, "--rounds", 1, rounds, f"rounds of {purpose}")
    add_number(parser, "--seed", 0, 0, "their random seed")


class Paired:
    """Each gold document with its predictions, from each of the `systems`' sources.

    A folder from `cross-validate` gives one prediction for each seed, which needs `many_seeds`.
    """

    def __init__(
        self, arguments: argparse.Namespace, *systems: str, many_seeds: bool = False
    ) -> None:
        if [arguments.gold, *systems].count("-") > 1:
            raise BridgingError("only one input can be - (standard input)")
        self.settings = ScoreSettings(
            singletons=arguments.singletons,
            match=arguments.match,
            gold_coreference_filter=arguments.gold_coreference_filter,
            event_antecedents=arguments.event_antecedents,
            threshold=arguments.threshold,
        )
        """Their signature is final only once every document has been read."""

        def reader(sources: Sequence[str | Path], format: str | None) -> DocumentReader:
            format = format or arguments.input_format
            return DocumentReader(sources, format, ontonotes=arguments.ontonotes)

        self._gold = arguments.gold
        sources, readings = [self._gold], [reader([self._gold], arguments.gold_format)]
        names: list[str] = []
        self.seeds: list[list[int]] = []
        """For each system, the seeds of its predictions. A plain file or folder has only 1."""
        self.has_folds = False
        for system in systems:
            by_seed = predictions_by_seed(user_path(system), arguments.split) if system else {}
            if len(by_seed) > 1 and not many_seeds:
                one = Path(system, f"seed-{min(by_seed)}")
                raise BridgingError(f"{system} has {len(by_seed)} seeds; name one, as in {one}")
            self.has_folds |= bool(by_seed)
            self.seeds.append(list(by_seed) or [1])
            for seed, files in by_seed.items():
                sources += files
                readings.append(reader(files, "jsonl"))
                names.append(f"{system} (seed {seed})")
            if not by_seed:
                sources.append(system)
                readings.append(reader([system], arguments.predicted_format))
                names.append(system)
        self._output = open_report(arguments.output, [*sources, arguments.ontonotes], readings)
        self._left_out: list[str] = []
        is_part = self.has_folds or arguments.only_predicted
        self._groups = pair_documents(
            *readings,
            ignore_words=arguments.ignore_words,
            on_aligned=self._note_alignment,
            on_unpredicted=(lambda gold: self._left_out.append(gold.id)) if is_part else None,
            names=names if self.has_folds or len(systems) > 2 else (),
        )

    def __iter__(self) -> Iterator[tuple[Document, ...]]:
        unscored = kept = 0
        for group in progress(self._groups, "Scoring documents"):
            unscored += sum(link.score is None for x in group[1:] for link in x.bridging or ())
            kept += 1
            yield group
        if not kept:
            raise BridgingError(f"no document of {self._gold} has a prediction")
        if left_out := self._left_out:
            share = f"{len(left_out):,} of its {len(left_out) + kept:,} documents"
            cause = f"{share} have no prediction and are left out, such as {left_out[0]!r}"
            warn(cause, self._gold)
        if unscored and self.settings.threshold is not None:
            warn(f"--threshold keeps the predicted links that have no score: {unscored:,}")

    @contextmanager
    def output(self) -> Iterator[TextIO]:
        """Where -o says, which is also standard output for the time being."""
        with self._output as stream, redirect_stdout(stream):
            yield stream

    def _note_alignment(self) -> None:
        self.settings = replace(self.settings, by_characters=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A blank line and the table. Names are on the left, and values right-aligned."""
    lines = [[_cell(value) for value in row] for row in (header, *rows)]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    yield ""
    for name, *values in lines:
        yield "  ".join([name.ljust(first), *map(str.rjust, values, others)]).rstrip()


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _cell(value: object) -> str:
    """Floats are shares, and are shown as percentages; integers are counts."""
    if isinstance(value, float):
        return percent(value)
    return f"{value:,}" if isinstance(value, int) else printable(str(value))
