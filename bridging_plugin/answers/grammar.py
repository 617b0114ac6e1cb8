"""Where a name may stand for a pronoun, judged from the words around the two.

There is no parser to ask, so each rule errs on the side of leaving the text alone.
"""

import re
from bisect import bisect_left
from functools import cached_property

from bridging_plugin.answers.names import Kind, Name, Names, entity_type
from bridging_plugin.core.document import Document, Mention
from bridging_plugin.text import lexicon
from bridging_plugin.text.lexicon import GENDERS, POSSESSIVE_MARKERS

CONTRACTIONS = {"'re": " are", "'ve": " have", "'ll": " will", "'s": ""}
"""Those that can follow a name, and how they are then written, if differently."""

_BE = r"((\w+ly|'s|s|'ll|'d|is|was|will|would|may|might|can|could|has|had|be|been|not|n't|just) )+"
_DEGREE = r"((so|very|too|quite|still|also|always|now|getting|started|starts|to|a) )*"
# What follows an *it* that stands for nothing.
_AFTER_EMPTY_IT = re.compile(
    rf"({_BE})?{_DEGREE}((rain|snow|drizzl|hail)(s|e|ed|ing)?|sunny|windy|cloudy|foggy|midnight)\b"
    rf"|{_BE}{_DEGREE}(time (to|for)|\w+ o'clock|(cold|hot|dark|warm|freezing) (outside|out))\b"
    rf"|{_BE}{_DEGREE}((im)?possible|important|necessary|best|better|hard|clear|true|likely|"
    r"obvious|shame) (that|if|to \w+ (the|a|an|my|your))\b"
    r"|(seem|appear|turn)(s|ed) (that|out that|as if|like (i|you|we|they|he|she))\b"
)
_FLOATING = lexicon.QUANTIFIERS - {"another", "more", "some", "much", "one"}
_AFTER_OBJECTS = lexicon.POSTMODIFIER_OPENERS | lexicon.CONJUNCTIONS | lexicon.DETERMINERS
_NOT_IN_NAMES = (
    lexicon.AUXILIARIES | lexicon.PRONOUNS | lexicon.listed("em uh um how why")
) - POSSESSIVE_MARKERS
_DOING = lexicon.listed("do does did done doing try tries tried trying at")
_MASSES = ("substance", "abstract")
_GIVING = re.compile(r"g[ai]v(e[sn]?|ing)|(send|tell|show|offer|bring)(s|ed|ing)?|sent|told|bought")
_PERSONAL = lexicon.listed("my our your")


