"""The ISNotes rules: the eight of Hou, Markert and Strube (2014), and Rösiger's meronym rule."""

from itertools import dropwhile

from bridging_plugin.systems.rules import lexicon
from bridging_plugin.systems.rules.discourse import Discourse, Rule
from bridging_plugin.systems.rules.phrases import Phrase


def rules_for(anaphor: Phrase, discourse: Discourse) -> tuple[Rule, ...]:
    return RULES if is_candidate(anaphor, discourse) else ()


def is_candidate(phrase: Phrase, discourse: Discourse) -> bool:
    """Not if it holds another mention, compares, or is definite and repeats an earlier head."""
    if discourse.contains_mention(phrase):
        return False
    if not lexicon.COMPARATIVE_MARKERS.isdisjoint(phrase.words[:-1]):
        return False
    if phrase.first.word != "the" or phrase.head.word in lexicon.PERCENT:
        return True
    return discourse.closest_anywhere(phrase, head_lemma, [phrase.lemma]) is None


def percentage(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """Of a survey: 22 % of [the firms] grew, and [17 %] shrank."""
    if (
        anaphor.head.word in lexicon.PERCENT
        and anaphor.before[-1].word != "to"
        and anaphor.after_head[0].word != "of"
        and (anaphor.is_subject or anaphor.before[-1].word == "and")
    ):
        return discourse.closest(anaphor, 2, is_whole_of_share)
    return None


def building_part(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """We saw [a house]. [The door] was open."""
    if (
        anaphor.lemma in lexicon.table("building_parts")
        and not any(token.is_noun for token in anaphor.premodifiers)
        and anaphor.after_head[0].word not in ("of", "at", "in")
        and not _is_leave_room(anaphor)
    ):
        return discourse.best_connected(anaphor, 2)
    return None


def set_member(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[The boats] left. [Two] sank."""
    first, verb = anaphor.first, anaphor.after[0]
    if len(anaphor.tokens) == 1:
        picks = first.tag == "CD" or first.word in lexicon.ORDINALS | lexicon.QUANTIFIERS
    else:
        picks = len(anaphor.tokens) == 2 and first.word in lexicon.SMALL_NUMERALS | lexicon.ORDINALS
    if (
        picks
        and anaphor.category != "time"
        and verb.is_tensed_verb
        and verb.word not in lexicon.OPINION_VERBS | {"may", "might"}
    ):
        return discourse.closest(
            anaphor, 2, lambda p: p.is_plural and p.is_subject, lambda p: p.is_plural
        )
    return None


def argument_from_document(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[The town] flooded and [residents] fled, where "town residents" occurs elsewhere."""
    following = anaphor.after_head[0]
    if (
        _lacks_argument(anaphor)
        and anaphor.first.word not in lexicon.INDEFINITE_DETERMINERS
        and following.word not in lexicon.COMMON_PREPOSITIONS | {"that"}
        and not following.is_wh_word
    ):
        arguments = discourse.modifiers_of(anaphor.lemma)
        return discourse.closest(anaphor, 2, lambda p: anaphor.lemma != p.lemma in arguments)
    return None


def relative(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Ana] came alone. [The husband] stayed at home."""
    if (
        anaphor.lemma in lexicon.table("relatives")
        and (lexicon.argument_ratio(anaphor.lemma) is None or lexicon.takes_argument(anaphor.lemma))
        and not any((t.is_noun or t.is_adjective) and t.word != "old" for t in anaphor.premodifiers)
        and anaphor.after_head[0].word != "of"
    ):
        return discourse.closest(anaphor, 2, _may_have_relatives)
    return None


def political_title(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Peru] voted. [The president] resigned."""
    titles, first = lexicon.table("political_titles"), anaphor.first
    if (
        (anaphor.lemma in titles or (first.is_noun and first.lemma in titles))
        and not any(token.name in ("NORP", "GPE") for token in anaphor.premodifiers)
        and not anaphor.after_head[0].is_preposition
        and first.name != "ORG"
        and first.word != "one"
    ):
        return discourse.most_prominent_place(anaphor)
    return None


def role(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[Acme] lost money. [The chairman] resigned."""
    if (
        anaphor.lemma in lexicon.table("roles")
        and not any(token.name in ("NORP", "GPE", "ORG") for token in anaphor.premodifiers)
        and anaphor.first.word not in ("a", "an")
        and not _is_placed_by_what_follows(anaphor)
    ):
        organisations = (p for p in discourse.window(anaphor, 4) if p.head.name == "ORG")
        return max(organisations, key=discourse.prominence, default=None)
    return None


def argument_from_corpus(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """She ran [a study]. [The results] were clear."""
    is_bare_singular = not anaphor.premodifiers and not anaphor.is_plural
    if (
        anaphor.is_subject
        and _lacks_argument(anaphor)
        and not is_bare_singular
        and anaphor.first.word not in lexicon.DEMONSTRATIVES | lexicon.NEGATIONS | {"some"}
        and not _has_own_rule(anaphor)
    ):
        return discourse.best_connected(anaphor, 3)
    return None


def meronym(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """Ana bought [a car]. [The bumper] was cracked."""

    def is_whole(phrase: Phrase) -> bool:
        return (
            phrase.head.is_noun
            and phrase.tokens[-1].tag != "POS"
            and phrase.after_head[0].word != "of"
            and lexicon.is_part_of(anaphor.lemma, phrase.lemma)
        )

    if (
        anaphor.words == ["the", anaphor.head.word]
        and anaphor.head.is_common_noun
        and anaphor.after[0].word != "of"
        and not _has_own_rule(anaphor)
    ):
        return discourse.closest(anaphor, 2, is_whole)
    return None


# In firing order.
RULES: tuple[Rule, ...] = (
    percentage,
    building_part,
    set_member,
    argument_from_document,
    relative,
    political_title,
    role,
    argument_from_corpus,
    meronym,
)


def is_whole_of_share(phrase: Phrase) -> bool:
    share, preposition = phrase.before[-2:]
    return (
        preposition.word == "of"
        and share.word.split("-")[-1] in lexicon.PERCENT | lexicon.FRACTIONS
    )


def head_lemma(phrase: Phrase) -> list[str]:
    return [phrase.lemma]


def _is_leave_room(phrase: Phrase) -> bool:
    verb = phrase.before[-1].word
    return (
        phrase.head.word == "room"
        and phrase.first.word != "the"
        and verb in ("leave", "leaves", "leaving", "left")
    )


def _lacks_argument(phrase: Phrase) -> bool:
    return (
        phrase.head.is_common_noun
        and lexicon.takes_argument(phrase.lemma)
        and not phrase.has_noun_or_adjective_premodifier
    )


def _may_have_relatives(phrase: Phrase) -> bool:
    return (
        phrase.category == "person"
        or (phrase.head.is_proper_noun and phrase.head.name != "ORG")
        or phrase.text in lexicon.PERSONAL_PRONOUNS
    )


def _is_placed_by_what_follows(phrase: Phrase) -> bool:
    """As in "chairman Lee", "chairman of Acme" and "chairman and chief executive of Acme"."""
    following = phrase.after_head
    if following[0].tag == "CC":
        following = list(
            dropwhile(lambda t: t.is_common_noun or t.is_adjective or t.tag == "DT", following[1:])
        )
    return any(token.is_preposition or token.is_proper_noun for token in following[:1])


def _has_own_rule(phrase: Phrase) -> bool:
    lists = ("relatives", "political_titles", "roles")
    return any(phrase.lemma in lexicon.table(name) for name in lists)
