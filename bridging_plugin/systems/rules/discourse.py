"""A document's phrases, and the searches for an antecedent that the rules share.

No search scans the whole document, so resolving takes time in proportion to its length.
An antecedent always ends before its anaphor starts.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

from bridging_plugin.core.document import Dependency, Document, Mention
from bridging_plugin.systems.rules import lexicon
from bridging_plugin.systems.rules.phrases import Phrase, Token, read_phrases, read_tokens

COMPOUND = "<compound>"
POSSESSOR = "<possessor>"

# Patterns over one letter per token. They look ahead, so that their matches may overlap.
_LETTERS = {"NN": "n", "JJ": "a", "CD": "a", "DT": "d", "IN": "p", "TO": "p", "PO": "s"}
_COMPOUND = re.compile(r"(?=(?P<modifier>n)(?P<noun>n))")
_POSSESSOR = re.compile(r"(?=(?P<modifier>n(?=s)|m)s?[an]{0,4}(?P<noun>n))")
_PREPOSITION = re.compile(r"(?=(?P<noun>n)p[dm]?[an]{0,4}(?P<modifier>n))")


class Modification(NamedTuple):
    noun: int
    link: str
    """`COMPOUND`, `POSSESSOR` or a preposition."""
    modifier: int
    """Possibly a pronoun."""


def modifications(document: Document, tokens: list[Token]) -> list[Modification]:
    """Which nouns modify which, from dependencies (Universal or spaCy's) or else from tags."""
    if document.dependencies is None:
        found = _from_tags(document, tokens)
    else:
        found = _from_dependencies(list(chain.from_iterable(document.dependencies)), tokens)
    return [modification for modification in found if tokens[modification.noun].is_noun]


def _from_dependencies(arcs: list[Dependency], tokens: list[Token]) -> Iterator[Modification]:
    for index, (head, relation) in enumerate(arcs):
        if head is None:
            continue
        grandparent, head_relation = arcs[head]
        if relation == "compound" and tokens[index].is_noun:
            yield Modification(head, COMPOUND, index)
        elif relation in ("poss", "nmod:poss"):
            yield Modification(head, POSSESSOR, index)
        elif grandparent is None:
            continue
        elif (relation, head_relation) == ("pobj", "prep"):
            yield Modification(grandparent, tokens[head].word, index)
        elif (relation, head_relation) == ("case", "nmod") and tokens[index].is_preposition:
            yield Modification(grandparent, tokens[index].word, head)


def _from_tags(document: Document, tokens: list[Token]) -> Iterator[Modification]:
    letters = "".join("m" if t.tag == "PRP$" else _LETTERS.get(t.tag[:2], "-") for t in tokens)
    for index, start in enumerate(document.sentence_starts[:-1]):
        end = document.sentence_starts[index + 1]
        for pattern, link in ((_COMPOUND, COMPOUND), (_POSSESSOR, POSSESSOR), (_PREPOSITION, "")):
            for match in pattern.finditer(letters, start, end):
                noun = match.start("noun")
                yield Modification(noun, link or tokens[noun + 1].word, match.start("modifier"))


# A window holds at most this many mentions, however long its sentences are.
WIDEST_WINDOW = 250

Keys = Callable[[Phrase], Iterable[Hashable]]


class Discourse:
    def __init__(self, document: Document, mentions: list[Mention]) -> None:
        """`document` has tags, and `mentions` are in (start, end) order."""
        self._document = document
        self._tokens = read_tokens(document)
        self._indexes: dict[Keys, dict[Hashable, list[Phrase]]] = {}
        self.phrases = read_phrases(document, self._tokens, mentions)

    def window(self, anaphor: Phrase, sentences: int) -> list[Phrase]:
        """The phrases earlier in the anaphor's sentence or in those before it, closest first."""
        first = bisect_left(self.phrases, anaphor.sentence - sentences, key=lambda p: p.sentence)
        earlier = self.phrases[max(first, anaphor.index - WIDEST_WINDOW) : anaphor.index]
        return [phrase for phrase in reversed(earlier) if phrase.end <= anaphor.start]

    def closest(
        self, anaphor: Phrase, sentences: int, *tests: Callable[[Phrase], object]
    ) -> Phrase | None:
        """The closest phrase in the window to pass the first test, else the second, and so on."""
        window = self.window(anaphor, sentences)
        return next((phrase for test in tests for phrase in window if test(phrase)), None)

    def closest_anywhere(
        self, anaphor: Phrase, keys: Keys, wanted: Iterable[Hashable]
    ) -> Phrase | None:
        """The closest phrase, at any distance, for which `keys` gives one of the `wanted` keys.

        An index is kept for each `keys`, so pass a module's function and not a fresh lambda.
        """
        if keys not in self._indexes:
            self._indexes[keys] = defaultdict(list)
            for phrase in self.phrases:
                for key in keys(phrase):
                    self._indexes[keys][key].append(phrase)
        found = []
        for key in wanted:
            phrases = self._indexes[keys].get(key, [])
            count = bisect_left(phrases, anaphor.index, key=lambda p: p.index)
            while count and phrases[count - 1].end > anaphor.start:
                count -= 1
            if count:
                found.append(phrases[count - 1])
        return max(found, key=lambda phrase: phrase.index, default=None)

    def best_connected(self, anaphor: Phrase, sentences: int) -> Phrase | None:
        """The phrase in the window with the highest connectivity; of equals, the closest."""
        scores = {
            phrase: score
            for phrase in self.window(anaphor, sentences)
            if phrase.head.is_noun
            and (score := lexicon.connectivity(anaphor.lemma, phrase.head.concept)) is not None
        }
        return max(scores, key=scores.__getitem__, default=None)

    def prominence(self, phrase: Phrase) -> tuple[int, int]:
        """Orders phrases by how many mentions have their string, and then by recency."""
        return self._frequencies[phrase.text], phrase.index

    def most_prominent_place(self, anaphor: Phrase) -> Phrase | None:
        """Among all earlier names of countries, states and cities."""
        ends, leaders = self._leading_places
        count = bisect_right(ends, anaphor.start)
        return leaders[count - 1] if count else None

    def modifiers_of(self, noun: str) -> set[str]:
        """The lemmas of the nouns that modify this one anywhere in the document."""
        return self._modifiers.get(noun, set())

    def contains_mention(self, phrase: Phrase) -> bool:
        if phrase.index and self.phrases[phrase.index - 1].start == phrase.start:
            return True
        return self._earliest_later_end[phrase.index] <= phrase.end

    @cached_property
    def _earliest_later_end(self) -> list[int]:
        ends = (phrase.end for phrase in reversed(self.phrases[1:]))
        return list(accumulate(ends, min, initial=len(self._tokens) + 1))[::-1]

    @cached_property
    def _frequencies(self) -> Counter[str]:
        return Counter(phrase.text for phrase in self.phrases)

    @cached_property
    def _leading_places(self) -> tuple[list[int], list[Phrase]]:
        """Where each place name ends, and the most prominent one up to there."""
        places = sorted((p for p in self.phrases if p.head.name == "GPE"), key=lambda p: p.end)
        leaders: list[Phrase] = []
        for place in places:
            leaders.append(max([*leaders[-1:], place], key=self.prominence))
        return [place.end for place in places], leaders

    @cached_property
    def _modifiers(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for noun, _, modifier in modifications(self._document, self._tokens):
            if self._tokens[modifier].is_noun:
                found[self._tokens[noun].lemma].add(self._tokens[modifier].lemma)
        return found


# A rule gives the antecedent of an anaphor, or `None` where it does not fire.
Rule = Callable[[Phrase, Discourse], Phrase | None]
