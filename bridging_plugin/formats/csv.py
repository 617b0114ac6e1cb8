"""Tables. As input, each row's text is a document; as output, there is a row per link."""

import csv
import re
import reprlib
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice, tee
from typing import Any, NamedTuple, TextIO

from bridging_plugin.answers.names import antecedent_names
from bridging_plugin.core.document import BridgingLink, Document, Span
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.schema import spare_key
from bridging_plugin.formats.source import Record, Source, is_text, report
from bridging_plugin.text.tokenizer import MAX_CHARACTERS, tokenize

# The line with which a file may name its delimiter for Excel.
SEPARATOR = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)
QUOTING = "check --delimiter, and that cells with quotes are quoted, with their own quotes doubled"
MOST_TITLE_ROWS = 20
DELIMITERS = ",;\t|"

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
    "antecedent_name",
)
OTHER_COLUMNS = "csv"
"""The key of `Document.extra` that holds the other cells of the row that it was read from."""
CONTEXT = 200
"""The tokens of a sentence on either side of a mention, at most. Some corpora have no sentences."""

# What a spreadsheet would evaluate. A negative number is only a number.
FORMULA = re.compile(r"(?!-[0-9]+(\.[0-9]+)?\Z)([\t\r\n]|\s*[-=+@－＝＋＠])")


def read(source: Source, name: str) -> Iterator[Document]:
    """A document for each row below the header that is not empty."""
    column = source.column or "text"
    rows = _rows(source, source.delimiter, column)
    header = _find_header(source, filterfalse(_is_blank, rows), column)
    if header is None:
        return
    names = [name.strip() for name in _cells(source, header)]
    if len(found := _columns_called(column, names)) != 1:
        shown = ", ".join(map(reprlib.repr, names[:12])) + ", ..." * (len(names) > 12)
        raise InputError(
            f"the first row must name one column {column!r}, but it has {shown}; "
            "choose the column with --column, or what separates them with --delimiter",
            f"{source.name}:{header.line}",
        )
    text = found[0]
    id = next((index for index in _columns_called("id", names) if index != text), None)
    for row in rows:
        # Empty rows are counted, so that a default id tells the row.
        record = source.record(row.line, [])
        if _is_blank(row) and not (row.cells == [""] and len(names) == 1):
            continue
        try:
            yield _document(_cells(source, row), names, text, id, record)
        except InputError as error:
            lines = f" (lines {row.line} to {row.last_line} count as this one row)"
            report(record.error(error.cause + lines * (row.last_line > row.line)), source.on_error)


def cell(document: Document, name: str) -> str:
    """The document's cell in another column of its table, or else its JSON key of that name."""
    row = document.extra.get(OTHER_COLUMNS)
    cells = dict(document.extra)
    if isinstance(row, dict):
        del cells[OTHER_COLUMNS]
        cells |= row
    alike = (key for key in cells if key.casefold() == name.strip().casefold())
    key = name if name in cells else next(alike, None)
    if key is None:
        others = ", ".join(map(reprlib.repr, islice(cells, 12))) or "none"
        cause = f"there is no column or key {name!r}; besides the id and text, there is {others}"
        raise InputError(cause, document.place)
    if not isinstance(cells[key], str | None):
        cause = f"{key!r} should be a string or null, but is {reprlib.repr(cells[key])}"
        raise InputError(cause, document.place)
    return cells[key] or ""


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str] | csv.Error
    """Or the reason that it has none."""


def _rows(source: Source, delimiter: str | None, column: str) -> Iterator[Row]:
    first = next(source.raw_lines, "").removeprefix("\ufeff")
    declared = SEPARATOR.fullmatch(first)
    # The module's limit, which is global, would refuse a cell of 131,073 characters.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS + 1))
    lines, ahead = tee(chain(["" if declared else first], source.raw_lines))
    delimiter = delimiter or (declared[1] if declared else _delimiter(ahead, column))
    del ahead  # Or it would hold on to every line.
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
            yield Row(line, reader.line_num, cells)
        except csv.Error as error:
            yield Row(line, reader.line_num, error)
        except StopIteration:
            return


