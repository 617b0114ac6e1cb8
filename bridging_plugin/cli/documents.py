"""The commands that read annotated documents and need no model: `convert`, `stats`, `pairs`."""

import argparse
import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from bridging_plugin.answers.names import one_line
from bridging_plugin.answers.pairs import Pair, Pairs
from bridging_plugin.cli.files import (
    Inputs,
    add_explicit_arguments,
    add_input_arguments,
    add_output_arguments,
    add_output_path,
    output_format,
    writer_options,
)
from bridging_plugin.core.arguments import add_number, add_threshold, write_report
from bridging_plugin.core.document import BridgingLink, Document
from bridging_plugin.errors import BridgingError, warn
from bridging_plugin.formats import write_documents
from bridging_plugin.formats.csv import Column, inert
from bridging_plugin.formats.listing import printable, shortened
from bridging_plugin.formats.registry import format_of_name
from bridging_plugin.formats.schema import spare_key
from bridging_plugin.formats.source import errors_at
from bridging_plugin.systems.rules.lexicon import singular

TOTALS = (
    "documents",
    "sentences",
    "tokens",
    "mentions",
    "entities",
    "anaphors",
    "links",
    "split_antecedents",
)

COLUMNS = ("antecedent", "anaphor", "links", "documents", "types")


class Row(NamedTuple):
    group: list[str]
    """The cell of each column of --by."""
    antecedent: str
    anaphor: str
    pair: Pair


def add_convert_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=True)
    add_threshold(parser)
    add_output_arguments(parser, default_format=False)
    add_explicit_arguments(parser)


def run_convert(arguments: argparse.Namespace) -> None:
    inputs = Inputs(arguments)
    threshold = arguments.threshold

    def kept(document: Document) -> Document:
        return document if threshold is None else document.above(threshold)

    def spoils(document: Document) -> bool:
        return kept(document) is not document

    format = output_format(arguments)
    options = writer_options(arguments, format)
    with inputs.open_output(format, None if threshold is None else spoils) as stream:
        write_documents(map(kept, inputs), stream, format, **options)
    inputs.report()


def add_stats_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=True)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run_stats(arguments: argparse.Namespace) -> None:
    inputs = Inputs(arguments)
    write_report(count(inputs), arguments.json, _listed)
    inputs.report()


def count(documents: Iterable[Document]) -> dict[str, Any]:
    """`TOTALS`, with the mentions of each `status` and the links of each of the `link_types`."""
    totals, statuses, link_types = Counter[str](), Counter[str](), Counter[str]()
    for document in documents:
        mentions, links = document.mentions or [], document.bridging or []
        totals.update(
            documents=1,
            sentences=len(document.sentences),
            tokens=len(document.tokens),
            mentions=len(mentions),
            entities=len(document.clusters) if document.has_entities else 0,
            anaphors=len({link.anaphor for link in links}),
            links=len(links),
            split_antecedents=len(document.split_antecedents or ()),
        )
        statuses.update(mention.status for mention in mentions if mention.status is not None)
        link_types.update(type for link in links for type in link.types)
    return {
        **{name: totals[name] for name in TOTALS},
        "status": dict(statuses.most_common()),
        "link_types": dict(link_types.most_common()),
    }


def _listed(counts: dict[str, Any]) -> Iterator[str]:
    width = 2 + max(map(len, [*TOTALS, *counts["status"], *counts["link_types"]]))
    for name in TOTALS:
        yield f"{name.replace('_', ' '):<{width}}{counts[name]:>11,}"
    for title, key in (("mentions by status", "status"), ("links by type", "link_types")):
        if counts[key]:
            yield f"\n{title}"
            for name, number in counts[key].items():
                yield f"{'  ' + printable(name):<{width}}{number:>11,}"


def add_pairs_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=True)
    parser.add_argument(
        "--type",
        dest="types",
        action="append",
        metavar="TYPE",
        help="only links with a type that starts so, such as entity or set-member; can be repeated",
    )
    parser.add_argument(
        "--by",
        action="append",
        metavar="COLUMN",
        help="count apart for each value of this column or JSON key; can be repeated",
    )
    add_threshold(parser)
    add_number(parser, "--min-links", 1, 1, "leave out rarer pairs")
    add_number(parser, "--examples", 0, 1, "for each pair")
    parser.add_argument(
        "--to",
        dest="output_format",
        choices=("text", "csv"),
        help="(default: by the extension of PATH, else text)",
    )
    add_output_path(parser)


