"""CoNLL-2012 columns: OntoNotes, LitBank, OntoGUM, GUM and the reference scorer's files.

Reading has three steps, which formats with further columns reuse: `records` cuts a file into
documents, `read_table` cuts one into cells, and `build_document` interprets the cells. Writing
leaves out the columns for predicates.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import TextIO

from bridging_plugin.core.document import Document, Mention, NamedEntity
from bridging_plugin.errors import InputError
from bridging_plugin.formats.columns import Brackets, escape, shaped, unescape
from bridging_plugin.formats.dropped import LAYERS, Losses
from bridging_plugin.formats.entities import (
    bracket_cells,
    distinct,
    entity_labels,
    entity_of,
    outermost_first,
    separate_crossing,
)
from bridging_plugin.formats.source import Record, Source, parse_records

MASK = "[WORD]"
EMPTY = frozenset({"-", "_", "*", ""})

BEGIN = re.compile(r"# ?begin document\b")
END = re.compile(r"# ?end document\b")
HEADER = re.compile(r"# ?begin document\s*(?:\((.*)\)|([^;]*?))\s*(?:;\s*(?:part\s+(\d{1,9}))?)?")
VERSION = re.compile(r"\.(?:\w+_)?(gold|auto)(?:_\w+)?_(conll|skel)")

# `(7`, `7)` or `(7)`. GUM writes `place-7` or `place-7-Title` for `7`, with nothing between items.
LABEL = r"(?:\d+|[A-Za-z]+-\d+(?:-[^()|]*)?)"
ITEM = re.compile(rf"\(({LABEL})(\))?|({LABEL})\)|\|")
NAME_BRACKET = re.compile(r"\(([^()*]+)|\)")

UNHELD = [layer for layer in LAYERS if layer not in ("parses", "named entities")]

PART = re.compile(r"(.+)#((?!000)[0-9]{3})", re.DOTALL)
TREE_ITEM = re.compile(r"\(\s*([^\s()]+)\s+[^\s()]+\s*\)|(\()\s*([^\s()*]*)|(\))")
UNSAFE_IN_NAME = re.compile(r"[\s\0\ufeff]|\\(?=u\{)|^#")
UNSAFE_IN_LABEL = re.compile(r"[\s\0\ufeff()*]|\\(?=u\{)")


@dataclass(slots=True)
class Table:
    """The cells of one document, or of one part of it."""

    record: Record
    name: str
    part: int
    sentences: list[list[list[str]]]
    """Sentence, token, column."""
    rows: list[list[str]]
    """Token, column."""
    lines: list[int]
    """Each token's index in `record.lines`."""

    @property
    def id(self) -> str:
        """Entities are numbered within a part, so each part is a document: `name`, `name#001`…"""
        return f"{self.name}#{self.part:03}" if self.part else self.name

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows]

    def error(self, cause: str, token: int) -> InputError:
        return self.record.error(cause, self.lines[token])


def refuse_skeleton(document: Document) -> None:
    """Models need words. A skeleton file has `[WORD]` for each, and serves for counts only."""
    if document.tokens and all(token == MASK for token in document.tokens):
        raise InputError(
            f"document {document.id!r} has {MASK} for every word, as a skeleton file does: fill in "
            "OntoNotes' words with the CoNLL-2012 scripts, and use the *_conll files",
            document.place,
        )


def best_versions(files: Iterable[Path]) -> list[Path]:
    """Keep one file of each OntoNotes document: with words before masked, then gold before auto."""
    versions = defaultdict(list)
    for file in files:
        version = VERSION.fullmatch(file.suffix)
        rank = (version[2] == "skel", version[1] == "auto") if version else ()
        versions[file.with_suffix("") if version else file, bool(version)].append((rank, file))
    return [min(ranked)[1] for ranked in versions.values()]


def read(source: Source, name: str) -> Iterator[Document]:
    return parse_records(records(source), parse, source.on_error)


def records(source: Source) -> Iterator[Record]:
    """The lines from each `#begin document` to its `#end document`."""
    first, lines = 1, list[str]()
    for number, line in source.numbered_lines():
        if lines and BEGIN.match(line):
            yield source.record(first, lines)
            lines = []
        if not lines:
            if not line.strip() or (line[0] == "#" and not BEGIN.match(line)):
                continue
            first = number
        lines.append(line)
        if END.match(line):
            yield source.record(first, lines)
            lines = []
    if lines:
        yield source.record(first, lines)


def parse(record: Record) -> Document:
    return build_document(read_table(record))