def _delimiter(lines: Iterator[str], column: str) -> str:
    """The one that gives a header with the column, below any titles. A comma comes first."""
    for line in islice(filter(str.strip, lines), 2 * MOST_TITLE_ROWS):
        start = line[:MAX_CHARACTERS]
        rows = {d: _filled(Row(0, 0, next(csv.reader([start], delimiter=d)))) for d in DELIMITERS}
        for delimiter, cells in rows.items():
            if column.strip().casefold() in cells:
                return delimiter
        # This is no title but a header without the column, below which `a;text` is a cell.
        if len(rows[","]) > 1 and not any(other in line for other in DELIMITERS[1:]):
            break
    return ","


def _is_blank(row: Row) -> bool:
    return isinstance(row.cells, list) and not "".join(row.cells).strip()


def _filled(row: Row) -> list[str]:
    cells = row.cells if isinstance(row.cells, list) else []
    return [cell.strip().casefold() for cell in cells if cell.strip()]


def _find_header(source: Source, rows: Iterator[Row], column: str) -> Row | None:
    """The first row that names the column. Rows above it are titles, if they are all narrower."""
    titles: list[Row] = []
    for row in islice(rows, MOST_TITLE_ROWS + 1):
        if column.strip().casefold() not in _filled(row):
            titles.append(row)
            continue
        if titles:
            place = f"{source.name}:{row.line}"
            if any(len(_filled(title)) >= len(_filled(row)) for title in titles):
                remedy = "delete the rows above it, and if not, choose a column with --column"
                cause = f"the first row has no {column!r}, but this one has; if it is the header"
                raise InputError(f"{cause}, {remedy}", place)
            warn("this is the header, so the rows above it are passed over", place, loss=True)
        return row
    return titles[0] if titles else None


def _cells(source: Source, row: Row) -> list[str]:
    line, _, cells = row
    place = f"{source.name}:{line}"
    if not is_text(source.header if isinstance(cells, csv.Error) else "".join(cells)):
        raise InputError(
            f"this is not {source.encoding} text; name the encoding with --encoding "
            "(Excel saves CSV as cp1252, and Unicode text as utf-16)",
            place,
        )
    if isinstance(cells, csv.Error):
        problem = "a quote is never closed" if "end of data" in str(cells) else str(cells)
        raise InputError(f"not a valid row: {problem}; {QUOTING}", place)
    return cells


def _columns_called(name: str, names: list[str]) -> list[int]:
    """The columns of that name, or failing that, of that name in another case."""
    name = name.strip()
    exact = [index for index, other in enumerate(names) if other == name]
    return exact or [i for i, other in enumerate(names) if other.casefold() == name.casefold()]


def _document(
    cells: list[str], names: list[str], text: int, id: int | None, record: Record
) -> Document:
    """`text` and `id` are the columns that hold those."""
    if len(cells) <= text or "".join(cells[len(names) :]).strip():
        raise InputError(
            f"this row has {len(cells)} cell{'s' * (len(cells) > 1)} and the header {len(names)}; "
            "check --delimiter, and that cells which hold it or a line break are quoted"
        )
    cells = cells + [""] * (len(names) - len(cells))
    document = tokenize(cells[text], ("" if id is None else cells[id].strip()) or record.default_id)
    document.place = record.place()
    for index, (name, cell) in enumerate(zip(names, cells, strict=False)):
        if index not in (text, id) and (name or cell):
            others = document.extra.setdefault(OTHER_COLUMNS, {})
            unique = name and name not in others
            others[name if unique else f"{name or 'column'}_{index + 1}"] = cell
    return document


def link_records(document: Document) -> list[dict[str, Any]]:
    others = _other_columns(document)
    named = zip(document.bridging or (), antecedent_names(document), strict=True)
    return [
        _record(document, link) | {"antecedent_name": name} | others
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
    first, last = document.sentence_span(*span)
    start, end = max(first, span[0] - CONTEXT), min(last, span[1] + CONTEXT)
    return "… " * (start > first) + document.text_of(start, end) + " …" * (end < last)


def _other_columns(document: Document) -> dict[str, Any]:
    cells = document.extra.get(OTHER_COLUMNS)
    if not isinstance(cells, dict):
        return {}
    taken = {*COLUMNS, *cells}
    return {spare_key(name, taken) if name in COLUMNS else name: cells[name] for name in cells}


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """Rows are written as they come, so the first document settles the header."""
    documents = iter(documents)
    first = list(islice(documents, 1))
    header = [*COLUMNS, *(_other_columns(first[0]) if first else ())]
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
