"""Counts of which nouns bridge to which, over many documents."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bridging_plugin.answers.names import Kind, Name, Names, noun_end, one_line
from bridging_plugin.answers.phrases import is_phrase
from bridging_plugin.core.document import BridgingLink, Document
from bridging_plugin.text import lexicon

EXAMPLE_TOKENS = 6
"""On either side of the anaphor, and at either end of a long one, at most."""

# With no other name, as in "Love it!", these count for the context.
_THE_THING = lexicon.IT | {"this"}


class Example(NamedTuple):
    score: float
    document: str
    text: str


@dataclass
class Pair:
    links: int = 0
    documents: int = 0
    types: Counter[str] = field(default_factory=Counter)
    examples: list[Example] = field(default_factory=list)
    """Those with the highest scores."""


class Pairs:
    """Nouns with the same `singular` count as one, and are shown in their commonest spelling."""

    def __init__(self, singular: Callable[[str], str], examples: int) -> None:
        self._singular = singular
        self._examples = examples
        self._pairs: dict[tuple[str, str], Pair] = defaultdict(Pair)
        self._spellings: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
        """An antecedent has one spelling in all its rows, and an anaphor has its row's."""

    def add(self, document: Document, links: list[BridgingLink]) -> None:
        names, context, seen = Names(document), document.context, set()
        counted = set()  # "The cable" and "the cable they include" may both be linked.
        for link in sorted(links, key=lambda link: -(link.score or 0)):
            antecedent = names.of_antecedent(link)
            if antecedent.text.lower() in _THE_THING and context and is_phrase(context.text):
                antecedent = Name.given(one_line(context.text))
            whole, whole_shown = self._key(antecedent)
            part, part_shown = self._key(names.of_mention(link.anaphor))
            place = noun_end(document, link.anaphor), whole
            if place in counted:
                continue
            counted.add(place)
            key = whole, part
            self._spellings[whole, None][whole_shown] += 1
            self._spellings[key][part_shown] += 1
            pair = self._pairs[key]
            pair.links += 1
            pair.documents += key not in seen
            seen.add(key)
            pair.types.update(link.types)
            insort(pair.examples, _example(document, link), key=lambda example: -example.score)
            del pair.examples[self._examples :]

    def __iter__(self) -> Iterator[tuple[str, str, Pair]]:
        """Antecedent, anaphor and counts. The commonest antecedent's rows come first."""
        totals = Counter[str]()
        for (antecedent, _), pair in self._pairs.items():
            totals[antecedent] += pair.links
        pairs = self._pairs
        for key in sorted(pairs, key=lambda k: (-totals[k[0]], k[0], -pairs[k].links, k[1])):
            antecedent, anaphor = (
                self._spellings[own].most_common(1)[0][0] for own in ((key[0], None), key)
            )
            yield antecedent, anaphor, pairs[key]

    def _key(self, name: Name) -> tuple[str, str]:
        """A key and its spelling. Only a proper name and the context stay whole."""
        if name.kind is Kind.PROPER or name.mention is None:
            shown, key = name.text, name.text.casefold()
        elif name.kind is Kind.PRONOUN:
            shown = key = "I" if name.noun == "I" else name.noun.lower()
        else:
            shown = _noun(name)
            key = self._singular(shown) if name.plural else shown
        return key, shown


def _noun(name: Name) -> str:
    """With the word before it in a compound such as *battery life* or *charging port*."""
    noun, words = name.noun.lower(), name.text.lower().split()
    if noun in words[1:]:
        before = words[words.index(noun, 1) - 1]
        is_plain = before.isalpha() and before not in lexicon.DETERMINERS | lexicon.ADJECTIVES
        if is_plain and (noun in lexicon.BLAND_NOUNS or before.endswith("ing")):
            return f"{before} {noun}"
    return noun


def _example(document: Document, link: BridgingLink) -> Example:
    anaphor = link.anaphor
    first, last = document.sentence_span(anaphor.start, anaphor.end)
    start, end = max(first, anaphor.start - EXAMPLE_TOKENS), min(last, anaphor.end + EXAMPLE_TOKENS)
    pieces = ["… " * (start > first)]
    left_out = range(anaphor.start + EXAMPLE_TOKENS, anaphor.end - EXAMPLE_TOKENS)
    is_long = len(left_out) > EXAMPLE_TOKENS
    shown = [*range(start, left_out.start), *range(left_out.stop, end)] if is_long else None
    for token in shown or range(start, end):
        if is_long and token == left_out.stop:
            pieces.append(" … ")
        opening, closing = "[" * (token == anaphor.start), "]" * (token == anaphor.end - 1)
        pieces.append(document.gap(token) + opening + document.tokens[token] + closing)
    return Example(link.score or 0.0, document.id, one_line("".join(pieces)) + " …" * (end < last))