def read_table(record: Record) -> Table:
    header = HEADER.fullmatch(" ".join(record.lines[0].split()))
    if header is None:
        found = record.lines[0][:60]
        raise record.error(f"expected '#begin document (NAME); part N', but found {found!r}")
    if not END.match(record.lines[-1]):
        raise record.error("this document has no '#end document' line; is the file cut short?")
    name = unescape(header[1] or header[2]) if header[1] or header[2] else record.default_id
    table = Table(record, name, int(header[3] or 0), [], [], [])
    sentence: list[list[str]] = []
    for index, line in enumerate(record.lines):
        if not line.strip() or line[0] == "#":
            if sentence and (line[:1] != "#" or index == len(record.lines) - 1):
                table.sentences.append(sentence)
                sentence = []
            continue
        row = _cells(line)
        if sentence and len(row) != len(sentence[0]):
            cause = f"{len(row)} columns, but the sentence began with {len(sentence[0])}"
            raise record.error(cause, index)
        sentence.append(row)
        table.rows.append(row)
        table.lines.append(index)
    return table


def _cells(line: str) -> list[str]:
    if "\t" not in line:
        return list(filter(None, line.split(" ")))
    cells = line.rstrip("\t ").split("\t")
    if " " in line:
        cells = [cell.strip(" ") for cell in cells]
    # LitBank leaves its thirteenth column, coreference, empty; its twelfth is always `_`.
    return [*cells, ""] if len(cells) == 12 and cells[11] == cells[10] == "_" else cells


def build_document(table: Table, coreference: int = -1) -> Document:
    """Interpret the columns. Tag, parse, lemma, speaker and named entity follow the word's column.

    `coreference` counts from the row's end. Columns that a row is too short to have before it are
    unannotated.
    """
    widths = [len(row) for row in table.rows] or [5]
    if max(widths) == 2:  # Some of the reference scorer's files give a name, and no words.
        masked = [[MASK] * len(sentence) for sentence in table.sentences]
        mentions = _mentions(table, -1)
        return Document(table.id, masked, mentions=mentions, place=table.record.place())
    word = 1 if widths[0] == max(widths) == 3 else 3
    before_coreference = min(widths) + coreference
    if before_coreference <= word:
        cause = f"{min(widths)} columns are too few for a word and its coreference"
        raise table.error(cause, widths.index(min(widths)))

    def layer(offset: int, empty: frozenset[str] = EMPTY) -> list[str] | None:
        if word + offset >= before_coreference:
            return None
        cells = table.column(word + offset)
        return None if empty.issuperset(cells) else cells

    def per_sentence(cells: list[str] | None) -> list[list[str]] | None:
        if cells is not None and "\\u{" in "".join(cells):
            cells = list(map(unescape, cells))
        return None if cells is None else shaped(cells, table.sentences)

    tags, bits, names = layer(1), layer(2), layer(7, EMPTY - {"*"})
    return Document(
        table.id,
        per_sentence(table.column(word)) or [],
        mentions=_mentions(table, coreference),
        tags=per_sentence(tags),
        parses=None if bits is None else _parses(table, word),
        speakers=per_sentence(layer(6)),
        named_entities=None if names is None else _names(table, names),
        place=table.record.place(),
    )


def _mentions(table: Table, column: int) -> list[Mention]:
    """The bracketed mentions in text order. A repeated span is kept once, with a warning."""
    brackets = Brackets[Mention](table.record, "a mention of entity")
    opened = []
    for token, cell in enumerate(table.column(column)):
        position, line = 0, table.lines[token]
        while position < len(cell) and cell not in EMPTY:
            item = ITEM.match(cell, position)
            if item is None:
                cause = f"expected coreference such as '(7', '7)' or '-', but found {cell!r}"
                raise table.record.error(cause, line)
            position = item.end()
            if item[1]:
                opened.append(_mention(token, item[1]))
                if not item[2]:
                    brackets.open(item[1], opened[-1], line)
            elif item[3]:
                brackets.close(item[3], line).end = token + 1
    brackets.finish()
    return distinct([(m, table.lines[m.start]) for m in opened], table.record)


def _mention(token: int, label: str) -> Mention:
    if label.isdigit():
        return Mention(token, token + 1, entity_of(label))
    entity_type, number, *identity = label.split("-", 2)
    attributes = dict(zip(("entity_type", "identity"), (entity_type, *identity), strict=False))
    return Mention(token, token + 1, entity_of(number), attributes=attributes)


def _parses(table: Table, word: int) -> list[str]:
    """Put each word and its tag in place of the `*` in its parse bit."""
    parses, token = [], 0
    for sentence in table.sentences:
        pieces, depth = [], 0
        for row in sentence:
            text, tag, bit = row[word : word + 3]
            if bit.count("*") != 1 and bit not in EMPTY:
                raise table.error(f"expected a parse bit such as '(NP*', but found {bit!r}", token)
            depth += bit.count("(") - bit.count(")")
            opening, _, closing = bit.partition("*") if "*" in bit else ("", "", "")
            leaf = f" ({_leaf(tag)} {_leaf(text)})"
            pieces.append(opening.replace("(", " (") + leaf + closing)
            token += 1
            if depth < 0:
                break
        if depth:
            raise table.error("the parse's brackets do not balance", token - 1)
        parsed = any(row[word + 2] not in EMPTY for row in sentence)
        parses.append("".join(pieces).lstrip() if parsed else "")
    return parses


