"""Coreference by ordered sieves, in place of the Stanford resolver that Rahman and Ng use.

It reads words, tags and speakers, and never a corpus's entities.
"""

from itertools import chain
from typing import Literal, NamedTuple

from bridging_plugin.systems.rules import lexicon
from bridging_plugin.systems.rules.phrases import Phrase
from bridging_plugin.systems.status_baselines import words
from bridging_plugin.systems.status_baselines.reading import (
    Reading,
    determiner,
    form,
    is_comparative,
    is_predicate,
)
from bridging_plugin.systems.status_baselines.repeats import repeats

WINDOW = 30
"""How many earlier mentions a search covers."""
_PARTICIPANTS = ("i", "we", "you")


class Antecedent(NamedTuple):
    phrase: Phrase
    sieve: Literal["pronoun", "string", "head", "construction"]


def person(phrase: Phrase) -> str | None:
    """The subject form, if the phrase is a personal pronoun."""
    return words.PERSONS.get(phrase.first.word) if len(phrase.tokens) == 1 else None


def preceding(phrase: Phrase, reading: Reading) -> list[Phrase]:
    """The last few phrases that end before this one starts, closest first."""
    earlier = reading.phrases[max(0, phrase.index - WINDOW) : phrase.index]
    return [other for other in reversed(earlier) if other.end <= phrase.start]


def find_antecedents(reading: Reading) -> list[Antecedent | None]:
    speakers = list(chain.from_iterable(reading.document.speakers or ()))
    keys = [(person(p), speakers[p.start] if speakers else "") for p in reading.phrases]
    found = []
    for phrase, same_person in zip(reading.phrases, repeats(reading.mentions, keys), strict=True):
        if person(phrase) in _PARTICIPANTS:
            latest = same_person.latest
            found.append(None if latest is None else Antecedent(reading.phrases[latest], "pronoun"))
        elif person(phrase):
            agreeing = (other for other in preceding(phrase, reading) if _agrees(phrase, other))
            found.append(next((Antecedent(other, "pronoun") for other in agreeing), None))
        else:
            found.append(None if form(phrase) == "pronoun" else _of_noun(phrase, reading))
    return found


def _agrees(pronoun: Phrase, other: Phrase) -> bool:
    if person(other):
        return person(other) == person(pronoun)
    if person(pronoun) == "they":
        return other.is_plural or other.first.word in words.UNIVERSALS
    is_person = other.head.name == "PERSON" or "person.n.01" in lexicon.lookup("kinds", other.lemma)
    if person(pronoun) == "it":
        return other.head.is_noun and not (other.is_plural or is_person)
    return not other.is_plural and (is_person or other.head.is_proper_noun)


def _of_noun(phrase: Phrase, reading: Reading) -> Antecedent | None:
    if (latest := reading.same_string[phrase.index].latest) is not None:
        return Antecedent(reading.phrases[latest], "string")
    latest = reading.same_head[phrase.index].latest
    if latest is not None and _adds_nothing(phrase, reading.phrases[latest]):
        return Antecedent(reading.phrases[latest], "head")
    if is_predicate(phrase):
        candidates = [p for p in preceding(phrase, reading)[:5] if p.is_subject]
    elif phrase.before[-1].word in (",", "(") and phrase.after[0].word in (",", ")", "."):
        neighbours = (p for p in preceding(phrase, reading) if p.end == phrase.start - 1)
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
