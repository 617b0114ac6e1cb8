"""What the rules know about words: closed classes, and the lists and counts in `data/`.

The closed classes are in lower case, and model-labelled. `scripts/build_rule_data.py` rebuilds the
files. Each has a line per key, with tab-separated values after it, and is read on first use.
"""

import re
from functools import cache
from importlib.resources import files


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


COMPARATIVE_MARKERS = word_set(
    "other another such same similar different comparable additional further extra rival competing"
)
PERCENT = word_set("% percent cent percentage pct")
FRACTIONS = word_set("half third thirds quarter quarters fourth fourths fifth fifths tenth tenths")
SMALL_NUMERALS = word_set("one two three four five six seven eight nine ten")
ORDINALS = word_set("first second third fourth fifth sixth seventh eighth ninth tenth")
QUANTIFIERS = word_set("some many most several few both each either neither none")

INDEFINITE_DETERMINERS = QUANTIFIERS | word_set("a an any all every no one")
DEMONSTRATIVES = word_set("this that these those")
NEGATIONS = word_set("no not neither nor")
PERSONAL_PRONOUNS = word_set("i me my we us our he him his she her")

COMMON_PREPOSITIONS = word_set("of for in on to with")
FURTHER_PREPOSITIONS = word_set("about at between by from")

# Inflected, because not every corpus has lemmas. Before these, "some" means people at large.
OPINION_VERBS = word_set(
    """say says said think thinks thought believe believes believed argue argues argued feel feels
    felt claim claims claimed expect expects expected fear fears feared suggest suggests suggested
    wonder wonders wondered agree agrees agreed"""
)

TIME_UNITS = word_set(
    """second minute hour day night morning afternoon evening week weekend month quarter season
    year decade century time moment period"""
)
# As in "on the other hand", "in other words" and "among other things".
VAGUE_NOUNS = word_set("hand word thing way matter stuff")
COUNTRY_NOUNS = word_set("country nation")


# A noun takes an argument if more than this share of its uses have one. Tuned on GUMBridge train.
ARGUMENT_THRESHOLD = 0.3


@cache
def table(name: str) -> dict[str, tuple[str, ...]]:
    text = files(__package__).joinpath("data", f"{name}.tsv").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in text.splitlines())
    return {key: tuple(values) for key, *values in rows}


def lookup(name: str, key: str) -> tuple[str, ...]:
    return table(name).get(key, ())


def singular(plural: str) -> str:
    irregular = lookup("plurals", plural)
    return irregular[0] if irregular else regular_singular(plural)


def regular_singular(plural: str) -> str:
    if plural.endswith("ies"):
        return plural[:-3] + "y"
    return re.sub(r"(?:(?<=ss)|(?<=[cs]h)|(?<=x))es$|(?<!s)s$", "", plural)


def argument_ratio(noun: str) -> float | None:
    """The share of a noun's uses with a possessor, *of*-phrase or compound; `None` if rare."""
    counts = lookup("arguments", noun)
    return int(counts[0]) / int(counts[1]) if counts else None


def takes_argument(noun: str) -> bool:
    return (argument_ratio(noun) or 0.0) > ARGUMENT_THRESHOLD


def connectivity(anaphor: str, antecedent: str) -> float | None:
    """How strongly "anaphor *preposition* antecedent" is attested; `None` if it is not."""
    score = lookup("connectivity", f"{anaphor} {antecedent}")
    return float(score[0]) if score else None


def are_synonyms(first: str, second: str) -> bool:
    """Whether two different nouns share a common sense."""
    return second in lookup("synonyms", first)


def is_part_of(part: str, whole: str) -> bool:
    """Whether `part` is a part or member of `whole`, or of something that `whole` is a kind of."""
    return part != whole and not set(lookup("wholes", part)).isdisjoint(lookup("kinds", whole))
