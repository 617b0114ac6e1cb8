"""From marks, which may cross, have gaps and outrun a sentence, to properly nested pieces."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bridging_plugin.core.document import Document
from bridging_plugin.text.sentences import BLANK_LINE
from bridging_plugin.viewer.scene import Mark, Scene


@dataclass(slots=True)
class Piece:
    """A run of a mark's tokens that lies in one sentence and crosses no other piece."""

    mark: Mark
    start: int
    end: int
    level: int = 0
    """How many layers of pieces lie inside it."""

    @property
    def is_first(self) -> bool:
        return self.start == self.mark.extent[0][0]

    @property
    def is_last(self) -> bool:
        return self.end == self.mark.extent[-1][1]


class Sentence(NamedTuple):
    number: int
    opens_paragraph: bool
    content: list[str | Piece | None]
    """In order: text, a piece where it opens, and `None` where the innermost open one closes."""


# Start, negated end and mark number, so that the outer of two spans sorts first.
Waiting = tuple[int, int, int]


def sentences(scene: Scene) -> Iterator[Sentence]:
    document, marks = scene.document, {mark.number: mark for mark in scene.marks.values()}
    starts, sentence_of = document.sentence_starts, document.sentence_of_token
    waiting: defaultdict[int, list[Waiting]] = defaultdict(list)
    for mark in marks.values():
        for start, end in mark.extent:
            waiting[sentence_of[start]].append((start, -end, mark.number))
    for index, words in enumerate(document.sentences):
        if words:
            start, end = starts[index : index + 2]
            content, rest = _nest(document, start, end, sorted(waiting.pop(index, [])), marks)
            if rest:
                waiting[sentence_of[end]] += rest
            yield Sentence(index + 1, bool(BLANK_LINE.search(_gap(document, start))), content)


def _nest(
    document: Document, start: int, end: int, waiting: list[Waiting], marks: dict[int, Mark]
) -> tuple[list[str | Piece | None], list[Waiting]]:
    """The content of a sentence, and what is left of its spans for the next."""
    content: list[str | Piece | None] = []
    stack: list[Piece] = []
    for token in range(start, end):
        if token > start and _gap(document, token):
            content.append(" ")
        while waiting and waiting[0][0] == token:
            _, negated_end, number = heapq.heappop(waiting)
            limit = stack[-1].end if stack else end
            if -negated_end > limit:
                heapq.heappush(waiting, (limit, negated_end, number))
            stack.append(Piece(marks[number], token, min(-negated_end, limit)))
            content.append(stack[-1])
        content.append(document.tokens[token])
        while stack and stack[-1].end == token + 1:
            inner = stack.pop()
            content.append(None)
            if stack:
                stack[-1].level = max(stack[-1].level, inner.level + 1)
    return content, waiting


def _gap(document: Document, token: int) -> str:
    """The text between a token and the one before it."""
    return document.gap(token) if token else ""
