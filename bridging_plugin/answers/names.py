"""A short name for each entity, taken from its best mention, and how far it can be trusted."""

from bisect import bisect_right
from collections import Counter
from enum import IntEnum
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from bridging_plugin.answers.phrases import LONGEST_CORE, core_end, guess_head, is_clause, is_plural
from bridging_plugin.core.document import BridgingLink, Document, Entity, Mention
from bridging_plugin.text import lexicon
from bridging_plugin.text.heads import find_head
from bridging_plugin.text.lexicon import FIRST_PERSON, GENDERS, PRONOUNS
from bridging_plugin.text.outline import Turn, turns
from bridging_plugin.text.spelling import plain_word

SHORT = 7
"""A name of no more tokens than this may keep an *of*-phrase. A longer clause is cut here."""
NEARLY_AS_SURE = 0.8
"""The entity's name is preferred while its score is this share of the nearest name's."""

_PROBABLE = 0.5
_QUOTES = frozenset('"“”')
_CLOSERS = {'"': '"', "“": "”", "‘": "’", "'": "'", "(": ")", "[": "]"}
_NAMED_TYPES = ("person", "place", "organization")


class Kind(IntEnum):
    """What a mention offers as a name, best first."""

    PROPER = 0
    COMMON = 1
    CLAUSE = 2
    VAGUE = 3
    PRONOUN = 4


class Name(NamedTuple):
    text: str
    kind: Kind
    noun: str
    """The last word before any *of*."""
    plural: bool
    mention: Mention | None = None
    """Where it was taken from; `None` for the context or a speaker."""
    opens_sentence: bool = False
    """Whether its first capital is there for that reason alone."""

    @classmethod
    def given(cls, text: str) -> "Name":
        """The name of something in the context."""
        words = text.replace(",", " ,").split() or [text]
        noun = words[core_end(words) - 1]
        is_common = words[0].lower() in lexicon.DETERMINERS or text.islower()
        kind = Kind.COMMON if is_common else Kind.PROPER
        return cls(text, kind, noun, is_plural(noun), None, is_common)


