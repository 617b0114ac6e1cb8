"""The BASHI rules: those for ISNotes, three of them stricter, and one for comparatives."""

from bridging_plugin.systems.rules import isnotes, lexicon
from bridging_plugin.systems.rules.discourse import Discourse, Rule
from bridging_plugin.systems.rules.phrases import Phrase


def rules_for(anaphor: Phrase, discourse: Discourse) -> tuple[Rule, ...]:
    """A comparative has a marker, and often repeats a head, so only nesting rules it out."""
    if isnotes.is_candidate(anaphor, discourse):
        return RULES
    return () if discourse.contains_mention(anaphor) else (comparative,)


def argument_from_document(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """As for ISNotes, but before fewer prepositions."""
    if anaphor.after_head[0].word in lexicon.FURTHER_PREPOSITIONS:
        return None
    return isnotes.argument_from_document(anaphor, discourse)


def political_title(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """As for ISNotes, but not "the former president" or "every president"."""
    if anaphor.has_noun_or_adjective_premodifier or anaphor.first.word in ("every", "all"):
        return None
    return isnotes.political_title(anaphor, discourse)


def role(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """As for ISNotes, but not "such managers" or "managers who"."""
    if anaphor.first.word == "such" or anaphor.after_head[0].is_wh_word:
        return None
    return isnotes.role(anaphor, discourse)


def comparative(anaphor: Phrase, discourse: Discourse) -> Phrase | None:
    """[A boat] sank. [Another boat] came."""
    marker = marker_offset(anaphor, frozenset({"other", "another"}))
    if (
        marker is None
        or anaphor.text == "each other"
        or anaphor.text == "one another"
        or anaphor.lemma in lexicon.TIME_UNITS | lexicon.VAGUE_NOUNS
        or anaphor.after_head[0].word in ("of", "such")
    ):
        return None
    antecedent = discourse.closest(
        anaphor,
        3,
        lambda p: p.lemma == anaphor.lemma or lexicon.are_synonyms(p.lemma, anaphor.lemma),
    )
    if not antecedent and anaphor.before[-1].word in ("and", "or"):
        antecedent = discourse.closest(anaphor, 0, lambda p: True)
    if not antecedent and anaphor.tokens[marker].word == "another":
        antecedent = discourse.closest(anaphor, 3, lambda p: p.first.word == "one")
    return antecedent or discourse.closest(anaphor, 1, lambda p: p.is_subject)


# In firing order.
RULES: tuple[Rule, ...] = (
    isnotes.percentage,
    isnotes.building_part,
    isnotes.set_member,
    argument_from_document,
    isnotes.relative,
    political_title,
    role,
    isnotes.argument_from_corpus,
    isnotes.meronym,
    comparative,
)


def marker_offset(phrase: Phrase, markers: frozenset[str]) -> int | None:
    """Where a marker is among the first two tokens, unless *than* or *as* completes it."""
    offset = next((i for i, token in enumerate(phrase.tokens[:2]) if token.word in markers), None)
    if offset is None:
        return None
    after_marker = (phrase.tokens + phrase.after)[offset + 1]
    return None if {after_marker.word, phrase.after_head[0].word} & {"than", "as"} else offset
