"""Links to a text's subject, however far back its last mention is.

The ranker has learned that a far antecedent is unlikely. So it ranks a passage a second time, with
a copy of the subject's latest mention before each paragraph. The text itself is read only once, and
mentions and entities stay as they were.

The subject of a stretch is its heading, the context, the title or the largest entity.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import torch

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.systems.cascade.features import describe_pairs
from bridging_plugin.systems.cascade.network import (
    Analysis,
    CascadeNetwork,
    Choices,
    by_anaphor,
    decode_links,
)
from bridging_plugin.systems.cascade.settings import LinkSettings
from bridging_plugin.text import lexicon
from bridging_plugin.text.heads import surface_head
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
_AFTER_NOUNS = lexicon.POSTMODIFIER_OPENERS | lexicon.CONJUNCTIONS | _KINDS_OF_TEXT
_POINTING = lexicon.listed("the this these your our my a an")
_OTHERS = lexicon.listed("another other any no")
_INTANGIBLE = ("abstract", "event", "time")

Row = TypeVar("Row")

# The second ranking sees only the nearest candidates, which reach back to the subject's copy.
_CANDIDATES = 24
# A link with this score stays, if it leads no more sentences back than this.
_PLAUSIBLE = 0.15
_NEAR = 2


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


class _Row(NamedTuple):
    """A mention, and where the network's description of it is."""

    mention: Mention
    number: int
    """Counted through the batch."""
    tables: tuple[Any, ...]
    """The `Mentions`, `Vectors` and `Entities` of its passage."""
    place: int


class Topics:
    """For one batch, whose passages must come in order."""

    def __init__(
        self,
        network: CascadeNetwork,
        documents: Sequence[Document],
        outlines: Sequence[list[Heading]],
    ) -> None:
        self._network = network
        self._subjects: list[Subjects[_Row]] = list(map(Subjects, documents, outlines))
        self._done = 0

    def links(
        self, settings: LinkSettings, analysis: Analysis, mentions: list[Mention], alternatives: int
    ) -> dict[int, Choices]:
        """A passage's links, by anaphor. The second ranking counts where it picks a subject."""
        tables = (analysis.mentions, analysis.vectors, analysis.entities)
        rows = [_Row(own, self._done + n, tables, n) for n, own in enumerate(mentions)]
        self._done += len(rows)
        owners = (self._subjects[number] for number in analysis.mentions.documents.tolist())
        places = [owner.add(row.mention, row) for owner, row in zip(owners, rows, strict=True)]
        unfiltered = settings.model_copy(update={"threshold": 0})
        links = by_anaphor(decode_links(unfiltered, analysis, alternatives))
        sentences, segments = tables[0].sentences.tolist(), tables[0].segments.tolist()

        def is_local(row: int) -> bool:
            """Whether its antecedent is near, and in its paragraph or newly introduced."""
            other, score = row - links[row].distances[0], links[row].scores[0]
            return (
                other >= 0
                and segments[other] == segments[row]
                and score >= _PLAUSIBLE
                and sentences[row] - sentences[other] <= _NEAR
                and (places[other].is_indefinite or mentions[other].start >= places[row].paragraph)
            )

        if parts := [row for row in links if places[row].may_be_part and not is_local(row)]:
            order, again = self._rank_again(analysis, rows, places, parts)
            for index, own in by_anaphor(decode_links(unfiltered, again, alternatives)).items():
                anaphor, choices = order[index], [order[index - back] for back in own.distances]
                subjects = {row.mention.entity for row in places[anaphor.place].subjects}
                if choices[0].mention.entity in subjects:
                    distances = [anaphor.number - choice.number for choice in choices]
                    links[anaphor.place] = own._replace(distances=distances)
        return {row: own for row, own in links.items() if own.scores[0] >= settings.threshold}

    def _rank_again(
        self, analysis: Analysis, rows: list[_Row], places: list[Place[_Row]], parts: list[int]
    ) -> tuple[list[_Row], Analysis]:
        """The passage's rows with the copies among them, and the analysis of these `parts`."""
        order, hosts = list[_Row](), list[int]()
        for row, place in zip(rows, places, strict=True):
            own = [*(place.subjects if place.opens_stretch else ()), row]
            order += own
            hosts += [row.place] * len(own)
        mentions, vectors, entities = _gather(order)
        host = mentions.starts.new_tensor(hosts)
        is_copy = torch.cat([host[:-1] == host[1:], host.new_zeros(1).bool()])
        # A copy ends the sentence before its host. No candidate lies in another segment, since
        # the batch decides which segments share a passage.
        there = analysis.mentions
        shift = (there.starts[host] - 1 - mentions.ends) * is_copy
        mentions = mentions._replace(
            documents=(there.documents[host] << 32) + there.segments[host],
            segments=there.segments[host],
            starts=mentions.starts + shift,
            ends=mentions.ends + shift,
            sentences=there.sentences[host] - is_copy.long(),
            depths=mentions.depths * ~is_copy,
        )
        vectors = vectors._replace(chances=vectors.chances.masked_fill(is_copy, 1))
        is_part = torch.isin(host, host.new_tensor(parts)) & ~is_copy
        screen = analysis.classes.screen[:, host].masked_fill(~is_part, -torch.inf)
        pairs = describe_pairs(mentions, 0, _CANDIDATES)
        ranked = self._network.rank(mentions, vectors, entities, pairs, screen)
        classes = analysis.classes._replace(screen=screen)
        return order, analysis._replace(entities=entities, classes=classes, antecedents=ranked)


def _gather(rows: list[_Row]) -> Iterator[Any]:
    """Each kind of table, with these rows."""
    runs = [list(run) for _, run in groupby(rows, lambda row: id(row.tables))]
    indices = [torch.tensor([row.place for row in run]) for run in runs]
    for tables in zip(*(run[0].tables for run in runs), strict=True):
        columns = zip(*tables, strict=True)
        yield tables[0]._make(
            torch.cat([part[own] for part, own in zip(column, indices, strict=True)])
            for column in columns
        )
