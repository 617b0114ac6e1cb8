"""BASHI (Rösiger 2018): CoNLL-2012 columns, and four more after coreference.

Those are the sentence number, the anaphors, the antecedents again (not read) and the link type.
`(bridging$4$0-2-3` opens anaphor 4, whose antecedent is tokens 2 to 3 (inclusive, from 0) of
sentence 0, and `bridging$4)` closes it. Written from its author's reader: no real file has been
seen, so anything else is an error.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from bridging_plugin.core.document import BridgingLink, Document, Mention, Span
from bridging_plugin.core.statuses import linked_status
from bridging_plugin.corpora import Corpus
from bridging_plugin.corpora.releases import find_files, nothing_found, numbered
from bridging_plugin.errors import InputError
from bridging_plugin.formats import conll
from bridging_plugin.formats.source import Record, Source, open_source, parse_records, report

BASHI = Corpus(name="bashi", format="bashi", variable="BASHI_DIR")

STATUSES = ("bridging", "comparative", "old", "other")

# The paper's three kinds of anaphor, then the link types that ISNotes has in this layout.
TYPES = ("definite", "indefinite", "comparative", "other", "part_attrib_of", "set", "event")

TAG, PARSE, COREFERENCE, SENTENCE, ANAPHORS, TYPE = 4, 5, -5, -4, -3, -1
MINIMUM_COLUMNS = 16
OPENING = re.compile(r"\(bridging\$(\d+)\$(\d{1,9})-(\d{1,9})-(\d{1,9})(\))?")
CLOSING = re.compile(r"bridging\$(\d+)\)")
FILE_ENDINGS = ("conll", "_skel")


@dataclass(slots=True)
class _Link:
    start: int
    end: int
    antecedent: Span
    type: str | None


def recognises(path: Path) -> bool:
    """Whether the first CoNLL file has a sentence number where other dialects have brackets."""
    file = path if path.is_file() else next(find_files(path, FILE_ENDINGS, depth=3), None)
    row = [] if file is None else _first_row(file)
    return len(row) >= MINIMUM_COLUMNS and row[SENTENCE].isdigit()


def read(source: Source, name: str) -> Iterator[Document]:
    """The documents of a file, or of every CoNLL file below a folder."""
    path, on_error = Path(source.name), source.on_error
    files = [
        file
        for file in find_files(path, "")
        if file == path or file.name.endswith(FILE_ENDINGS) or _first_row(file)
    ]
    if not files:
        raise nothing_found(path, "BASHI file (CoNLL-2012 columns and four more)")
    for file in conll.best_versions(files):
        with open_source(file) as source:
            if not source.header.strip():
                report(InputError("the file is empty", str(file)), on_error)
            yield from parse_records(conll.records(source), _parse, on_error)


def _first_row(file: Path) -> list[str]:
    """The first token's cells, if the file begins with a CoNLL document."""
    if not file.is_file():
        return []
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = list(islice(filter(str.strip, stream.read(4096).splitlines()), 2))
    return lines[1].split() if len(lines) == 2 and conll.BEGIN.match(lines[0]) else []


def _parse(record: Record) -> Document:
    table = conll.read_table(record)
    _check_layout(table)
    text = conll.build_document(table, coreference=COREFERENCE)
    found = _read_links(table, text.sentence_starts)

    by_span = {(mention.start, mention.end): mention for mention in text.mentions or ()}
    for span in (*_noun_phrases(table), *((link.start, link.end) for link in found)):
        by_span.setdefault(span, Mention(*span))
    # Statuses follow Kobayashi, Hou and Ng (2022), footnote 10, with the precedence of `STATUSES`.
    mentions = numbered(by_span.values(), first="other")

    links: dict[tuple[Span, Span], BridgingLink] = {}
    for link in found:
        span, antecedent = (link.start, link.end), by_span.get(link.antecedent)
        if span == link.antecedent:
            raise table.error("this anaphor is its own antecedent", link.start)
        links[span, link.antecedent] = BridgingLink(
            by_span[span],
            antecedent,
            types=[link.type] if link.type else [],
            antecedent_span=None if antecedent else link.antecedent,
        )
    bridging = list(links.values())
    for own in bridging:
        if own.anaphor.status != "bridging":
            own.anaphor.status = linked_status(own.types)
    return replace(text, id=table.id.rpartition("/")[2], mentions=mentions, bridging=bridging)