class Grammar:
    def __init__(self, document: Document, names: Names) -> None:
        self._document, self._names = document, names
        self._ends: dict[int, int] = {}
        """Where the longest mention that opens at a token ends."""
        for mention in document.mentions or ():
            self._ends[mention.start] = max(mention.end, self._ends.get(mention.start, 0))

    def token(self, index: int) -> str:
        tokens = self._document.tokens
        return tokens[index].lower().replace("’", "'") if 0 <= index < len(tokens) else ""

    def word_end(self, token: int) -> int:
        """The token after the written word, such as *they'd've*, that this one opens."""
        offsets, end = self._document.offsets, token + 1
        while self.token(end).lstrip("'").isalpha() and offsets[end][0] == offsets[end - 1][1]:
            end += 1
        return end

    def stands_alone(self, pronoun: Mention) -> bool:
        """Whether it has a referent of its own, as it has not in *his or her* or *it snowed*."""
        at, text = pronoun.start, self._document.text
        for step in (-1, 1):
            other = GENDERS.get(self.token(at + 2 * step))
            if self.token(at + step) in ("or", "/") and other not in (
                None,
                GENDERS[self.token(at)],
            ):
                return False
        start, end = pronoun.start_char, pronoun.end_char
        if re.match(r"\w[-/)]", text[start - 2 : start]) or re.match(
            r"[-/]\w", text[end : end + 2]
        ):
            return False
        following = " ".join(map(self.token, range(at + 1, at + 9)))
        return self.token(at) != "it" or not _AFTER_EMPTY_IT.match(following)

    def is_owner(self, pronoun: Mention) -> bool:
        """*Her* is possessive where it opens a longer mention, but for one like *her and Ben*."""
        if self.token(pronoun.start) != "her":
            return self.token(pronoun.start) in lexicon.OWNERS
        following = self.token(pronoun.end)
        is_word = following[:1].isalnum() and following not in _AFTER_OBJECTS
        return following == "own" or (is_word and self._opens_more(pronoun))

    def ends_in_s(self, name: Name) -> bool:
        """Whether an *'s* may be part of the name, as in *Halloran's*, since it owns nothing."""
        source = name.mention
        if source is None or name.kind is not Kind.PROPER or entity_type(source) == "person":
            return False
        has_s = source.text.endswith(("'s", "’s")) or self.token(source.end) == "'s"
        return has_s and not self._opens_more(source)

    def can_repeat(self, name: Name, text: str, place: Mention) -> bool:
        """Whether a name, written as `text`, is a whole phrase that means the same at `place`."""
        first, *rest = words = text.lower().split()
        if first in lexicon.UNSPECIFIC | lexicon.OWNERS | {"her"} or self.ends_in_s(name):
            return False
        if (source := name.mention) is None:
            return True
        if first in _PERSONAL and self._may_change_voice(source, place, first):
            return False
        if text.count("(") != text.count(")") or text.count('"') % 2 or rest[:1] == [first]:
            return False
        if first in lexicon.POSTMODIFIER_OPENERS - lexicon.DETERMINERS:
            return False
        if name.kind is Kind.PROPER and not self._names.may_be_common(name):
            return True
        if _NOT_IN_NAMES.intersection(words[first in lexicon.DETERMINERS :]):
            return False
        if first in lexicon.DETERMINERS:
            return words[-1] not in lexicon.ADJECTIVES | lexicon.ADVERBS | _AFTER_OBJECTS
        if self._names.may_be_common(name) and place.text.islower():
            return False
        if lexicon.UNSPECIFIC.intersection(rest[:2]):  # "far too many people"
            return False
        has_owner = "'" in text or "’" in text
        return name.plural or has_owner or entity_type(source) in _MASSES or text.istitle()

    def can_replace(self, pronoun: Mention, name: Name, text: str) -> bool:
        """Whether a name that can be repeated also fits this pronoun's place in its sentence."""
        at, source = pronoun.start, name.mention
        word, before, after = self.token(at), self.token(at - 1), self.token(at + 1)
        end = self.word_end(at)
        if end > at + 1 and (end > at + 2 or after not in CONTRACTIONS):
            return False
        if after == "'s" and text.endswith("s"):
            return False
        if source is not None and source.start > at and self._describes(source, pronoun, name):
            return False
        is_firm = name.kind is Kind.PROPER and entity_type(name.mention) == "organization"
        if word == "they" and (is_firm or not name.plural):  # Its verb would not agree.
            return False
        if word in lexicon.POSSESSIVES and after in ("best", "utmost") and before in _DOING:
            return False
        if after in ("own", "who") or (after, self.token(at + 2)) == ("very", "own"):
            return False
        said = [self.token(at + step) for step in range(2, 6)]
        if after in ("is", "was", "'s", "are", "were", "'re") and name.noun.lower() in said:
            return False  # "The joke was a joke."
        if word == "her" and self.is_owner(pronoun) and _GIVING.fullmatch(before):
            return False  # "We gave her flowers."
        if self.is_owner(pronoun):  # *Their* and *its* are also slips for *there* and *it's*.
            return word[-2:] == "rs" or after not in _AFTER_OBJECTS | lexicon.AUXILIARIES
        if word == "her" and after not in lexicon.CONJUNCTIONS:
            is_object = not after.isalnum() or after.endswith("ly")
            is_object |= after in _AFTER_OBJECTS | lexicon.TRAILERS
            if self._opens_more(pronoun) or not (is_object or at + 1 in self._ends):
                return False
        is_bare = name.kind is Kind.COMMON and text.split()[0].lower() not in lexicon.DETERMINERS
        is_partitive = before == "of" and self.token(at - 2) in lexicon.MEASURES
        is_tag = before in lexicon.AUXILIARIES and after == "?"  # "It floats, doesn't it?"
        floats = word in ("it", "them") and after in _FLOATING  # "She sold them all."
        lacks_article = is_bare and (is_partitive or (word == "them" and not name.plural))
        return not (is_tag or floats or lacks_article)

    def _describes(self, source: Mention, pronoun: Mention, name: Name) -> bool:
        """Whether a later mention may be what is said of the pronoun, as in *He is a fraud*."""
        sentence = self._document.sentence_of_token
        return name.kind is Kind.COMMON or sentence[source.start] == sentence[pronoun.start]

    def _may_change_voice(self, source: Mention, place: Mention, owner: str) -> bool:
        """A thread need not say who speaks: the reply to *my parrot* says *your*."""
        if self._names.voice(source) != self._names.voice(place):
            return True
        end = self._document.sentence_span(place.start, place.end)[1]
        others = self._persons[owner != "your"]
        return bisect_left(others, source.end) < bisect_left(others, end)

    @cached_property
    def _persons(self) -> list[list[int]]:
        """The tokens that say *my*, and those that say *your*."""
        tokens = self._document.tokens
        return [[n for n, own in enumerate(tokens) if own.lower() == w] for w in ("my", "your")]

    def _opens_more(self, mention: Mention) -> bool:
        return self._ends[mention.start] > mention.end
