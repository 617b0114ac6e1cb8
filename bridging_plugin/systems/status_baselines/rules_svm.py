"""The `rules_svm` model, after Rahman and Ng (2012): an SVM over rules' answers and words.

Eighteen ordered rules give the sixteen classes of Nissim et al. (2004). The classes are
Switchboard's on any corpus: the SVM learns what each rule means for its own. Simple sieves take
the place of the Stanford coreference resolver that the paper uses.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
from pydantic import PositiveFloat
from scipy.sparse import csr_matrix

from bridging_plugin.core.settings import Labels
from bridging_plugin.systems.rules import lexicon
from bridging_plugin.systems.rules.phrases import Phrase
from bridging_plugin.systems.status_baselines.annotator import (
    FeatureMatrix,
    LinearAnnotator,
    LinearSettings,
    WeightTable,
    fit_svm,
)
from bridging_plugin.systems.status_baselines.mentions import (
    PERSONS,
    UNIQUE_NOUNS,
    UNIVERSALS,
    Edge,
    Features,
    ParsedMentions,
    Relation,
    determiner,
    extra_features,
    follows_change,
    form,
    is_comparative,
    is_predicate,
    is_set_element,
    repeats,
    unigrams,
)


class RulesSvmSettings(LinearSettings):
    cost: PositiveFloat = 0.1


class RulesSvmAnnotator(LinearAnnotator):
    Settings = RulesSvmSettings

    def __init__(self, settings: RulesSvmSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.network = WeightTable(len(labels.statuses))

    def features(self, parsed: ParsedMentions) -> list[Features]:
        return [
            [
                "bias",
                f"first rule={rule.name}",
                f"rules say={rule.status}",
                f"string={phrase.text}",
                *unigrams(phrase),
                *(extra_features(phrase, parsed) if self.settings.extra_features else ()),
            ]
            for phrase, rule in zip(parsed.phrases, first_rules(parsed), strict=True)
        ]

    def decide(self, features: list[Features], edges: list[Edge | None]) -> list[int]:
        return self.network(features).argmax(1).tolist()

    def learn(self, seen: FeatureMatrix, edges: list[Edge | None], classes: np.ndarray) -> None:
        count = len(self.labels.statuses)
        weights = _multiclass(seen.matrix, classes, count, self.settings.cost)
        self.network.fill(seen.keys, weights)


def _multiclass(
    matrix: csr_matrix, classes: np.ndarray, class_count: int, cost: float
) -> np.ndarray:
    """Crammer and Singer's SVM, which SVM-multiclass solves too. Shape: (features, classes)"""
    svm = fit_svm(matrix, classes, C=cost, multi_class="crammer_singer")
    weights = np.zeros((matrix.shape[1], class_count))
    # Of two classes, scikit-learn keeps only the second's weights less the first's.
    weights[:, svm.classes_[-len(svm.coef_) :]] = svm.coef_.T
    return weights


WINDOW = 30
"""How many earlier mentions a search covers."""
_PARTICIPANTS = ("i", "we", "you")


class Antecedent(NamedTuple):
    phrase: Phrase
    sieve: Literal["pronoun", "string", "head", "construction"]


def person(phrase: Phrase) -> str | None:
    """The subject form, if the phrase is a personal pronoun."""
    return PERSONS.get(phrase.first.word) if len(phrase.tokens) == 1 else None


def preceding(phrase: Phrase, parsed: ParsedMentions) -> list[Phrase]:
    """The last few phrases that end before this one starts, closest first."""
    earlier = parsed.phrases[max(0, phrase.index - WINDOW) : phrase.index]
    return [other for other in reversed(earlier) if other.end <= phrase.start]


def find_antecedents(parsed: ParsedMentions) -> list[Antecedent | None]:
    """Coreference by ordered sieves, from words, tags and speakers, and never from entities."""
    speakers = list(chain.from_iterable(parsed.document.speakers or ()))
    keys = [(person(p), speakers[p.start] if speakers else "") for p in parsed.phrases]
    found = []
    for phrase, same_person in zip(parsed.phrases, repeats(parsed.mentions, keys), strict=True):
        if person(phrase) in _PARTICIPANTS:
            latest = same_person.latest
            found.append(None if latest is None else Antecedent(parsed.phrases[latest], "pronoun"))
        elif person(phrase):
            agreeing = (other for other in preceding(phrase, parsed) if _agrees(phrase, other))
            found.append(next((Antecedent(other, "pronoun") for other in agreeing), None))
        else:
            found.append(None if form(phrase) == "pronoun" else _of_noun(phrase, parsed))
    return found


