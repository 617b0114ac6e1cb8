"""Eighteen ordered rules for the sixteen classes of Nissim et al. (2004), after Rahman and Ng.

The classes are Switchboard's on any corpus: the SVM learns what each rule means for its own.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from bridging_plugin.systems.rules import lexicon
from bridging_plugin.systems.rules import words as rule_words
from bridging_plugin.systems.rules.phrases import Phrase
from bridging_plugin.systems.status_baselines import words
from bridging_plugin.systems.status_baselines.chains import (
    Antecedent,
    find_antecedents,
    person,
    preceding,
)
from bridging_plugin.systems.status_baselines.reading import (
    Reading,
    determiner,
    follows_change,
    form,
    is_comparative,
    is_set_element,
)
from bridging_plugin.systems.status_baselines.relations import Relation

_STEM = 5
"""A noun and a verb that share this many first letters count as related."""


class _Case:
    """A mention, and the conditions on it. Each may assume that no earlier rule has fired."""

    def __init__(self, phrase: Phrase, reading: Reading, antecedents: list[Antecedent | None]):
        self.phrase, self.reading, self.antecedents = phrase, reading, antecedents
        self.antecedent = antecedents[phrase.index]

    def speaker_or_hearer(self) -> bool:
        return person(self.phrase) in ("i", "you") and not self.antecedent

    def generic_possessive(self) -> bool:
        if self.phrase.text not in ("your", "their") or not self.antecedent:
            return False
        earlier = self.antecedent.phrase
        return person(earlier) == "you" or (
            person(earlier) == "they" and not self.antecedents[earlier.index]
        )

    def generic_pronoun(self) -> bool:
        return person(self.phrase) in ("we", "they") and not self.antecedent

    def relative_pronoun(self) -> bool:
        return len(self.phrase.tokens) == 1 and self.phrase.head.is_wh_word

    def bound_pronoun(self) -> bool:
        return (
            self.antecedent is not None
            and self.antecedent.sieve == "pronoun"
            and self.antecedent.phrase.first.word in words.UNIVERSALS
        )

    def pronoun_or_same_string(self) -> bool:
        return self.antecedent is not None and self.antecedent.sieve in ("pronoun", "string")

    def otherwise_coreferent(self) -> bool:
        return self.antecedent is not None

    def unchained_pronoun(self) -> bool:
        return form(self.phrase) == "pronoun"

    def possessed(self) -> bool:
        return determiner(self.phrase) == "possessive" or any(
            child.before[-1].word == "of" for child in self._known(Relation.PREPOSITIONAL)
        )

    def known_conjunct(self) -> bool:
        return bool(self._known(Relation.CONJUNCT))

    def value(self) -> bool:
        is_measure = self.phrase.lemma in rule_words.PERCENT or self.phrase.lemma == "degree"
        has_number = any(token.tag == "CD" for token in self.phrase.tokens)
        return has_number and (is_measure or follows_change(self.phrase))

    def set_marker(self) -> bool:
        return is_comparative(self.phrase) or is_set_element(self.phrase)

    def part(self) -> bool:
        lemma = self.phrase.lemma
        has_wholes = lemma in lexicon.table("wholes")
        return has_wholes and any(lexicon.is_part_of(lemma, noun) for noun in self._nouns)

    def same_kind(self) -> bool:
        synonyms = lexicon.lookup("synonyms", self.phrase.lemma)
        is_repeated = self.reading.same_head[self.phrase.index].times > 0
        return is_repeated or (bool(synonyms) and not self._nouns.isdisjoint(synonyms))

    def situation(self) -> bool:
        return self._is_plain_definite and any(
            lexicon.connectivity(self.phrase.lemma, noun) is not None for noun in self._nouns
        )

    def after_its_verb(self) -> bool:
        start, stem = self.phrase.start, self.phrase.lemma[:_STEM]
        return self._is_plain_definite and any(
            token.tag.startswith("VB") and token.lemma[:_STEM] == stem
            for token in self.reading.tokens[max(0, start - 100) : start]
        )

    def generally_known(self) -> bool:
        return form(self.phrase) == "proper" or self.phrase.lemma in words.UNIQUE_NOUNS

    def otherwise(self) -> bool:
        return True

    def _known(self, relation: Relation) -> list[Phrase]:
        """The children of this kind that corefer with an earlier mention, or are names."""
        return [
            child
            for own, child in self.reading.children.get(self.phrase.index, ())
            if own == relation and (self.antecedents[child.index] or form(child) != "common")
        ]

    @property
    def _is_plain_definite(self) -> bool:
        return form(self.phrase) == "common" and determiner(self.phrase) == "definite"

    @cached_property
    def _nouns(self) -> set[str]:
        earlier = preceding(self.phrase, self.reading)
        return {phrase.head.concept for phrase in earlier if phrase.head.is_noun}


class Rule(NamedTuple):
    condition: Callable[[_Case], bool]
    status: str

    @property
    def name(self) -> str:
        return self.condition.__name__


RULES = (
    Rule(_Case.speaker_or_hearer, "old/general"),
    Rule(_Case.generic_possessive, "old/ident_generic"),
    Rule(_Case.generic_pronoun, "old/generic"),
    Rule(_Case.relative_pronoun, "old/relative"),
    Rule(_Case.bound_pronoun, "med/bound"),
    Rule(_Case.pronoun_or_same_string, "old/ident"),
    Rule(_Case.otherwise_coreferent, "old/ident"),
    Rule(_Case.unchained_pronoun, "old/event"),
    Rule(_Case.possessed, "med/poss"),
    Rule(_Case.known_conjunct, "med/aggregation"),
    Rule(_Case.value, "med/func_value"),
    Rule(_Case.set_marker, "med/set"),
    Rule(_Case.part, "med/part"),
    Rule(_Case.same_kind, "med/set"),
    Rule(_Case.situation, "med/situation"),
    Rule(_Case.after_its_verb, "med/event"),
    Rule(_Case.generally_known, "med/general"),
    Rule(_Case.otherwise, "new"),
)


def first_rules(reading: Reading) -> list[Rule]:
    """For each mention, the first rule that fires."""
    antecedents = find_antecedents(reading)
    cases = (_Case(phrase, reading, antecedents) for phrase in reading.phrases)
    return [next(rule for rule in RULES if rule.condition(case)) for case in cases]