def run_pairs(arguments: argparse.Namespace) -> None:
    inputs = Inputs(arguments)
    output = inputs.open_report()
    path = Path(arguments.output or "")
    format = arguments.output_format or format_of_name(path, None)
    if format not in (None, "text", "csv"):
        raise BridgingError(
            f"pairs are written as text or csv, not {path.suffix}: choose with --to"
        )
    with output as stream:
        rows = [r for r in _count_pairs(inputs, arguments) if r.pair.links >= arguments.min_links]
        write = _write_csv if format == "csv" else _write_table
        write(rows, arguments.by or [], arguments.examples, stream)
    inputs.report()


def _count_pairs(inputs: Inputs, arguments: argparse.Namespace) -> Iterator[Row]:
    """Groups come in alphabetical order, and that without a value last. Case does not part them."""
    wanted = tuple(arguments.types or ())
    columns = [Column(name) for name in arguments.by or ()]

    def counts(link: BridgingLink) -> bool:
        is_sure = arguments.threshold is None or link.reaches(arguments.threshold)
        return is_sure and (not wanted or any(type.startswith(wanted) for type in link.types))

    groups: dict[tuple[str, ...], tuple[list[str], Pairs]] = {}
    types, annotated = set[str](), Counter[bool]()
    for document in inputs:
        with errors_at(document.place, inputs.skip):
            cells = [one_line(column.of(document) or "") for column in columns]
            new = cells, Pairs(singular, arguments.examples)
            _, pairs = groups.setdefault(tuple(map(str.casefold, cells)), new)
            pairs.add(document, list(filter(counts, document.bridging or ())))
            annotated[document.bridging is not None] += 1
            types.update(type for link in document.bridging or () for type in link.types)
    if annotated[False]:
        cause = f"bridging is not annotated in {annotated[False]} of {annotated.total()} documents"
        if not annotated[True]:
            raise BridgingError(f"{cause}: run `bridging predict` on them first")
        warn(f"{cause}, which count for nothing")
    for column in columns:
        column.finish()
    for name in wanted:
        if not any(type.startswith(name) for type in types):
            found = ", ".join(sorted(types)) or "none"
            warn(f"no link has the type {name!r}; the input has {found}")
    for key in sorted(groups, key=lambda key: [(not cell, cell) for cell in key]):
        cells, pairs = groups[key]
        yield from (Row(cells, *counted) for counted in pairs)


def _types(pair: Pair) -> str:
    return "; ".join(f"{type} {count}" for type, count in pair.types.most_common())


def _write_csv(rows: list[Row], by: list[str], examples: int, stream: TextIO) -> None:
    examples = min(examples, max((len(row.pair.examples) for row in rows), default=1))
    names = [f"example_{n + 1}{end}" for n in range(examples) for end in ("", "_document_id")]
    ours = [*COLUMNS, *names]
    writer = csv.writer(stream)
    writer.writerow(map(inert, [*(spare_key(name, ours) for name in by), *ours]))
    for group, antecedent, anaphor, pair in rows:
        shown = [cell for example in pair.examples for cell in (example.text, example.document)]
        cells = [*group, antecedent, anaphor, pair.links, pair.documents, _types(pair), *shown]
        writer.writerow(map(inert, cells + [""] * (len(names) - len(shown))))


def _write_table(rows: list[Row], by: list[str], examples: int, stream: TextIO) -> None:
    """Only the commonest type is shown. Further examples have lines of their own."""
    ours = ["Antecedent", "Anaphor", "Links", "Documents", "Main type", "Example" * bool(examples)]
    lines = [[*map(printable, by), *ours]]
    for group, antecedent, anaphor, pair in rows:
        first, *others = [printable(example.text) for example in pair.examples] or [""]
        type = printable(next((type for type, _ in pair.types.most_common(1)), ""))
        names = [
            *(printable(cell) or "(none)" for cell in group),
            *map(shortened, (antecedent, anaphor)),
        ]
        lines.append([*names, f"{pair.links:,}", f"{pair.documents:,}", type, first])
        lines += [[""] * (len(names) + 3) + [other] for other in others]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = "<" * len(by) + "<<>><<"  # The two counts are set to the right.
    for line in lines:
        stream.write("  ".join(map("{:{}{}}".format, line, sides, widths)).rstrip() + "\n")