def _agrees(pronoun: Phrase, other: Phrase) -> bool:
    if person(other):
        return person(other) == person(pronoun)
    if person(pronoun) == "they":
        return other.is_plural or other.first.word in UNIVERSALS
    is_person = other.head.name == "PERSON" or "person.n.01" in lexicon.lookup("kinds", other.lemma)
    if person(pronoun) == "it":
        return other.head.is_noun and not (other.is_plural or is_person)
    return not other.is_plural and (is_person or other.head.is_proper_noun)


def _of_noun(phrase: Phrase, parsed: ParsedMentions) -> Antecedent | None:
    if (latest := parsed.same_string[phrase.index].latest) is not None:
        return Antecedent(parsed.phrases[latest], "string")
    latest = parsed.same_head[phrase.index].latest
    if latest is not None and _adds_nothing(phrase, parsed.phrases[latest]):
        return Antecedent(parsed.phrases[latest], "head")
    if is_predicate(phrase):
        candidates = [p for p in preceding(phrase, parsed)[:5] if p.is_subject]
    elif phrase.before[-1].word in (",", "(") and phrase.after[0].word in (",", ")", "."):
        neighbours = (p for p in preceding(phrase, parsed) if p.end == phrase.start - 1)
        # One side of an apposition is a name. Two names, or two descriptions, are likelier a list.
        candidates = [p for p in neighbours if (form(p) == "proper") != (form(phrase) == "proper")]
    else:
        return None
    own = (other for other in candidates if other.sentence == phrase.sentence)
    return next((Antecedent(other, "construction") for other in own), None)


def _adds_nothing(phrase: Phrase, earlier: Phrase) -> bool:
    """Whether a definite phrase has the number of an earlier one, and no new modifier."""
    if determiner(phrase) in ("bare", "indefinite") and form(phrase) != "proper":
        return False
    if phrase.is_plural != earlier.is_plural or is_comparative(phrase):
        return False
    content = {t.word for t in phrase.tokens if t.is_noun or t.is_adjective or t.tag == "CD"}
    return determiner(phrase) == "demonstrative" or content <= set(earlier.words)


_STEM = 5
"""A noun and a verb that share this many first letters count as related."""


class _Case:
    """A mention, and the conditions on it. Each may assume that no earlier rule has fired."""

    def __init__(
        self, phrase: Phrase, parsed: ParsedMentions, antecedents: list[Antecedent | None]
    ):
        self.phrase, self.parsed, self.antecedents = phrase, parsed, antecedents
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
            and self.antecedent.phrase.first.word in UNIVERSALS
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
        is_measure = self.phrase.lemma in lexicon.PERCENT or self.phrase.lemma == "degree"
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
        is_repeated = self.parsed.same_head[self.phrase.index].times > 0
        return is_repeated or (bool(synonyms) and not self._nouns.isdisjoint(synonyms))

    def situation(self) -> bool:
        return self._is_plain_definite and any(
            lexicon.connectivity(self.phrase.lemma, noun) is not None for noun in self._nouns
        )

    def after_its_verb(self) -> bool:
        start, stem = self.phrase.start, self.phrase.lemma[:_STEM]
        return self._is_plain_definite and any(
            token.tag.startswith("VB") and token.lemma[:_STEM] == stem
            for token in self.parsed.tokens[max(0, start - 100) : start]
        )

    def generally_known(self) -> bool:
        return form(self.phrase) == "proper" or self.phrase.lemma in UNIQUE_NOUNS

    def otherwise(self) -> bool:
        return True

    def _known(self, relation: Relation) -> list[Phrase]:
        """The children of this kind that corefer with an earlier mention, or are names."""
        return [
            child
            for own, child in self.parsed.children.get(self.phrase.index, ())
            if own == relation and (self.antecedents[child.index] or form(child) != "common")
        ]

    @property
    def _is_plain_definite(self) -> bool:
        return form(self.phrase) == "common" and determiner(self.phrase) == "definite"

    @cached_property
    def _nouns(self) -> set[str]:
        earlier = preceding(self.phrase, self.parsed)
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


def first_rules(parsed: ParsedMentions) -> list[Rule]:
    """For each mention, the first rule that fires."""
    antecedents = find_antecedents(parsed)
    cases = (_Case(phrase, parsed, antecedents) for phrase in parsed.phrases)
    return [next(rule for rule in RULES if rule.condition(case)) for case in cases]