def _check_layout(table: conll.Table) -> None:
    """Antecedents are found by sentence number, so the file's numbers must be the true ones."""
    token = 0
    for number, sentence in enumerate(table.sentences):
        row = sentence[0]
        if len(row) < MINIMUM_COLUMNS:
            cause = f"{len(row)} columns, but BASHI has CoNLL-2012's twelve or more, and four more"
            raise table.error(cause, token)
        if row[SENTENCE] != str(number):
            cause = f"expected the sentence number {number} in the fourth column from the end"
            raise table.error(f"{cause}, but found {row[SENTENCE]!r}", token)
        token += len(sentence)


def _noun_phrases(table: conll.Table) -> Iterator[Span]:
    """Every NP of the parse, and the possessive pronouns, which are in no NP of their own."""
    stack: list[tuple[str, int]] = []
    for token, row in enumerate(table.rows):
        if row[TAG] == "PRP$":
            yield token, token + 1
        opening, _, closing = row[PARSE].partition("*")
        stack += [(label, token) for label in opening.split("(")[1:]]
        if closing:
            for label, start in stack[-len(closing) :]:
                if label == "NP" or label.startswith("NP-"):
                    yield start, token + 1
            del stack[-len(closing) :]


def _read_links(table: conll.Table, sentence_starts: list[int]) -> list[_Link]:
    """An anaphor with several antecedents opens once for each, under one number or several."""
    links = []
    unclosed: dict[str, list[_Link]] = {}
    for token, row in enumerate(table.rows):
        if row[ANAPHORS] in conll.EMPTY and row[TYPE] in conll.EMPTY:
            continue
        items = [] if row[ANAPHORS] in conll.EMPTY else row[ANAPHORS].split("|")
        openings, closed = [], set()
        for item in items:
            if opening := OPENING.fullmatch(item):
                openings.append(opening)
            elif (closing := CLOSING.fullmatch(item)) is None:
                cause = f"expected '(bridging$4$0-2-3' or 'bridging$4)', but found {item!r}"
                raise table.error(cause, token)
            elif closing[1] not in unclosed and closing[1] not in closed:
                raise table.error(f"anaphor {closing[1]} is closed but was never opened", token)
            else:
                closed.add(closing[1])
                for link in unclosed.pop(closing[1], []):
                    link.end = token + 1
        for opening, kind in zip(openings, _types(table, token, openings), strict=True):
            antecedent = _antecedent(table, token, opening, sentence_starts)
            links.append(_Link(token, token + 1, antecedent, kind))
            if not opening[5]:
                unclosed.setdefault(opening[1], []).append(links[-1])
    for number, (link, *_) in unclosed.items():
        raise table.error(f"anaphor {number} is opened but never closed", link.start)
    return links


def _types(table: conll.Table, token: int, openings: list[re.Match[str]]) -> list[str | None]:
    """The type of each link that opens on a token: one each, or one for all of a lone anaphor."""
    cell = table.rows[token][TYPE]
    types = [None if kind in conll.EMPTY else kind for kind in cell.split("|")]
    for kind in types:
        if kind is not None and kind not in TYPES:
            cause = f"unexpected link type {kind!r}; expected {', '.join(TYPES)}"
            raise table.error(cause, token)
    if types == [None] or (len(types) == 1 and len({opening[1] for opening in openings}) == 1):
        return types * len(openings)
    if len(types) != len(openings):
        cause = f"the link types {cell!r} do not match the {len(openings)} links that open here"
        raise table.error(cause, token)
    return types


def _antecedent(table: conll.Table, token: int, opening: re.Match[str], starts: list[int]) -> Span:
    sentence, first, last = map(int, opening.group(2, 3, 4))
    if sentence >= len(table.sentences) or not first <= last < len(table.sentences[sentence]):
        cause = f"{opening[0]!r} points at tokens that the document does not have"
        raise table.error(cause, token)
    return starts[sentence] + first, starts[sentence] + last + 1
