"""The ARRAU rules. Most of that corpus's links relate a set to its subsets and elements."""

import re
from collections.abc import Callable

from bridging_plugin.systems.rules import bashi, isnotes, lexicon
from bridging_plugin.systems.rules.discourse import Discourse, Rule
from bridging_plugin.systems.rules.phrases import Phrase


def rules_for(anaphor: Phrase, discourse: Discourse) -> tuple[Rule, ...]:
    return RULES


def percentage(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """Of a survey: 22 % of [the firms] grew. [17 %] shrank."""
    if (
        anaphor.is_subject
        and 2 <= len(anaphor.tokens) <= 3
        and anaphor.head.word in lexicon.PERCENT | {"rest"}
    ):
        return discourse.closest(anaphor, 2, isnotes.is_whole_of_share)
    return None


def time(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """Prices rose in [the 1970s], most of all in [1974]."""
    if anaphor.category != "time" or not re.fullmatch(r"19\d\d", anaphor.text):
        return None
    decade = re.compile(rf"(?<!\d)(19)?{anaphor.text[2]}0 ?['’]?s\b")
    return discourse.closest(anaphor, 6, lambda p: decade.search(p.text))


def person(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Analysts] are split. [Ana Lee, an analyst], expects a loss."""
    if anaphor.category != "person" or not anaphor.head.is_proper_noun:
        return None
    roles = [(noun, anaphor.category) for noun in _nouns_in_apposition(anaphor)]
    return discourse.closest_anywhere(anaphor, _plural_head, roles)


def one(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Three boats] left. [One boat] sank."""
    if anaphor.first.word != "one":
        return None
    noun = anaphor.head
    if anaphor.words[1:3] == ["of", "the"]:
        noun = next((t for t in anaphor.tokens[3:] if t.tag == "NNS"), anaphor.tokens[-1])
    if not noun.is_common_noun or _is_vague(noun.lemma):
        return None
    return discourse.closest_anywhere(anaphor, _nouns_of_plural, [(noun.lemma, anaphor.category)])


def number(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Five boats] left. [Two] sank."""
    if (
        len(anaphor.tokens) == 1
        and (anaphor.first.tag == "CD" or anaphor.first.word in lexicon.ORDINALS)
        and anaphor.category != "time"
        and anaphor.is_subject
        and anaphor.after[0].word not in lexicon.OPINION_VERBS
    ):
        return discourse.closest(
            anaphor,
            2,
            lambda p: p.is_plural and p.first.tag == "CD",
            lambda p: p.is_plural and p.is_subject,
            lambda p: p.is_plural and p.function == "object",
        )
    return None


def comparative(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[A boat] sank. [Similar boats] were recalled."""
    marker = bashi.marker_offset(anaphor, lexicon.COMPARATIVE_MARKERS)
    if marker is None or _is_vague(anaphor.lemma):
        return None
    if marker == 1 and anaphor.first.tag == "CD":
        heads = [anaphor.lemma, *lexicon.lookup("synonyms", anaphor.lemma)]
        return discourse.closest_anywhere(anaphor, isnotes.head_lemma, heads)
    antecedent = discourse.closest(anaphor, 6, _same_kind_as(anaphor))
    return antecedent or discourse.closest(anaphor, 0, lambda p: p.category == anaphor.category)


def building_part(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """As for ISNotes, but only with *the*."""
    return isnotes.building_part(anaphor, discourse) if anaphor.first.word == "the" else None


def subset_by_modifier(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Bonds] fell. [Risky bonds] fell most."""
    if _has_specific_head(anaphor) and any(
        token.is_adjective or token.is_wh_word or token.tag == "VBN" for token in anaphor.tokens
    ):
        return discourse.closest(anaphor, 2, _same_kind_as(anaphor))
    return None


def subset_by_country(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Six nations] met. [Peru] left early."""
    if anaphor.head.is_proper_noun and "country" in lexicon.lookup("place_kinds", _name(anaphor)):
        return discourse.closest(anaphor, 4, lambda p: p.lemma in lexicon.COUNTRY_NOUNS)
    return None


def subset_by_synonym(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Cars] sold well. [One automobile] broke a record."""
    if not anaphor.head.is_common_noun or anaphor.lemma not in lexicon.table("synonyms"):
        return None
    return discourse.closest(
        anaphor,
        2,
        lambda p: p.category == anaphor.category and lexicon.are_synonyms(anaphor.lemma, p.lemma),
    )


def the_rest(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """She sold [40 shares] and kept [the rest]."""
    if anaphor.text != "the rest":
        return None
    return discourse.closest(
        anaphor, 2, lambda p: len(p.tokens) > 1 and any(t.tag == "CD" for t in p.tokens[:2])
    )


def location(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Canada] voted. [Ontario] was split."""
    if anaphor.category not in ("space", "organization") or len(anaphor.tokens) > 3:
        return None
    name = _name(anaphor)
    wanted = [("name", whole) for whole in lexicon.lookup("place_wholes", name)]
    wanted += [("head", kind) for kind in lexicon.lookup("place_kinds", name) if kind != "country"]
    return discourse.closest_anywhere(anaphor, _name_or_head, wanted)


def same_head(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[The boats] left. [A boat] sank."""
    if not _has_specific_head(anaphor):
        return None
    same = _same_kind_as(anaphor)
    if anaphor.is_plural:
        return discourse.closest(anaphor, 6, lambda p: same(p) and p.is_plural, same)
    if len(anaphor.tokens) > 3:
        return None
    antecedent = discourse.closest(anaphor, 4, lambda p: same(p) and p.is_plural)
    if antecedent or not any(token.is_adjective for token in anaphor.premodifiers):
        return antecedent
    return discourse.closest(
        anaphor, 6, lambda p: same(p) and not p.is_plural and len(p.tokens) == 1
    )


# In firing order.
RULES: tuple[Rule, ...] = (
    percentage,
    time,
    person,
    one,
    number,
    comparative,
    building_part,
    subset_by_modifier,
    subset_by_country,
    subset_by_synonym,
    the_rest,
    location,
    same_head,
)


def _is_vague(noun: str) -> bool:
    return noun in lexicon.TIME_UNITS or noun in lexicon.VAGUE_NOUNS


def _has_specific_head(phrase: Phrase) -> bool:
    return phrase.head.is_common_noun and not _is_vague(phrase.lemma)


def _same_kind_as(anaphor: Phrase) -> Callable[[Phrase], bool]:
    return lambda phrase: (phrase.lemma, phrase.category) == (anaphor.lemma, anaphor.category)


def _name(phrase: Phrase) -> str:
    return phrase.text.removeprefix("the ")


def _nouns_in_apposition(phrase: Phrase) -> list[str]:
    """The common noun of "analyst Ana Lee", or those of "Ana Lee, a bank analyst"."""
    nouns = [token.lemma for token in phrase.premodifiers if token.is_common_noun][-1:]
    comma, *following = phrase.after_head
    for token in following if comma.word == "," else ():
        if not (token.is_noun or token.is_adjective or token.tag in ("DT", "PRP$", "POS")):
            break
        if token.is_common_noun:
            nouns.append(token.lemma)
    return nouns


def _plural_head(phrase: Phrase) -> list[tuple[str, str]]:
    return [(phrase.lemma, phrase.category)] if phrase.is_plural else []


def _nouns_of_plural(phrase: Phrase) -> set[tuple[str, str]]:
    return {(t.lemma, phrase.category) for t in phrase.tokens if phrase.is_plural and t.is_noun}


def _name_or_head(phrase: Phrase) -> list[tuple[str, str]]:
    return [("head", phrase.lemma) if phrase.head.is_common_noun else ("name", _name(phrase))]
