"""A document cut into passages for search, each with what it takes to read it alone."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import Any

from bridging_plugin.answers.insertions import Writer, apply
from bridging_plugin.answers.names import Kind, Name, agrees
from bridging_plugin.core.document import Chunk, Document, Insertion, Mention, Span
from bridging_plugin.errors import BridgingError
from bridging_plugin.text import lexicon
from bridging_plugin.text.outline import Heading, all_headings, paragraphs, trails

# From the dev half of `benchmarks/search.py`.
ENTITY_THRESHOLD = 0.3
WHOLE_THRESHOLD = 0.2

_BLOCK = re.compile(r"\n\s*\n|\n(?=\|)")  # Code and tables have no paragraphs.
_LINE = re.compile(r"[\r\n]+")
_SPACE = re.compile(r"\s+")
_INK = re.compile(r"[^\s\ufeff]")
_WORD = re.compile(r"\w+")
_BLAND = lexicon.DETERMINERS | lexicon.STAND_INS


def chunks(document: Document, size: int, **options: Any) -> list[Chunk]:
    if size < 1:
        raise BridgingError(f"the size of a chunk is {size}, but must be at least 1 character")
    writer = Writer(document, **options)
    insertions = list(_fitting(writer.insertions(), size))
    ends = [own.end_char for own in insertions]
    found = all_headings(document)
    cutter, named = _Cutter(document, found, insertions), _entities(document, writer)
    made = []
    for trail, section, body in _sections(document, found):
        for start, end in cutter.cut(section, body, size):
            near = insertions[bisect_right(ends, start) : bisect_right(ends, end)]
            inside = (own for own in near if own.start_char >= start)
            text = apply(document.text, inside, start, end)
            within = named[bisect_left(named, (start,)) : bisect_left(named, (end,))]
            names = list(dict.fromkeys(name for _, name in within))
            above = [own.text for own in trail if own.line[0] < start]
            lines = [" > ".join(above), text, "; ".join(names)]
            made.append(
                Chunk(
                    document_id=document.id,
                    start_char=start,
                    end_char=end,
                    headings=[own.text for own in trail],
                    entities=names,
                    source_text=document.text[start:end],
                    text=text,
                    search_text="\n".join(filter(None, lines)),
                )
            )
    return made


def _fitting(insertions: list[Insertion], size: int) -> Iterator[Insertion]:
    """Those after one word cannot be parted, and must leave room for a character of it."""
    for _, together in groupby(insertions, lambda own: own.end_char):
        room = size - 1
        for own in together:
            if len(own.text) <= room:
                room -= len(own.text)
                yield own


def _sections(
    document: Document, found: Sequence[Heading]
) -> Iterator[tuple[list[Heading], Span, int]]:
    """Each one's headings, its characters, and where its body starts.

    A heading without a body opens the next section.
    """
    text, starts = document.text, [own.line[0] for own in found]
    bodies = [0, *(_body(text, own.line[1]) for own in found)]
    start = 0
    for trail, body, end in zip([[], *trails(found)], bodies, [*starts, len(text)], strict=True):
        if _INK.search(text, body, end) or end == len(text):
            yield trail, (start, end), body
            start = end


def _body(text: str, heading_end: int) -> int:
    """After a heading's underline, if it has one."""
    rest = re.compile(r"(?:\s*[=-]{3,}[ \t]*(?![^\r\n]))?\s*").match(text, heading_end)
    return rest.end() if rest else heading_end


def _before(document: Document, token: int) -> int:
    """Where to cut before a token, so that a list's bullet or a word's stars go with it."""
    start, end = document.offsets[token - 1][1] if token else 0, document.offsets[token][0]
    line = max(document.text.rfind(newline, start, end) for newline in "\r\n")
    space = _SPACE.search(document.text, start, end)
    return line + 1 if line >= 0 else 0 if not token else space.end() if space else end


class _Cutter:
    def __init__(
        self, document: Document, found: Sequence[Heading], insertions: list[Insertion]
    ) -> None:
        def before(tokens: list[int]) -> list[int]:
            return [_before(document, token) for token in tokens if token < len(document.tokens)]

        def after(pattern: re.Pattern[str]) -> list[int]:
            return [match.end() for match in pattern.finditer(document.text)]

        self._text = document.text
        self._places = [
            before(paragraphs(document, found)),
            after(_BLOCK),
            before(document.sentence_starts),
            after(_LINE),
            after(_SPACE),
        ]
        """The best kind of place to cut comes first."""
        self._ends = [own.end_char for own in insertions]
        self._added = [0, *accumulate(len(own.text) for own in insertions)]

    def cut(self, section: Span, body: int, size: int) -> Iterator[Span]:
        """Pieces without white space at their edges, each as long as its insertions allow."""
        start, stop = section
        while ink := _INK.search(self._text, start, stop):
            start = ink.start()
            ends = range(start + 1, stop + 1)
            limit = start + bisect_right(ends, self._grown(start) + size, key=self._grown)
            ink = _INK.search(self._text, limit, stop)
            end = self._last_place(start, body, ink.start()) if ink else limit
            yield start, start + len(self._text[start : min(end, limit)].rstrip())
            start = end

    def _last_place(self, start: int, body: int, limit: int) -> int:
        """A heading stays with the start of its body, if there is room for that."""
        for after in (max(start, body), start):
            for places in self._places:
                if (index := bisect_right(places, limit)) and places[index - 1] > after:
                    return places[index - 1]
        return limit

    def _grown(self, position: int) -> int:
        return position + self._added[bisect_right(self._ends, position)]


def _entities(document: Document, writer: Writer) -> list[tuple[int, str]]:
    """Places in the text, each with a name for what is mentioned there or is bridged to from there.

    What is mentioned only once counts if it has a proper name or is an antecedent.
    """
    names, links = writer.names, document.bridging or []
    wholes = [link for link in links if link.reaches(WHOLE_THRESHOLD)]
    antecedents = {link.antecedent for link in wholes}

    def of(mention: Mention) -> Name:
        name = writer.referents.telling(names.of_entity(mention), mention)
        is_sure = names.certainty(mention) >= ENTITY_THRESHOLD and agrees(mention, name)
        return name if is_sure else names.of_mention(mention)

    found = [
        (link.anaphor, of(link.antecedent) if link.antecedent else names.of_antecedent(link))
        for link in wholes
    ]
    for mention in document.mentions or ():
        name, recurs = of(mention), len(names.cluster(mention)) > 1 or mention in antecedents
        if recurs or name.kind is Kind.PROPER or name.mention is None:
            found.append((mention, name))
    return sorted(
        (mention.start_char, writer.spelt_out(name))
        for mention, name in found
        if name.kind <= Kind.COMMON and not _BLAND.issuperset(_WORD.findall(name.text.lower()))
    )
