"""What each stretch of a document is about: its heading, context, title or largest entity."""

from bisect import bisect_right
from collections import Counter
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.text import lexicon as lexicon
from bridging_plugin.text.heads import surface_head
from bridging_plugin.text.lexicon import POSTMODIFIER_OPENERS
from bridging_plugin.text.outline import Heading, paragraphs, title

# In tokens.
_STRETCH = 50
_SHORT_TEXT = 100
_HALF_LIFE = 500
# Three mentions of an entity, not far apart.
_LARGE = 2.5

_KINDS_OF_TEXT = lexicon.listed(
    """manual guide handbook booklet instructions instruction notes user owner operator operating
    installation service quick review overview introduction faq"""
)
_AFTER_NOUNS = POSTMODIFIER_OPENERS | lexicon.CONJUNCTIONS | _KINDS_OF_TEXT
_POINTING = lexicon.listed("the this these your our my a an")
_OTHERS = lexicon.listed("another other any no")
_INTANGIBLE = ("abstract", "event", "time")

Row = TypeVar("Row")


class _Seen(NamedTuple, Generic[Row]):
    row: Row
    mention: Mention
    noun: str
    type: str | None


class Place(NamedTuple, Generic[Row]):
    """How a mention stands to the subject."""

    subjects: list[Row]
    """Each one's last mention before this stretch, unless that is in the previous sentence."""
    opens_stretch: bool
    may_be_part: bool
    """Whether it is definite, and of a kind that a subject can have."""
    is_indefinite: bool
    paragraph: int
    """The token at which its paragraph starts."""


class _Scope(Generic[Row]):
    """The text under a heading, and how it mentions the heading's nouns."""

    def __init__(self, words: list[str], level: int) -> None:
        self.level = level
        """0 for the title or the context."""
        self._nouns = {
            word
            for word, after in pairwise([*map(str.lower, words), ""])
            if word not in _KINDS_OF_TEXT and (after in _AFTER_NOUNS or not after[:1].isalnum())
        }
        self._latest: dict[str, _Seen[Row]] = {}
        self._pointed_at: Counter[str] = Counter()

    def add(self, seen: _Seen[Row], opener: str) -> None:
        if seen.noun in self._nouns and opener not in _OTHERS:
            self._latest[seen.noun] = seen
            self._pointed_at[seen.noun] += opener in _POINTING

    def subject(self) -> _Seen[Row] | None:
        """A section's must be a thing and have had an article, unlike *Cleaning* or *Safety*."""

        def signs(seen: _Seen[Row]) -> tuple[int, bool]:
            return self._pointed_at[seen.noun], seen.type not in _INTANGIBLE

        enough = all if self.level else any
        return max((s for s in self._latest.values() if enough(signs(s))), key=signs, default=None)


class Subjects(Generic[Row]):
    """For one document, whose mentions must be added in text order, each with the caller's row."""

    def __init__(self, document: Document, headings: list[Heading]) -> None:
        self._document = document
        self._ahead = headings[::-1]
        self._title = title(headings)
        self._paragraphs = paragraphs(document, headings)
        self._scopes: list[_Scope[Row]] = []
        if document.context is not None:  # It is the first paragraph.
            self._scopes.append(_Scope(document.tokens[: self._paragraphs[1]], 0))
        self._weights: dict[object, tuple[float, int]] = {}
        """For each entity, its faded count of mentions, and the token at which it had that."""
        self._largest: _Seen[Row] | None = None
        self._current: list[_Seen[Row]] = []
        self._stretch = 0

    def add(self, mention: Mention, row: Row) -> Place[Row]:
        document, tokens = self._document, self._document.tokens
        while self._ahead and self._ahead[-1].start < mention.end:
            self._enter(self._ahead.pop())
        # A stretch is a paragraph, or a few sentences of a long one.
        paragraph = self._paragraphs[bisect_right(self._paragraphs, mention.start) - 1]
        sentence = document.sentence_of_token[mention.start]
        start = max(paragraph, document.sentence_starts[sentence])
        if opens := paragraph > self._stretch or start >= self._stretch + _STRETCH:
            self._stretch, self._current = start, self._choose(sentence)
        opener = tokens[mention.start].lower()
        noun = tokens[surface_head(tokens, mention.start, mention.end)].lower()
        seen = _Seen(row, mention, noun, mention.attributes.get("entity_type"))
        for scope in self._scopes:
            scope.add(seen, opener)
        if noun not in lexicon.PRONOUNS and seen.type in ("object", "place"):
            self._count(seen)
        may_be_part = opener == "the" and any(_may_have(own, seen) for own in self._current)
        rows = [subject.row for subject in self._current]
        return Place(rows, opens, may_be_part, opener in ("a", "an"), paragraph)

    def _enter(self, heading: Heading) -> None:
        level = 0 if heading is self._title else heading.level
        words = self._document.tokens[heading.start : heading.end]
        self._scopes = [*(own for own in self._scopes if own.level < level), _Scope(words, level)]

    def _choose(self, sentence: int) -> list[_Seen[Row]]:
        found = [seen for scope in self._scopes if (seen := scope.subject())]
        if not found and self._largest and self._document.sentence_starts[sentence] >= _SHORT_TEXT:
            found = [self._largest]
        # The section may be about one part of a thing. A place would draw every link to itself.
        found = [seen for seen in found[-2:-1] if seen.type == "object"] + found[-1:]
        previous = self._document.sentence_starts[max(sentence - 1, 0)]
        return [seen for seen in found if seen.mention.start < previous]

    def _count(self, seen: _Seen[Row]) -> None:
        """Mentions fade, so that a text without headings can change its subject."""
        entity, here = seen.mention.entity, seen.mention.start
        weight = 1 + self._weight(entity, here)
        self._weights[entity] = weight, here
        largest = self._largest
        if largest and entity == largest.mention.entity:
            if seen.noun == largest.noun:  # Another noun may well be a mistake of coreference.
                self._largest = seen
        elif weight >= max(_LARGE, self._weight(largest and largest.mention.entity, here)):
            self._largest = seen

    def _weight(self, entity: object, here: int) -> float:
        weight, then = self._weights.get(entity, (0.0, here))
        return weight * 0.5 ** ((here - then) / _HALF_LIFE)


def _may_have(whole: _Seen[Row], part: _Seen[Row]) -> bool:
    """A mower has *the blade* and *the serial number*, but not *the morning* or *the shade*."""
    if part.noun == whole.noun or part.type in ("time", "event", "substance", "person"):
        return False
    return (whole.type, part.type) != ("object", "place")
