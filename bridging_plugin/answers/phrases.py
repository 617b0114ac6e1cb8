"""The shape of a noun phrase, read from its words alone: its core, its head and its number.

The core is the phrase without what follows its noun: *the old boat* in *the old boat that sank*.
Heads follow Universal Dependencies, where the first of several conjuncts or of a person's names is
the head. The rules were adjusted on GUM's training documents.
"""

import re
from collections.abc import Sequence

from bridging_plugin.answers.compounds import describes
from bridging_plugin.text import lexicon
from bridging_plugin.text.lexicon import POSSESSIVE_MARKERS, POSTMODIFIER_OPENERS

LONGEST_CORE = 24
"""No more of a phrase's tokens than these are looked at."""

_ADJECTIVE = re.compile(r"\w{2,}(al|ic|ive|ous|ful|less|able|ible|ary|ish|ed|est|ly|ern|ian|lar)")
_NUMBER = re.compile(r"\d[\d.,:/]*")
_LABEL = re.compile(r"\d[\w.]*|[IVX]+|[A-Z]")
_ROLE = re.compile(r"[a-z]{3,}(er|or|ist|cian|dent)|friend|wife|husband|son|brother")
_DAY = re.compile(r"\d\d?(st|nd|rd|th)?")
_CURRENCIES = frozenset("$£€¥")
_HYPHENS = frozenset("-‐‑")
_FUNCTION_WORDS = lexicon.DETERMINERS | lexicon.ADVERBS | POSTMODIFIER_OPENERS


def guess_head(words: Sequence[str]) -> int:
    """The place of the head among a mention's words."""
    words = words[:LONGEST_CORE]
    if len(words) == 1:
        return 0
    if (verb := _verb(words)) is not None:
        return verb
    end = core_end(words, conjuncts=False)
    lowered = [word.lower() for word in words[:end]]
    if lowered[-1][:1].isdigit() or lowered[-1].endswith("illion"):
        for place in (at for at, word in enumerate(lowered) if word in _CURRENCIES):
            return place
    if _is_date(lowered):  # The day, else the month.
        days = (at for at, word in enumerate(lowered) if _DAY.fullmatch(word))
        return next(days, 0)
    head = end - 1
    if head and _is_label(words[head]) and _may_be_noun(lowered[head - 1]):  # "Room 4"
        head -= 1
    elif head and lowered[head] in lexicon.CLOCK and _is_number(lowered[head - 1]):
        return head - 1
    return _first_name(words, head)


def core_end(words: Sequence[str], conjuncts: bool = True) -> int:
    """How many words the core has. With `conjuncts`, that of *Ana and Ben* has all three."""
    words = words[:LONGEST_CORE]
    end = next((at for at in range(1, len(words)) if _ends_core(words, at, conjuncts)), len(words))
    while end > 1 and (words[end - 1].lower() in POSSESSIVE_MARKERS or _is_mark(words[end - 1])):
        end -= 1
    return end


def is_clause(words: Sequence[str]) -> bool:
    """Whether the mention is a statement or an action, such as *they left* or *to sail home*."""
    return len(words) > 1 and _verb(words[:LONGEST_CORE]) is not None


def is_phrase(context: str) -> bool:
    """Whether the context names one thing, and is not made of sentences."""
    return not context.rstrip().rstrip("\"'”’)").endswith((".", "!", "?"))


def is_plural(noun: str) -> bool:
    noun = noun.lower()
    regular = noun.endswith("s") and not noun.endswith(("ss", "us", "is", "ics", "news"))
    return regular or noun in lexicon.IRREGULAR_PLURALS


def _ends_core(words: Sequence[str], at: int, conjuncts: bool) -> bool:
    """Whether the word at this place is the first after the phrase's noun."""
    word, before = words[at].lower(), words[at - 1].lower()
    after = words[at + 1].lower() if at + 1 < len(words) else ""
    if before in _HYPHENS or word in _HYPHENS or word in POSSESSIVE_MARKERS:
        return False
    if before in lexicon.INDEFINITES or (at == 1 and before in lexicon.SUBJECTS):
        return True
    if before in lexicon.PREDETERMINERS and word in lexicon.DETERMINERS:
        return False
    if word in lexicon.CONJUNCTIONS or word == ",":
        if _is_modifier(words[at - 1]) and (
            after not in _FUNCTION_WORDS or after in lexicon.ADVERBS
        ):
            return False
        return (word == "," or not conjuncts) and not _joins_descriptions(words, at)
    if before in lexicon.CONJUNCTIONS or before == "," or after in _HYPHENS:
        return False
    if word in POSTMODIFIER_OPENERS:
        if word in ("to", "–") and _is_number(before) and _is_number(after) and words[at + 2 :]:
            return False
        return before not in lexicon.ARTICLES and before not in lexicon.POSSESSIVES
    if not _may_be_noun(before):
        return False
    if word in lexicon.SUBJECTS or word in lexicon.ARTICLES or word in lexicon.POSSESSIVES:
        return not _is_modifier(words[at - 1]) and words[at] not in ("A", "IT")
    if words[at] != word or _is_modifier(words[at - 1]):
        return False
    if word in lexicon.AUXILIARIES:
        return bool(after)
    if word in lexicon.TRAILERS:
        return True
    if _is_participle(word):
        is_passive = not word.endswith("ing")
        goes_on = (
            after in _FUNCTION_WORDS or after in lexicon.OBJECT_OPENERS or after in lexicon.TRAILERS
        )
        return is_plural(before) or (after != "of" and goes_on) or (is_passive and not after)
    return word.endswith("ly") and (_is_participle(after) or is_plural(before))


