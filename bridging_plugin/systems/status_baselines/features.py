"""The local features of the collective classifiers, after Hou, Markert and Strube (2018)."""

import re
from collections.abc import Iterator

from bridging_plugin.systems.rules import lexicon
from bridging_plugin.systems.rules import words as rule_words
from bridging_plugin.systems.rules.phrases import Phrase
from bridging_plugin.systems.status_baselines import words
from bridging_plugin.systems.status_baselines.reading import (
    Reading,
    determiner,
    follows_change,
    form,
    is_comparative,
    is_predicate,
    is_set_element,
)
from bridging_plugin.systems.status_baselines.relations import is_possessor
from bridging_plugin.systems.status_baselines.repeats import scale
from bridging_plugin.systems.status_baselines.table import Features

_YEAR = re.compile(r"(1\d|20)\d\d")
# The broadest synsets in the rules' lexicon. A noun's class is the first that it falls under.
_NOUN_CLASSES = tuple(
    f"{name}.n.01"
    for name in """person organization structure vehicle animal food clothing organ organism
    written_communication""".split()  # noqa: SIM905
)


def local_features(reading: Reading, extra: bool) -> list[Features]:
    coherent = {p.sentence for p in reading.phrases if _ties_to_context(p, reading)}
    conditionals = {
        reading.document.sentence_of_token[index]: index
        for index, token in reversed(list(enumerate(reading.tokens)))
        if token.word in words.CONDITIONALS
    }
    return [
        [
            "bias",
            *_matches(phrase, reading),
            *_shape(phrase),
            *_holding(
                coherence_gap=phrase.sentence not in coherent,
                first_in_document=phrase.index == 0,
                first_in_sentence=reading.phrases[phrase.index - 1].sentence != phrase.sentence,
                after_if=conditionals.get(phrase.sentence, phrase.start) < phrase.start,
                has_child=phrase.index in reading.children,
            ),
            *_meaning(phrase),
            *unigrams(phrase),
            *(extra_features(phrase, reading) if extra else ()),
        ]
        for phrase in reading.phrases
    ]


def unigrams(phrase: Phrase) -> Features:
    return [f"word={word}" for word in dict.fromkeys(phrase.words)]


def extra_features(phrase: Phrase, reading: Reading) -> Iterator[str]:
    """In neither paper: the words beside a mention, and its form paired with its repetition."""
    string, head = reading.same_string[phrase.index], reading.same_head[phrase.index]
    seen = f"{string.times > 0} {head.times > 0}"
    before, after = phrase.before[-1], phrase.after[0]
    yield f"head={phrase.lemma}"
    yield f"before={before.word}"
    yield f"after={after.word}"
    yield f"seen, first={seen} {phrase.first.word}"
    yield f"seen, head tag={seen} {phrase.head.tag}"
    yield f"seen, shape={seen} {form(phrase)} {determiner(phrase)} {scale(len(phrase.tokens))}"
    yield f"tags around={before.tag} {determiner(phrase)} {after.tag}"
    if head.latest is not None:
        distance = scale(phrase.sentence - reading.phrases[head.latest].sentence)
        yield f"distance={distance} {string.times > 0} {form(phrase)}"


def _matches(phrase: Phrase, reading: Reading) -> Iterator[str]:
    if form(phrase) == "pronoun":
        return
    string, head = reading.same_string[phrase.index].times, reading.same_head[phrase.index].times
    content = (token for token in phrase.tokens if token.is_noun or token.is_adjective)
    yield f"string match={string > 0}"
    yield f"string matches={min(string, 2)}"
    yield f"head match={head > 0}"
    yield f"head matches={min(head, 2)}"
    yield f"content seen={any(reading.occurs_before(token.lemma, phrase) for token in content)}"


def _shape(phrase: Phrase) -> Iterator[str]:
    verbs = (t.tag for t in (*phrase.after, *reversed(phrase.before)) if t.is_tensed_verb)
    yield f"length={scale(len(phrase.tokens))}"
    yield f"determiner={determiner(phrase)}"
    yield f"form={form(phrase)}"
    yield f"role={_role(phrase)}"
    yield f"plural={phrase.is_plural}"
    yield f"verb={next(verbs, '')}"


def _role(phrase: Phrase) -> str:
    if is_possessor(phrase):
        return "possessor"
    if phrase.before[-1].is_preposition and not phrase.is_subject:
        return "prepositional"
    return "predicate" if is_predicate(phrase) else phrase.function


def _meaning(phrase: Phrase) -> Iterator[str]:
    lemma, modifiers = phrase.lemma, [token.word for token in phrase.premodifiers]
    yield f"class={_semantic_class(phrase)}"
    yield from _holding(
        comparative=is_comparative(phrase),
        known_name=phrase.text.removeprefix("the ") in lexicon.table("place_kinds"),
        follows_change=follows_change(phrase),
        takes_argument=lexicon.takes_argument(lemma),
        relational_noun=lemma in lexicon.table("relatives"),
        role_noun=lemma in lexicon.table("roles"),
        building_part=lemma in lexicon.table("building_parts"),
        set_element=is_set_element(phrase),
        space_or_time=not words.SPACE_AND_TIME.isdisjoint(modifiers),
        year=any(map(_YEAR.fullmatch, phrase.words)),
        country_modifier=any(token.name in ("GPE", "NORP") for token in phrase.premodifiers),
        unique=lemma in words.UNIQUE_NOUNS,
        generic_quantifier=phrase.first.word in words.UNIVERSALS,
    )


def _semantic_class(phrase: Phrase) -> str:
    if phrase.head.name:
        return phrase.head.name
    if phrase.lemma in rule_words.TIME_UNITS:
        return "time"
    kinds = lexicon.lookup("kinds", phrase.lemma)
    return next((name for name in _NOUN_CLASSES if name in kinds), "")


def _ties_to_context(phrase: Phrase, reading: Reading) -> bool:
    """A sentence with no such mention is a coherence gap, which bridging may fill."""
    return (
        form(phrase) in ("pronoun", "proper")
        or reading.same_string[phrase.index].times > 0
        or is_comparative(phrase)
    )


def _holding(**conditions: bool) -> Iterator[str]:
    return (name for name, holds in conditions.items() if holds)
