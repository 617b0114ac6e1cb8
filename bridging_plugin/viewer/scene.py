"""What to draw on a document's text: its own annotation, or gold against predicted.

Marks may cross, have gaps and outrun a sentence, so they are cut into properly nested pieces.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from bridging_plugin.core.document import BridgingLink, Document, Extent
from bridging_plugin.scoring import ScoreSettings, list_cases
from bridging_plugin.text.sentences import BLANK_LINE

# An arrow is a bridging link, a gold one that was not found, or part of a split antecedent.
Kind = Literal["link", "gold", "split"]

# The outcomes of an anaphor, each with its sign, name and meaning.
OUTCOMES = {
    "resolved": ("✓", "resolved", "The predicted link is right."),
    "wrong_antecedent": ("≠", "wrong antecedent", "The predicted antecedent is not the gold one."),
    "spurious": ("+", "spurious", "The predicted anaphor is none in the gold annotation."),
    "missed": ("−", "missed", "No link was predicted for this gold anaphor."),
}


@dataclass(slots=True)
class Mark:
    """A mention, a span that is only the end of a link, or an entity of the context."""

    number: int
    extent: Extent
    text: str
    sentence: int
    """Counted from 1. The context is 0, and its marks have an empty extent."""
    entity: int | None = None
    """Counted through the document; `None` where this is no mention."""
    status: str | None = None
    note: str = ""
    name: str = ""
    """Its entity's."""
    entity_type: str | None = None
    coreference_score: float | None = None


@dataclass(frozen=True, slots=True)
class Arrow:
    anaphor: Mark
    antecedent: Mark
    kind: Kind
    link: BridgingLink | None = None
    outcome: str | None = None
    """One of `OUTCOMES`, where gold is shown against predicted."""
    leads: bool = True
    """Whether it is the first of the arrows that share an outcome or a split antecedent."""
    alternatives: tuple[tuple[int, float], ...] = ()
    """The number of each one's mark, and its score."""
    sides: tuple[list[int], ...] = ()
    """With an outcome, the numbers of the predicted antecedent's mark and of the gold ones'."""

    @property
    def name(self) -> str:
        """The antecedent's: the one that the link was stored with, else its entity's."""
        return (self.link and self.link.antecedent_name) or self.antecedent.name

    @property
    def tallies(self) -> list[str]:
        """The counts that it adds to. An outcome or a split antecedent counts once."""
        if self.kind == "split":
            return ["split"] if self.leads else []
        return [self.kind, self.outcome] if self.outcome and self.leads else [self.kind]


@dataclass
class Scene:
    document: Document
    marks: dict[Extent, Mark] = field(default_factory=dict)
    context: dict[tuple[object, str], Mark] = field(default_factory=dict)
    """The context's entities that the text refers to, by key and name."""
    arrows: list[Arrow] = field(default_factory=list)

    def __post_init__(self) -> None:
        given = self.document.context.names if self.document.context else {}
        for entity, (name, mentions) in enumerate(self.document.entities):
            if (key := mentions[0].entity) in given:
                self._context_mark(key, given[key]).entity = entity
            for mention in mentions:
                mark = self.mark(mention.extent, "" if mention.referring else "non-referring")
                mark.entity, mark.name, mark.status = entity, name, mention.status or None
                mark.entity_type = mention.attributes.get("entity_type")
                mark.coreference_score = mention.coreference_score

    @property
    def totals(self) -> Counter[str]:
        return Counter(tally for arrow in self.arrows for tally in arrow.tallies)

    def mark(self, extent: Extent, note: str) -> Mark:
        """The mark on these tokens. If there is none yet, a new one with this note."""
        if extent not in self.marks:
            text = " … ".join(self.document.text_of(*part) for part in extent)
            sentence = self.document.sentence_of_token[extent[0][0]] + 1
            self.marks[extent] = Mark(self._size, extent, text, sentence, note=note)
        return self.marks[extent]

    def antecedent(self, link: BridgingLink, note: str) -> Mark:
        if link.context_entity is None:
            return self.mark(link.antecedent_extent, note)
        return self._context_mark(link.context_entity, link.antecedent_name or "")

    @property
    def _size(self) -> int:
        return len(self.marks) + len(self.context)

    def _context_mark(self, key: object, name: str) -> Mark:
        return self.context.setdefault((key, name), Mark(self._size, (), name, 0))


def annotation_scene(document: Document) -> Scene:
    scene = Scene(document)
    for link in document.bridging or ():
        ends = scene.marks[link.anaphor.extent], scene.antecedent(link, "not a mention")
        others = [(scene.marks[m.extent].number, score) for m, score in link.alternatives or ()]
        scene.arrows.append(Arrow(*ends, "link", link, alternatives=tuple(others)))
    for split in document.split_antecedents or ():
        plural = scene.marks[split.anaphor.extent]
        for index, part in enumerate(split.antecedents):
            scene.arrows.append(Arrow(plural, scene.marks[part.extent], "split", leads=index == 0))
    scene.arrows.sort(key=lambda arrow: arrow.anaphor.extent)
    return scene


def error_scene(gold: Document, predicted: Document, settings: ScoreSettings) -> Scene:
    """Gold mentions, each predicted link that is scored, and the gold links that were not found."""
    scene, unknown = Scene(gold), "not a gold mention"
    for case in list_cases(gold, predicted, settings):
        verdict = case.verdict
        anaphor = scene.mark(verdict.extent, unknown)
        anaphor.note = ", ".join(filter(None, [anaphor.note, f"predicted {case.predicted_status}"]))
        found = [] if verdict.predicted is None else [verdict.predicted]
        sides = tuple(
            [scene.antecedent(link, unknown).number for link in links]
            for links in (found, verdict.gold)
        )
        for index, link in enumerate(found if verdict.resolved else found + verdict.gold):
            ends = anaphor, scene.antecedent(link, unknown)
            kind: Kind = "link" if index < len(found) else "gold"
            scene.arrows.append(Arrow(*ends, kind, link, case.outcome, index == 0, sides=sides))
    return scene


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


def sentences(scene: Scene) -> Iterator[Sentence]:
    document, marks = scene.document, {mark.number: mark for mark in scene.marks.values()}
    # A heap of the spans yet to open. Ends are negated, so that the outer of two comes first.
    waiting = sorted((start, -end, n) for n, mark in marks.items() for start, end in mark.extent)
    for sentence, (start, end) in enumerate(pairwise(document.sentence_starts), 1):
        content: list[str | Piece | None] = []
        stack: list[Piece] = []
        for token in range(start, end):
            if token > start and document.gap(token):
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
        if content:
            opens_paragraph = bool(start and BLANK_LINE.search(document.gap(start)))
            yield Sentence(sentence, opens_paragraph, content)