class Names:
    """The names of one document's mentions and entities, each worked out when it is first used."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._given = document.context.names if document.context else {}
        self.clusters = document.clusters
        self._cluster_of = {m: cluster for cluster in self.clusters for m in cluster}
        self._best: dict[Mention, Name] = {}

    def cluster(self, mention: Mention) -> list[Mention]:
        return self._cluster_of[mention]

    def of_entity(self, mention: Mention) -> Name:
        cluster = self.cluster(mention)
        if cluster[0] not in self._best:
            self._best[cluster[0]] = self._choose(cluster)
        return self._best[cluster[0]]

    def of_antecedent(self, link: BridgingLink) -> Name:
        if link.antecedent is not None:
            return self.of_entity(link.antecedent)
        if link.context_entity is not None:
            return Name.given(link.antecedent_name or "")
        text = self._document.text_of(*link.antecedent_extent[0])
        return Name(text, Kind.CLAUSE, text, False)

    def certainty(self, mention: Mention) -> float:
        """The probability that a mention corefers with the first of its entity."""
        is_first = self.cluster(mention)[0] is mention and mention.entity not in self._given
        return 1.0 if is_first or mention.coreference_score is None else mention.coreference_score

    def of_mention(self, mention: Mention) -> Name:
        document = self._document
        start, end = mention.extent[0]
        words = plain_words(document, mention)
        if is_clause(words):
            text = document.text_of(start, min(end, start + SHORT)) + " …" * (end - start > SHORT)
            return Name(one_line(text), Kind.CLAUSE, words[guess_head(words)], False, mention)
        core = core_end(words)
        noun = words[core - 1]
        last = _name_end(words, core) - 1
        # Our tokenizer parts a possessive from its noun, but a caller's may not.
        text = document.text_of(start, start + last + 1)
        text = text.removesuffix("'s").removesuffix("’s") or text
        opens = self._has_needless_capital(words[:core], mention)
        head = guess_head(words)
        in_name = noun.isupper() or (core > 1 and noun.istitle())  # "Nova One"
        if core == 1 and noun.lower() in PRONOUNS and noun not in ("US", "IT", "WHO"):
            kind = Kind.PRONOUN
        elif noun.lower() in lexicon.VAGUE and not in_name and "of" not in words:
            kind = Kind.VAGUE
        elif not words[head].islower() and words[head][:1].isalpha() and (head or not opens):
            kind = Kind.PROPER
        else:
            kind = Kind.COMMON
        plural = "and" in words[head:core] or is_plural(words[head])
        if noun.lower() in lexicon.MEASURES - {"one", "each"}:  # "a lot of boats"
            plural |= is_plural(words[last])
        return Name(one_line(text), kind, noun, plural, mention, opens)

    def may_be_common(self, name: Name) -> bool:
        """Whether nothing shows if its capital is a name's, as in *Passengers waited*."""
        source, (first, *rest) = name.mention, name.text.split()
        if source is None or name.opens_sentence or not first.istitle():
            return False
        if not self._opens_sentence(source):
            return False
        if self._document.tokens[source.start] in self._inner_words or "".join(rest[:1]).istitle():
            return False
        return name.plural or bool(rest) or entity_type(source) not in (None, *_NAMED_TYPES)

    def voice(self, mention: Mention) -> tuple[int, int]:
        """Its turn and its quotation, if any. Where these differ, *my* may be someone else's."""
        quotes = self._quotes[mention.start]
        turn = bisect_right(self._turns, mention.start, key=lambda turn: turn.start)
        return turn, quotes * (quotes % 2)

    def _choose(self, cluster: list[Mention]) -> Name:
        """The earliest of the best kind, unless it probably belongs to another entity."""
        if cluster[0].entity in self._given:
            return Name.given(self._given[cluster[0].entity])

        def rank(name: Name) -> tuple[bool, bool, Kind]:
            assert name.mention is not None
            return name.kind > Kind.CLAUSE, self.certainty(name.mention) < _PROBABLE, name.kind

        best = min(map(self.of_mention, cluster), key=rank)
        if best.kind is Kind.PRONOUN:
            own = next((m for m in cluster if m.text.lower() in FIRST_PERSON), None)
            if own is not None and (speaker := self._speaker(own.start)):
                return Name(speaker, Kind.PROPER, speaker, False)
        return best

    def _has_needless_capital(self, words: list[str], mention: Mention) -> bool:
        """Whether the first of these words would have no capital inside a sentence."""
        first = words[0].lower()
        if words[0] != first.capitalize() or first == "i":
            return False
        if first in lexicon.DETERMINERS | PRONOUNS:
            return True
        if not self._opens_sentence(mention):
            return False
        if first in lexicon.QUANTIFIERS:
            return True
        if words[0] in self._inner_words or (len(words) > 1 and words[1].istitle()):
            return False
        if first in self._inner_words or first in lexicon.ADJECTIVES | lexicon.IRREGULAR_PLURALS:
            return True
        type = mention.attributes.get("entity_type", "person")
        return type not in _NAMED_TYPES and is_plural(first)

    def _opens_sentence(self, mention: Mention) -> bool:
        return mention.start == self._document.sentence_span(mention.start, mention.end)[0]

    def _speaker(self, token: int) -> str | None:
        index = bisect_right(self._turns, token, key=lambda turn: turn.start) - 1
        if index < 0 or (self._quotes[token] - self._quotes[self._turns[index].start]) % 2:
            return None
        return self._turns[index].speaker

    @cached_property
    def _inner_words(self) -> set[str]:
        return {word for sentence in self._document.sentences for word in sentence[1:]}

    @cached_property
    def _quotes(self) -> list[int]:
        return list(accumulate((token in _QUOTES for token in self._document.tokens), initial=0))

    @cached_property
    def _turns(self) -> list[Turn]:
        """A label that comes once and is no person is a heading, such as "Pros:"."""
        found, mentions = turns(self._document), self._document.mentions or ()
        counts = Counter(turn.speaker for turn in found)
        people = {(m.start, m.end) for m in mentions if entity_type(m) == "person"}
        return [
            turn
            if turn.label is None or turn.label in people or counts[turn.speaker] > 1
            else Turn(turn.start, None)
            for turn in found
        ]


