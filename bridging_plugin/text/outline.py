"""A document's paragraphs, headings and turns of speech.

Headings are Markdown's, or else short lines that stand alone. Turns come from the document's
`speakers`, or else from labels like "Ana:" in its text.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple

from markdown_it import MarkdownIt

from bridging_plugin.core.document import Document, Span

_BREAK = re.compile(r"\r\n?|\n")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_HASHES = re.compile(r"\ufeff? {0,3}(#{1,6})[ \t\xa0]++(.*\S)")
_CLOSING_HASHES = re.compile(r"(?<!\S)#+\Z")
_TAGS = re.compile(r"\ufeff? {0,3}<h([1-6])\b[^<>]*>((?:(?!</h).)*)</h\1>\s*\Z", re.IGNORECASE)
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})[ \t]*(?![^\r\n])")
_ABOVE_A_RULE = re.compile(r"\s*[-*+>]\s|.*\.\s*\Z")  # An item, a quotation or a sentence.
_FENCE = re.compile(r"[\s\ufeff>*+.)\d-]*+(`{3,}+|~{3,}+)([^`]*)")
_CODE = re.compile(r"[*_\[]*`")
_ADDRESS = re.compile(r"<?https?://")
_HEADING_ID = re.compile(r"\{#[\w-]+\}\Z")
_NUMBERING = re.compile(r"\d+(\.\d+)*(?=[.)]?\s)")
_PLAIN = re.compile(r"[^\W_][^|\t]*[\w)]")
_LONGEST = 80
_LONGEST_MARKED = 300  # A longer one is a text that has lost its line breaks.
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
    line: Span
    """Its characters, with the marks before and beside its words."""


class Turn(NamedTuple):
    start: int
    """It lasts until the next turn starts."""
    speaker: str | None
    label: Span | None = None
    """The tokens that name the speaker, if the text does. They may as well be a heading."""


class _Line(NamedTuple):
    start: int
    end: int
    """Its tokens. Only a `marked` line may have none."""
    text: str
    span: Span
    marked: Heading | None


def headings(document: Document) -> list[Heading]:
    """Those of `all_headings` that have tokens."""
    return [heading for heading in all_headings(document) if heading.start < heading.end]


def all_headings(document: Document) -> list[Heading]:
    """In text order, even if they are nothing but code. A text without line breaks has none."""
    if not _BREAK.search(document.text.strip()):
        return []
    lines = list(_lines(document))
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
    fence, above = "", ("", 0)
    for match in _LINE.finditer(text):
        line, (start, end) = match[1], (bisect_left(starts, edge) for edge in match.span(1))
        span = match.end(1) - len(line.lstrip(" \t\ufeff")), match.end(1)
        # In Markdown, code has no tokens. In plain text, tildes are likelier an underline.
        fence = "" if start < end and document.markup else _fence(fence, line, start == end)
        marks = None if fence else _marks(match)
        marked = marks and _marked(document, starts, span, *marks)
        if marked and text.startswith(above[0], match.end()) and _UNDERLINE.match(above[0]):
            marked = marked._replace(line=(above[1], span[1]))  # It has an overline too.
        if marked or (start < end and not fence and not _UNDERLINE.match(line)):
            yield _Line(start, end, line.strip(" \t\ufeff"), span, marked)
        above = line, match.start()


def _fence(opened: str, line: str, takes_tildes: bool) -> str:
    """What opened the block of code that goes on after this line, if one does."""
    mark = _FENCE.fullmatch(line)
    if not mark or (mark[1][0] == "~" and not takes_tildes):
        return opened
    if not opened:
        return mark[1]
    return "" if mark[1].startswith(opened) and not mark[2].strip() else opened


def _marks(line: re.Match[str]) -> tuple[int, Span] | None:
    """The level and the characters of its words, if a line is marked as a heading."""
    text, (start, end) = line.string, line.span(1)
    if hashes := _HASHES.match(text, start, end):
        words = _CLOSING_HASHES.sub("", hashes[2]).rstrip()
        return len(hashes[1]), (hashes.start(2), hashes.start(2) + len(words))
    if tags := _TAGS.match(text, start, end):
        return int(tags[1]), tags.span(2)
    underline = _UNDERLINE.match(text, line.end())
    if not underline or len(line[1]) > _LONGEST or _UNDERLINE.match(line[1]):
        return None
    if "=" in underline[1]:
        return 1, (start, end)
    return None if _ABOVE_A_RULE.match(line[1]) else (2, (start, end))


def _marked(
    document: Document, starts: list[int], line: Span, level: int, words: Span
) -> Heading | None:
    first, last = (bisect_left(starts, edge) for edge in words)
    source = document.text[slice(*words)]
    if first < last:
        text = _with_code(source) if "`" in source else document.text_of(first, last)
    elif _CODE.match(source) or (first and _ADDRESS.match(source)):
        text = _with_code(source)
    else:  # A comment, or a line of the front matter.
        return None
    return Heading(first, last, level, text, line) if 0 < len(text) <= _LONGEST_MARKED else None


def _with_code(markdown: str) -> str:
    """What a reader sees of a line."""
    (line,) = _parser().parseInline(_HEADING_ID.sub("", markdown))
    seen = (own.content for own in line.children or () if own.type in ("text", "code_inline"))
    return " ".join("".join(seen).split())


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt()


def _plain(document: Document, lines: list[_Line]) -> Iterator[Heading]:
    """The first line is the title. The others lie a level lower, or as deep as their numbers."""
    sentence_starts = set(document.sentence_starts)
    is_wrapped = any(line.text[:1].islower() for line in lines)
    width = max((len(line.text) for line in lines), default=0)
    labels = Counter(line.text.partition(":")[0] for line in lines if ":" in line.text)

    def stands_alone(line: _Line) -> bool:
        if line is lines[-1] or len(line.text) > _LONGEST or not _PLAIN.fullmatch(line.text):
            return False
        label, colon, _ = line.text.partition(":")
        if line.text[0].islower() or (colon and (line.start or labels[label] > 1)):  # "Ana: hello"
            return False
        if line.end in sentence_starts:
            return True
        following = document.tokens[line.end]
        is_full = is_wrapped and len(line.text) + len(following) >= width
        return len(line.text) <= _LONGEST_ABOVE_TEXT and following[:1].isupper() and not is_full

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
                text = document.text_of(line.start, line.end)
                yield Heading(line.start, line.end, level, text, line.span)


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