def _joins_descriptions(words: Sequence[str], at: int) -> bool:
    """Whether the noun is still to come, as at the comma of *the flimsy, wobbly lid*."""
    before, rest = words[at - 1], words[at + 1 :]
    if (
        len(rest) < 2
        or not describes(rest[0])
        or not describes(before.lower() if at == 1 else before)
    ):
        return False
    if rest[1] == "," or rest[1] in lexicon.CONJUNCTIONS:
        return _joins_descriptions(words, at + 2)
    return rest[1].islower() and _may_be_noun(rest[1]) and not _ends_core(rest, 1, False)


def _verb(words: Sequence[str]) -> int | None:
    """The place of a clause's verb, if the words are one."""
    lowered = [word.lower() for word in words]
    first, second = lowered[:2]
    has_subject = first in lexicon.SUBJECTS and words[0] != "IT"
    if has_subject and (second in ("guys", "all", "both", ",", "and", "or", "/", "-", "who")):
        return None
    opens = first in lexicon.CLAUSE_OPENERS and words[0] not in ("May", "Will", "IT")
    if opens and (first != "that" or second in lexicon.BEFORE_VERBS | lexicon.DETERMINERS):
        skipped = lexicon.BEFORE_VERBS | lexicon.DETERMINERS
        return next((at for at, word in enumerate(lowered) if word not in skipped), len(words) - 1)
    takes_object = (
        second in lexicon.OBJECT_OPENERS and _may_be_noun(first) and not _is_modifier(words[0])
    )
    return 0 if takes_object and first not in lexicon.PREDETERMINERS else None


def _first_name(words: Sequence[str], last: int) -> int:
    """The head of the name that ends at `last`; or `last`, if it ends no name."""
    first = last
    while first and _is_name(words[first]):
        step = 2 if words[first - 1] in _HYPHENS and first > 1 else 1
        if not _is_name(words[first - step]):
            break
        first -= step
    noun = words[last].lower()
    if first and _is_name(words[first]) and _ROLE.fullmatch(words[first - 1]):
        return first - 1  # "the writer Ana Ruiz"
    if (
        noun in lexicon.ENDS_OF_NAMES
        or noun.endswith(("tion", "ing", "ment", "ity", "ism", "ies", "ics"))
        or (noun.endswith("s") and last - first > 1)
        or (first and words[first - 1].lower() in lexicon.DETERMINERS | POSSESSIVE_MARKERS)
    ):
        return last
    while first < last and (
        words[first].lower() in lexicon.OPENINGS_OF_NAMES or _is_modifier(words[first].lower())
    ):
        first += 1
    return first


def _is_name(word: str) -> bool:
    is_acronym = word.isupper() and len(word.strip(".")) > 1
    return word[:1].isupper() and not is_acronym and word.lower() not in _FUNCTION_WORDS


def _is_date(words: list[str]) -> bool:
    others = [word for word in words if word not in lexicon.MONTHS]
    return len(others) < len(words) and all(word[:1].isdigit() for word in others)


def _is_label(word: str) -> bool:
    return (word in lexicon.NUMBERS and word != "one") or bool(
        _LABEL.fullmatch(word) and not word.endswith(("s", "th"))
    )


def _is_number(word: str) -> bool:
    return word in lexicon.NUMBERS or bool(_NUMBER.fullmatch(word))


def _is_mark(word: str) -> bool:
    return not any(map(str.isalnum, word)) and word not in ("%", "°") and word not in _CURRENCIES


def _may_be_noun(word: str) -> bool:
    return not (
        word in _FUNCTION_WORDS or word in POSSESSIVE_MARKERS or _is_mark(word) or _is_number(word)
    )


def _is_modifier(word: str) -> bool:
    return word.lower() in lexicon.ADJECTIVES or bool(word.islower() and _ADJECTIVE.fullmatch(word))


def _is_participle(word: str) -> bool:
    regular = len(word) > 3 and word.endswith(("ed", "ing")) and not word.endswith(("eed", "thing"))
    return regular or word in lexicon.IRREGULAR_PARTICIPLES
