"""Tables. As input, each row's text is a document; as output, there is a row per link."""

import csv
import hashlib
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice, tee
from typing import Any, NamedTuple, TextIO

from bridging_plugin.answers.names import Kind, Names, antecedent_names, entity_type
from bridging_plugin.core.document import BridgingLink, Document, Extent, Mention, Span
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
    "antecedent_entity",
    "antecedent_entity_type",
    "anaphor_name",
    "anaphor_entity",
    "anaphor_entity_type",
    "chosen_by",
    "confirmed_by",
    "doubted_by",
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


def other_cells(document: Document) -> dict[str, Any]:
    """The rest of the row that a document was read from, if any."""
    cells = document.extra.get(OTHER_COLUMNS)
    return cells if isinstance(cells, dict) else {}


class Column:
    """A column of the input's table, or a JSON key, which some records may lack."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._absence: InputError | None = None
        self._records = self._found = self._filled = 0

    def of(self, document: Document) -> str | None:
        """Its cell as trimmed text, or `None` if the record has no such column or key."""
        cells = _cells_and_keys(document)
        found = _columns_called(self.name, [name.strip() for name in cells])
        self._records += 1
        if not found:
            self._absence = self._absence or self.absence(document)
            return None
        self._found += 1
        value = list(cells.values())[found[0]]
        if isinstance(value, list | dict):
            cause = f"{self.name!r} should be a string or a number, but is {reprlib.repr(value)}"
            raise InputError(cause, document.place)
        if isinstance(value, float) and value.is_integer():  # pandas writes 7.0 beside a null.
            value = int(value)
        cell = "" if value is None else str(value).strip()
        self._filled += bool(cell)
        return cell

    def absence(self, document: Document) -> InputError:
        names = ", ".join(map(reprlib.repr, islice(_cells_and_keys(document), 12)))
        cause = f"there is no column or key {self.name!r}; besides the text, there is {names}"
        return InputError(cause, document.place)

    def finish(self) -> None:
        """After the last record: refuse a column that none has, and count those without a value."""
        if self._absence and not self._found:
            raise self._absence
        if empty := self._records - self._filled:
            warn(f"{self.name!r} is empty or missing in {empty:,} of {self._records:,} documents")


def _cells_and_keys(document: Document) -> dict[str, Any]:
    row = other_cells(document)
    keys = {key: own for key, own in document.extra.items() if own is not row}
    return {"id": document.id} | keys | row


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
            if source.column is None and tuple(_filled(row)[:3]) == COLUMNS[:3]:
                cause = "a table of links cannot be read back: store documents with -o links.jsonl"
                raise InputError(cause, source.name)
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
    if not document.bridging:
        return []
    entities, others = _Entities(document), _other_columns(document)
    named = zip(document.bridging, antecedent_names(document), strict=True)
    return [
        _record(document, link) | entities.ends(link, name) | others
        for link, name in sorted(named, key=lambda pair: pair[0].anaphor.extent)
    ]


class _Entities:
    """A document's entities as the nodes of a graph that has other documents' too."""

    def __init__(self, document: Document) -> None:
        self._names = Names(document)
        self._members = {own.anaphor: own.antecedents for own in document.split_antecedents or ()}
        # Ids recur: in Python, every plain text has the same one.
        context = document.context and document.context.text
        content = ascii((document.text, context, other_cells(document)))
        self._prefix = f"{document.id}:{hashlib.sha256(content.encode()).hexdigest()[:12]}:"
        self._types: dict[str, str] = {}
        for cluster in self._names.clusters:
            for type, _ in Counter(filter(None, map(entity_type, cluster))).most_common(1):
                self._types[self._id(cluster[0].entity, cluster[0].extent)] = type

    def ends(self, link: BridgingLink, antecedent_name: str) -> dict[str, str | None]:
        entity = link.antecedent.entity if link.antecedent else link.context_entity
        antecedent = self._id(entity, link.antecedent_extent)
        anaphor = self._id(link.anaphor.entity, link.anaphor.extent)
        return {
            "antecedent_name": self._plural_name(link.antecedent) or antecedent_name,
            "antecedent_entity": antecedent,
            "antecedent_entity_type": self._types.get(antecedent),
            "anaphor_name": self._names.of_entity(link.anaphor).text,
            "anaphor_entity": anaphor,
            "anaphor_entity_type": self._types.get(anaphor),
        }

    def _id(self, entity: int | str | None, extent: Extent) -> str:
        tokens = "".join(f"@{start}-{end}" for start, end in extent)
        return f"{self._prefix}{tokens if entity is None else entity}"

    def _plural_name(self, mention: Mention | None) -> str | None:
        """*Ana and Omar*, for a *they* with split antecedents and no name of its own."""
        if not self._members or not mention or self._names.of_entity(mention).kind < Kind.VAGUE:
            return None
        members = next(filter(None, map(self._members.get, self._names.cluster(mention))), [])
        return " and ".join(self._names.of_entity(own).text for own in sorted(members))


def _record(document: Document, link: BridgingLink) -> dict[str, Any]:
    record: dict[str, Any] = dict.fromkeys(COLUMNS)
    record.update(document_id=document.id, type=";".join(link.types) or None)
    for field in ("score", "rule", "chosen_by", "confirmed_by", "doubted_by"):
        record[field] = getattr(link, field)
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
    cells = other_cells(document)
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
        if any(link.alternatives for link in document.bridging or ()):
            losses.note(document, "alternatives")
        if document.bridging and document.extra.keys() - {OTHER_COLUMNS, "conllu", "ua"}:
            losses.note(document, "a record's own keys", "join them by document_id", loss=False)
        for record in link_records(document):
            if record.keys() - header:
                losses.note(document, "input columns that the first document lacks")
            writer.writerow(inert(record.get(name)) for name in header)
        stream.flush()


def inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
