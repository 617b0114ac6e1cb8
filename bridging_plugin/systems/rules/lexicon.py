"""The word lists and counts in `data/`, which `scripts/build_rule_data.py` rebuilds.

Every file has a line per key, with tab-separated values after it, and is read on first use.
"""

import re
from functools import cache
from importlib.resources import files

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
