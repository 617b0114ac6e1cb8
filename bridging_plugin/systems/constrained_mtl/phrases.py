"""Mentions as a constraint sees them: their words, and on request their syntax.

All of it follows from the tokens, the syntax and the spans. Nothing else of a mention is read, so
one from a corpus looks just like one that the detector has found.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.network.inputs import Words
from bridging_plugin.network.layers import Spans
from bridging_plugin.systems.rules.phrases import read_phrases, read_tokens

Parse = Callable[[Document, str | None], Document]
"""Gives a document its syntax, if need be with the spaCy pipeline that is named."""


class Syntax(NamedTuple):
    tags: tuple[str, ...]
    lemmas: tuple[str, ...]
    names: tuple[str, ...]
    """All three have a value per token. A name is a named entity's label, or the empty string."""
    head: int
    """The head's place among those tokens."""
    function: str
    """`subject`, `object` or the empty string."""
    relation: str | None
    governor: str | None
    """The head's dependency relation, and the word that it depends on."""
    tree: str | None
    """The sentence's bracketed tree."""


@dataclass(frozen=True, eq=False)
class Phrase:
    start: int
    end: int
    head: str
    """The word that `Pairs.same_head` compares. It is guessed without a parse."""
    _index: int = field(repr=False)
    _text: "Phrases" = field(repr=False)

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return tuple(self._text.document.tokens[self.start : self.end])

    @cached_property
    def before(self) -> tuple[str, ...]:
        """The sentence up to the mention."""
        document = self._text.document
        return tuple(document.tokens[document.sentence_span(self.start, self.end)[0] : self.start])

    @cached_property
    def after(self) -> tuple[str, ...]:
        document = self._text.document
        return tuple(document.tokens[self.end : document.sentence_span(self.start, self.end)[1]])

    def syntax(self, parser: str | None = None) -> Syntax:
        """From the document's own syntax, or else from a spaCy pipeline: by default the rules'."""
        return self._text.syntax(parser)[self._index]


class Phrases:
    """One document's mentions, in text order. Nothing is worked out until a constraint asks."""

    def __init__(self, document: Document, words: Words, spans: Spans, parse: Parse) -> None:
        self._document, self._words, self._spans, self._parse = document, words, spans, parse
        self._syntax: dict[str | None, list[Syntax]] = {}

    @cached_property
    def document(self) -> Document:
        """Without mentions or a user's own keys, either of which may tell of gold labels."""
        return replace(self._document, mentions=None, extra={})

    @cached_property
    def all(self) -> tuple[Phrase, ...]:
        columns = (*self._spans, self._words.head_tokens(self._spans))
        rows = enumerate(zip(*(column.tolist() for column in columns), strict=True))
        tokens = self.document.tokens
        return tuple(Phrase(start, end, tokens[head], n, self) for n, (start, end, head) in rows)

    def syntax(self, parser: str | None) -> list[Syntax]:
        if parser not in self._syntax:
            spans = [Mention(phrase.start, phrase.end) for phrase in self.all]
            self._syntax[parser] = _read_syntax(self._parse(self.document, parser), spans)
        return self._syntax[parser]


def _read_syntax(document: Document, mentions: list[Mention]) -> list[Syntax]:
    dependencies = list(chain.from_iterable(document.dependencies or ()))
    found = []
    for phrase in read_phrases(document, read_tokens(document), mentions):
        head = phrase.start + phrase.head_offset
        governor, relation = dependencies[head] if dependencies else (None, None)
        _, tags, lemmas, names = zip(*phrase.tokens, strict=True)
        word = None if governor is None else document.tokens[governor]
        tree = (document.parses[phrase.sentence] or None) if document.parses else None
        found.append(
            Syntax(tags, lemmas, names, phrase.head_offset, phrase.function, relation, word, tree)
        )
    return found