class Referent(NamedTuple):
    name: Name
    score: float


class Referents:
    """Which name to write for a mention.

    A long chain of mentions often joins two entities by one weak step. So the name of the whole
    entity is used only where the way to it is sure. Otherwise the nearest noun gives the name.
    """

    def __init__(self, names: Names) -> None:
        self._names = names
        self._nearest: dict[Mention, Name] = {}
        """For each mention, the last of its entity, up to and with itself, that has a noun."""
        self._genders: dict[Mention, Counter[object]] = {}
        self._telling: dict[Mention, Name] = {}
        """For each entity, its first probable name that is more than a stand-in."""
        for cluster in names.clusters:
            nearest = None
            for mention in cluster:
                own = names.of_mention(mention)
                if nearest := own if own.kind <= Kind.COMMON else nearest:
                    self._nearest[mention] = nearest
                is_telling = nearest is own and own.noun.lower() not in lexicon.STAND_INS
                if is_telling and names.certainty(mention) >= _PROBABLE:
                    self._telling.setdefault(cluster[0], own)
            self._genders[cluster[0]] = Counter(GENDERS.get(m.text.lower()) for m in cluster)

    def of(self, mention: Mention) -> Referent | None:
        """`None` if its entity has no noun for a name, or none that agrees with a pronoun."""
        if mention.reviewed_by is not None and mention.coreference_score is not None:
            name = self.name_for(mention, mention)
            return name and Referent(name, mention.coreference_score)
        whole, nearest = self._names.of_entity(mention), self._nearest.get(mention)
        certainty = self._names.certainty(mention)
        options = [Referent(whole, certainty * self._certainty(whole))]
        if nearest is not None:
            # Both certainties are of reaching the entity's start; their ratio is of this stretch.
            base = self._certainty(nearest)
            local = 1.0 if certainty >= base else certainty / base
            if nearest.noun.casefold() in whole.text.casefold().split():
                options = [Referent(whole, local)]
            options.append(Referent(nearest, local))
        options = [own for own in options if self._fits(mention, own.name)]
        best = max((option.score for option in options), default=0.0)
        return next((own for own in options if own.score >= NEARLY_AS_SURE * best), None)

    def to_write(self, pronoun: Mention) -> Referent | None:
        """As `of`, but a description gives way to a nearer one that probably means something else.

        Sharing a noun is no proof: after *old boats* and then *boats*, *they* need not be old.
        The name is a `telling` one, but one that a reviewer has seen and chosen stays.
        """
        referent, nearest = self.of(pronoun), self._nearest.get(pronoun)
        if not referent or not nearest or pronoun.reviewed_by or referent.name.kind is Kind.PROPER:
            return referent
        is_apart = self._certainty(nearest) < _PROBABLE and agrees(pronoun, nearest)
        name = nearest if is_apart else referent.name
        telling = self.telling(name, pronoun)
        return Referent(telling if agrees(pronoun, telling) else name, referent.score)

    def to_link(self, antecedent: Mention) -> Referent | None:
        """As `of`, with a `telling` name."""
        referent = self.of(antecedent)
        return referent and Referent(self.telling(referent.name, antecedent), referent.score)

    def telling(self, name: Name, mention: Mention) -> Name:
        """*This product* gives way to a name of the mention's entity that says what it is."""
        if name.noun.lower() not in lexicon.STAND_INS:
            return name
        return self._telling.get(self._names.cluster(mention)[0], name)

    def name_for(self, pronoun: Mention, mention: Mention) -> Name | None:
        """The name for a pronoun that is known to refer to what was last called `mention`."""
        names = [self._names.of_entity(mention)]
        if (nearest := self._nearest.get(mention)) is not None:
            referent = (
                nearest.mention and not nearest.mention.reviewed_by and self.of(nearest.mention)
            )
            names = [referent.name if referent else nearest, nearest, *names]
        return next((name for name in names if agrees(pronoun, name)), None)

    def _certainty(self, name: Name) -> float:
        return 1.0 if name.mention is None else self._names.certainty(name.mention)

    def _fits(self, mention: Mention, name: Name) -> bool:
        """Whether it agrees, and a *he* or *she* is what the entity is usually called."""
        gender = GENDERS.get(mention.text.lower())
        counts = self._genders[self._names.cluster(mention)[0]]
        is_usual = counts[gender] == max(counts[lexicon.HE], counts[lexicon.SHE])
        return agrees(mention, name) and (is_usual or gender not in (lexicon.HE, lexicon.SHE))