def _leaf(text: str) -> str:
    return text.replace("(", "-LRB-").replace(")", "-RRB-")


def _names(table: Table, cells: list[str]) -> list[NamedEntity]:
    brackets = Brackets[tuple[int, str]](table.record, "a named entity")
    names = []
    for token, cell in enumerate(cells):
        if cell in EMPTY:
            continue
        for bracket in NAME_BRACKET.finditer(cell):
            if bracket[1]:
                brackets.open("", (token, unescape(bracket[1])), table.lines[token])
            else:
                start, label = brackets.close("", table.lines[token])
                names.append(NamedEntity(start, token + 1, label))
    brackets.finish()
    return sorted(names)


def write(documents: Iterable[Document], stream: TextIO) -> None:
    losses = Losses("conll")
    for document in documents:
        losses.check(document, *UNHELD)
        stream.write("".join(f"{line}\n" for line in _lines(document, losses)))


def _lines(document: Document, losses: Losses) -> Iterator[str]:
    numbered = PART.fullmatch(document.id)
    name, part = numbered.groups() if numbered else (document.id, "000")
    name = escape(name, UNSAFE_IN_NAME)
    coreference, names = _coreference_cells(document, losses), _name_cells(document, losses)
    yield f"#begin document ({name}); part {part}"
    for number, sentence in enumerate(document.sentences):
        blank = ["-"] * len(sentence)
        tags, bits = _parse_columns(document, number, losses) or (blank, blank)
        tags = document.tags[number] if document.tags else tags
        speakers = document.speakers[number] if document.speakers else blank
        for index, word in enumerate(sentence):
            token = document.sentence_starts[number] + index
            cells = [name, str(int(part)), str(index), escape(word), escape(tags[index])]
            cells += [bits[index], "-", "-", "-", escape(speakers[index]), names[token]]
            yield "\t".join([*cells, "|".join(coreference.get(token, "-"))])
        if sentence:
            yield ""
    yield "#end document"


def _coreference_cells(document: Document, losses: Losses) -> dict[int, list[str]]:
    by_span = {(m.start, m.end): m for m in document.mentions or () if not m.parts}
    for mention in document.mentions or ():
        if mention.parts:
            outcome = "each becomes the span around it, unless that is a mention already"
            losses.note(document, "discontinuous mentions", outcome)
            whole = Mention(mention.start, mention.end, mention.entity)
            by_span.setdefault((mention.start, mention.end), whole)
    mentions = outermost_first(by_span.values())
    labels = entity_labels(mentions, None)
    separate_crossing(document, mentions, labels, losses)
    return bracket_cells(((m.start, m.end), labels[m], labels[m]) for m in mentions)


def _name_cells(document: Document, losses: Losses) -> list[str]:
    if document.named_entities is None:
        return ["-"] * len(document.tokens)
    openings, closings = [""] * len(document.tokens), [""] * len(document.tokens)
    ends: list[int] = []
    for start, end, label in sorted(document.named_entities, key=lambda n: (n.start, -n.end)):
        while ends and ends[-1] <= start:
            ends.pop()
        if ends and ends[-1] < end:
            losses.note(document, "crossing named entities")
            continue
        ends.append(end)
        openings[start] += "(" + escape(label, UNSAFE_IN_LABEL)
        closings[end - 1] += ")"
    return [
        opening + closing if opening and closing == ")" else f"{opening}*{closing}"
        for opening, closing in zip(openings, closings, strict=True)
    ]


def _parse_columns(
    document: Document, sentence: int, losses: Losses
) -> tuple[list[str], list[str]] | None:
    """Each word's tag and parse bit, which is the tree with `*` for `(TAG word)`."""
    if not document.parses or not document.parses[sentence]:
        return None
    tree = document.parses[sentence]
    tags, bits, pending = list[str](), list[str](), ""
    for tag, opening, label, _ in TREE_ITEM.findall(tree):
        if tag:
            tags.append(tag)
            bits.append(pending + "*")
            pending = ""
        elif opening:
            pending += "(" + label
        elif bits:
            bits[-1] += ")"
    depths = [0, *accumulate(bit.count("(") - bit.count(")") for bit in bits)]
    if pending or len(bits) != len(document.sentences[sentence]) or min(depths) < 0 or depths[-1]:
        losses.note(document, "parses that are not a tree with a tagged leaf per token")
        return None
    return tags, bits
