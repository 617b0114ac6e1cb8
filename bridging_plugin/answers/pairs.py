"""Counts of which nouns bridge to which, over many documents."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bridging_plugin.answers.compounds import compound
from bridging_plugin.answers.names import Kind, Name, Names, noun_end, one_line
from bridging_plugin.answers.phrases import is_phrase, is_plural
from bridging_plugin.core.document import BridgingLink, Document, Mention
from bridging_plugin.text import lexicon
from bridging_plugin.text.spelling import plain_word

EXAMPLE_TOKENS = 6
"""On either side of the anaphor, and at either end of a long one, at most."""

_POINTING = lexicon.listed("the this these")
_THE_THING = lexicon.STAND_INS | {"one", "thing"}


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
        names, seen = Names(document), set()
        context = document.context.text if document.context else ""
        subject = Name.given(one_line(context)) if context.strip() and is_phrase(context) else None
        counted = set()  # "The cable" and "the cable they include" may both be linked.
        for link in sorted(links, key=lambda link: -(link.score or 0)):
            antecedent = names.of_antecedent(link)
            if subject and _stands_for(antecedent, subject):
                antecedent = subject
            whole, whole_shown = self._key(document, names, antecedent)
            part, part_shown = self._key(document, names, names.of_mention(link.anaphor))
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

    def _key(self, document: Document, names: Names, name: Name) -> tuple[str, str]:
        """A key and its spelling. Only a proper name and the context stay whole."""
        first, _, rest = name.text.partition(" ")
        has_determiner = bool(rest) and first.lower() in lexicon.DETERMINERS
        is_acronym = has_determiner and name.noun[:2].isupper() and name.noun.isalpha()
        is_proper = name.kind is Kind.PROPER and not is_acronym and not names.may_be_common(name)
        if name.mention is None or is_proper:
            return (rest if has_determiner else name.text).casefold(), name.text
        if name.kind is Kind.PRONOUN:
            return name.noun.lower(), "I" if name.noun == "I" else name.noun.lower()
        words = _noun(document, name.mention) if name.kind <= Kind.COMMON else [name.noun.lower()]
        *modifiers, noun = map(str.casefold, words)
        key = [*modifiers, self._singular(noun) if is_plural(noun) else noun]
        return " ".join(key).replace("-", " "), " ".join(words)


def _stands_for(name: Name, subject: Name) -> bool:
    """Whether a text about *the Brewline kettle* means that: *it*, *this kettle*, *the unit*."""
    words, known = name.text.casefold().split(), subject.text.casefold().split()
    if name.kind is Kind.PRONOUN:
        return words[0] in lexicon.IT | {"this", "these"} or (
            words[0] in lexicon.THEY and subject.plural
        )
    own = [word for word in words if word not in _POINTING]
    if len(own) == 1 < len(words) and own[0] in _THE_THING:
        return True
    is_named = name.kind is Kind.PROPER or own[-1:] == known[-1:]
    return is_named and set(known).issuperset(own)


def _noun(document: Document, mention: Mention) -> list[str]:
    """The words of its noun, which may be a compound, without a capital that opens a sentence."""
    end = noun_end(document, mention)
    text = document.text_of(mention.start, end)
    *before, noun = plain_word(text).split() or [text]
    words = [*before, noun.lstrip("\"'“‘([") or noun]
    if words[0].istitle():
        words[0] = words[0].lower()
    return [word.lower() if text.isupper() else word for word in compound(words)]


def _example(document: Document, link: BridgingLink) -> Example:
    anaphor = link.anaphor
    first, last = document.sentence_span(anaphor.start, anaphor.end)
    start, end = max(first, anaphor.start - EXAMPLE_TOKENS), min(last, anaphor.end + EXAMPLE_TOKENS)
    end += end < last and not document.gap(end)  # Not "wo" for "won't".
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
