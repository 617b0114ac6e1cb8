"""A document's paragraphs, headings and turns of speech.

Headings are Markdown's, or else short lines that stand alone. Turns come from the document's
`speakers`, or else from labels like "Ana:" in its text.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

from bridging_plugin.core.document import Document, Span

_BREAK = re.compile(r"\r\n?|\n")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_HASHES = re.compile(r"\ufeff? {0,3}(#{1,6})[ \t]++(.*[^#\s])")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})[ \t]*(?![^\r\n])")
_NUMBERING = re.compile(r"\d+(\.\d+)*(?=[.)]?\s)")
_PLAIN = re.compile(r"[^\W_][^|\t]*[\w)]")
_LONGEST = 80
_LONGEST_ABOVE_TEXT = 45  # A longer line is likelier the first of a wrapped paragraph.
_LONGEST_RUN = 2  # More short lines in a row are a list, a poem or an address.

_UNNAMED = frozenset({"", "-", "_"})
_LABEL_TOKENS = 4
_LABEL = re.compile(r"[^\W\d_][\w.'’ -]*")
_TIME = re.compile(r"\d\d?:\d\d(:\d\d)?|\]")


class Heading(NamedTuple):
    start: int
    end: int
    """Its tokens."""
    level: int
    """From 1, the highest."""
    text: str


class Turn(NamedTuple):
    start: int
    """It lasts until the next turn starts."""
    speaker: str | None
    label: Span | None = None
    """The tokens that name the speaker, if the text does. They may as well be a heading."""


class _Line(NamedTuple):
    start: int
    end: int
    """Its tokens, of which it has at least one."""
    text: str
    marked: Heading | None


def headings(document: Document) -> list[Heading]:
    """In text order. A text without line breaks has none."""
    lines = list(_lines(document))
    if len(lines) < 2:
        return []
    return [line.marked for line in lines if line.marked] or list(_plain(document, lines))


def title(found: Sequence[Heading]) -> Heading | None:
    """The first of a document's `headings`, if it opens the text and is higher than the others."""
    opens = found and found[0].start <= found[0].level  # Plain text keeps `#` as tokens.
    return found[0] if opens and all(own.level > found[0].level for own in found[1:]) else None


def trails(found: Sequence[Heading]) -> Iterator[list[Heading]]:
    """For each of a document's `headings`, those that it stands under, and then itself."""
    trail: list[Heading] = []
    for heading in found:
        trail = [*(above for above in trail if above.level < heading.level), heading]
        yield trail


def paragraphs(document: Document, found: Sequence[Heading]) -> list[int]:
    """Each one's first token, followed by the number of tokens. Each of `headings` is one too.

    Blank lines part them, or in a text that has hardly any, line breaks between sentences.
    """
    breaks = {own: len(_BREAK.findall(document.gap(own))) for own in document.sentence_starts[1:-1]}
    least = 2 if sum(count > 1 for count in breaks.values()) > 1 else 1
    starts = (start for start, count in breaks.items() if count >= least)
    edges = (edge for heading in found for edge in (heading.start, heading.end))
    return [*sorted({0, *starts, *edges}), len(document.tokens)]


def turns(document: Document) -> list[Turn]:
    if document.speakers is None:
        return list(_labelled_turns(document))
    found, start = [], 0
    for name, run in groupby(chain.from_iterable(document.speakers)):
        found.append(Turn(start, None if name.strip() in _UNNAMED else name))
        start += sum(1 for _ in run)
    return found


def _lines(document: Document) -> Iterator[_Line]:
    text, starts = document.text, [start for start, _ in document.offsets]
    for match in _LINE.finditer(text):
        start, end = (bisect_left(starts, edge) for edge in match.span(1))
        if start == end or _UNDERLINE.match(match[1]):
            continue
        first, last, level = start, end, 0
        if hashes := _HASHES.match(match[1]):
            first, last = (bisect_left(starts, match.start() + edge) for edge in hashes.span(2))
            level = len(hashes[1])
        elif (underline := _UNDERLINE.match(text, match.end())) and len(match[1]) <= _LONGEST:
            level = 1 + ("-" in underline[1])
        marked = _heading(document, first, last, level) if level and first < last else None
        yield _Line(start, end, match[1].strip(" \t\ufeff"), marked)


def _plain(document: Document, lines: list[_Line]) -> Iterator[Heading]:
    """The first line is the title. The others lie a level lower, or as deep as their numbers."""
    sentence_starts = set(document.sentence_starts)

    def stands_alone(line: _Line) -> bool:
        if line is lines[-1] or len(line.text) > _LONGEST or not _PLAIN.fullmatch(line.text):
            return False
        if line.text[0].islower() or (line.start and ":" in line.text):  # "Ana: hello"
            return False
        is_short = len(line.text) <= _LONGEST_ABOVE_TEXT
        return line.end in sentence_starts or (is_short and document.tokens[line.end][:1].isupper())

    for alone, group in groupby(lines, stands_alone):
        run = list(group)
        if (
            alone
            and run[0].start in sentence_starts
            and len(run) <= _LONGEST_RUN + (not run[0].start)
        ):
            for line in run:
                number = _NUMBERING.match(line.text)
                level = 2 + number[0].count(".") if number else 1 + bool(line.start)
                yield _heading(document, line.start, line.end, level)


def _heading(document: Document, start: int, end: int, level: int) -> Heading:
    return Heading(start, end, level, document.text_of(start, end))


def _labelled_turns(document: Document) -> Iterator[Turn]:
    """A label is a few words and a colon, at the start of a line or sentence, or after a time."""
    tokens, sentence_starts = document.tokens, set(document.sentence_starts)
    for colon in (index for index, token in enumerate(tokens) if token == ":"):
        for start in range(colon - 1, max(-1, colon - 1 - _LABEL_TOKENS), -1):
            gap = document.text[document.offsets[start - 1][1] : document.offsets[start][0]]
            if start in sentence_starts or "\n" in gap or _TIME.fullmatch(tokens[start - 1]):
                if _LABEL.fullmatch(name := document.text_of(start, colon)):
                    yield Turn(start, name, (start, colon))
                break