def agrees(mention: Mention, name: Name) -> bool:
    """Whether it is a name at all, and agrees with a pronoun in number and animacy."""
    gender = GENDERS.get(mention.text.lower())
    if name.kind > Kind.COMMON or gender is None:
        return name.kind <= Kind.COMMON
    type = entity_type(name.mention)
    if gender is lexicon.THEY:
        return name.plural or name.kind is Kind.COMMON or type in (None, "organization")
    if name.plural and name.kind is Kind.COMMON:
        return False
    return type != "person" if gender is lexicon.IT else type in (None, "person", "animal")


def entity_type(mention: Mention | None) -> str | None:
    type = None if mention is None else mention.attributes.get("entity_type")
    return type if isinstance(type, str) else None


def plain_words(document: Document, mention: Mention) -> list[str]:
    """As many of a mention's words as can matter to its head and name."""
    start, end = mention.extent[0]
    return list(map(plain_word, document.tokens[start : min(end, start + LONGEST_CORE)]))


def noun_end(document: Document, mention: Mention) -> int:
    """The token after a mention's noun."""
    return mention.start + core_end(plain_words(document, mention))


def one_line(text: str) -> str:
    return " ".join(text.split())


def _name_end(words: list[str], core: int) -> int:
    """The core, with an *of*-phrase that is needed or short, and with its closing quote."""
    end, joint = core, words[core : core + 1]
    if rest := words[core + 1 :]:
        longer = core + 1 + core_end(rest)
        needed = words[core - 1].lower() in lexicon.MEASURES
        in_name = words[core - 1].istitle() and words[longer - 1].istitle()
        if joint == ["of"]:
            end = longer if needed or in_name or longer <= SHORT else core
        elif joint in (["for"], ["the"]) and in_name and longer == len(words):
            end = longer
    if end < len(words) and any(_CLOSERS.get(word) == words[end] for word in words[:end]):
        return end + 1
    return end


def entities(document: Document) -> list[Entity]:
    names = Names(document)
    return [Entity(names.of_entity(cluster[0]).text, cluster) for cluster in names.clusters]


def antecedent_names(document: Document) -> list[str]:
    """For each link, its stored name, its entity's proper name, or else the one to insert."""
    links = document.bridging or []
    stored = [link.antecedent_name for link in links if link.antecedent_name]
    if len(stored) == len(links):
        return stored  # `Referents` would name every mention for nothing.
    names = Names(document)
    referents = Referents(names)

    def name(link: BridgingLink) -> Name:
        whole = names.of_antecedent(link)
        referent = link.antecedent and referents.to_link(link.antecedent)
        return referent.name if referent and whole.kind is not Kind.PROPER else whole

    return [link.antecedent_name or name(link).text for link in links]


def best_head(document: Document, mention: Mention) -> int:
    """The head to show to people: the mention's own, else the dependency root, else a guess."""
    if mention.head is not None:
        return mention.head
    if document.dependencies is not None or mention.minimal:
        return find_head(document, mention)
    return mention.start + guess_head(plain_words(document, mention))


def add_heads_and_names(document: Document) -> Document:
    """Complete a fresh prediction, in place."""
    for mention in document.mentions or ():
        if mention.head is None:
            mention.head, mention.head_guessed = best_head(document, mention), True
    for link, name in zip(document.bridging or (), antecedent_names(document), strict=True):
        link.antecedent_name = name
    return document
