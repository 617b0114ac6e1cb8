"""The table with a row per link, as records and as CSV."""

import csv
import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, TextIO

from bridging_plugin.answers.names import antecedent_names
from bridging_plugin.core.document import BridgingLink, Document, Span
from bridging_plugin.errors import warn
from bridging_plugin.formats.dropped import Losses

COLUMNS = (
    "document_id",
    "anaphor",
    "antecedent",
    "type",
    "score",
    "sentence",
    "antecedent_sentence",
    "sentence_index",
    "antecedent_sentence_index",
    "anaphor_start_char",
    "anaphor_end_char",
    "antecedent_start_char",
    "antecedent_end_char",
    "anaphor_start",
    "anaphor_end",
    "antecedent_start",
    "antecedent_end",
    "rule",
)
LAST_COLUMNS = ("antecedent_name",)
"""These follow the input's own columns, which so keep their places."""
OTHER_COLUMNS = "csv"
"""The key of `Document.extra` that holds the other cells of the row that it was read from."""
CONTEXT = 200
"""The tokens of a sentence on either side of a mention, at most. Some corpora have no sentences."""

# What a spreadsheet would evaluate. A negative number is only a number.
FORMULA = re.compile(r"(?!-[0-9]+(\.[0-9]+)?\Z)([\t\r\n]|\s*[-=+@－＝＋＠])")


def link_records(document: Document) -> list[dict[str, Any]]:
    others = _other_columns(document)
    named = zip(document.bridging or (), antecedent_names(document), strict=True)
    return [
        _record(document, link) | others | {"antecedent_name": name}
        for link, name in sorted(named, key=lambda pair: pair[0].anaphor.extent)
    ]


def _record(document: Document, link: BridgingLink) -> dict[str, Any]:
    record: dict[str, Any] = dict.fromkeys(COLUMNS)
    record.update(
        document_id=document.id, type=";".join(link.types) or None, score=link.score, rule=link.rule
    )
    ends = [("anaphor", "sentence", link.anaphor.extent)]
    if link.context_entity is None:
        ends.append(("antecedent", "antecedent_sentence", link.antecedent_extent))
    else:
        context = document.context and document.context.text
        record.update(antecedent=link.antecedent_name, antecedent_sentence=context)
    for role, sentence, extent in ends:
        start, end = extent[0][0], extent[-1][1]
        record |= {
            role: document.text_of(start, end),
            sentence: _sentence(document, (start, end)),
            f"{sentence}_index": document.sentence_of_token[start],
            f"{role}_start_char": document.offsets[start][0],
            f"{role}_end_char": document.offsets[end - 1][1],
            f"{role}_start": start,
            f"{role}_end": end,
        }
    return record


def _sentence(document: Document, span: Span) -> str:
    starts, sentence = document.sentence_starts, document.sentence_of_token
    first, last = starts[sentence[span[0]]], starts[sentence[span[1] - 1] + 1]
    start, end = max(first, span[0] - CONTEXT), min(last, span[1] + CONTEXT)
    return "… " * (start > first) + document.text_of(start, end) + " …" * (end < last)


def _other_columns(document: Document) -> dict[str, Any]:
    cells = document.extra.get(OTHER_COLUMNS)
    if not isinstance(cells, dict):
        return {}
    named = {}
    for name, cell in cells.items():
        free = name
        while free in COLUMNS + LAST_COLUMNS or (free != name and free in cells):
            free = f"input_{free}"
        named[free] = cell
    return named


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """Rows are written as they come, so the first document settles the header."""
    documents = iter(documents)
    first = list(islice(documents, 1))
    header = [*COLUMNS, *(_other_columns(first[0]) if first else ()), *LAST_COLUMNS]
    writer, losses, warned = csv.writer(stream), Losses("csv"), False
    writer.writerow(map(inert, header))
    for document in chain(first, documents):
        if document.bridging is None and not warned:
            warned = True
            warn(
                f"document {document.id!r} gives no rows, because its bridging is not annotated "
                "(`bridging predict` finds links)"
            )
        losses.check_choices(document)
        for record in link_records(document):
            if record.keys() - header:
                losses.note(document, "input columns that the first document lacks")
            writer.writerow(inert(record.get(name)) for name in header)
        stream.flush()


def inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
