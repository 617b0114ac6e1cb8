"""The formulas that turn counts into scores.

They use arithmetic only, with no branch on a count. So they serve for plain numbers and, in the
bootstrap and the randomization test, for NumPy arrays that hold a count per round.
"""

from collections.abc import Mapping
from typing import Any

Number = Any
"""A number, or an array of them."""

MEASURES = {
    "recognition": "bridging",
    "resolution": "bridging",
    "is_accuracy": "status",
    "mentions": "mentions",
    "muc": "coreference",
    "b3": "coreference",
    "ceafe": "coreference",
    "conll": "coreference",
    "ceafm": "coreference",
    "lea": "coreference",
    "coreference_recognition": "coreference",
}
"""Each measure, and the layer that it scores."""


def measure(name: str, counts: Mapping[str, Number]) -> Number | dict[str, Number]:
    """One value for `conll` and `is_accuracy`; precision, recall and F1 for the others."""
    if name == "conll":
        # MUC says nothing where neither side has a link, and is then left out of the mean.
        has_links = counts["muc.gold"] + counts["muc.predicted"] > 0
        return sum(headline(part, counts) for part in ("muc", "b3", "ceafe")) / (2 + has_links)
    correct, gold = counts[f"{name}.correct"], counts[f"{name}.gold"]
    if name == "is_accuracy":
        return _ratio(correct, gold) + (gold == 0)
    predicted = counts[f"{name}.predicted"]
    recalled = counts[f"{name}.recalled"] if name in ("b3", "lea") else correct
    # Finding nothing where there is nothing is right. The reference scorer's MUC calls it 0.
    vacuous = (gold + predicted == 0) * (name != "muc")
    return f_score(_ratio(correct, predicted) + vacuous, _ratio(recalled, gold) + vacuous)


def headline(name: str, counts: Mapping[str, Number]) -> Number:
    """The measure as one value: its F1, where it has one."""
    value = measure(name, counts)
    return value["f1"] if isinstance(value, dict) else value


def count_keys(name: str) -> list[str]:
    """The counts that a measure may read."""
    parts = ("muc", "b3", "ceafe") if name == "conll" else (name,)
    return [f"{p}.{kind}" for p in parts for kind in ("correct", "recalled", "gold", "predicted")]


def class_scores(correct: int, gold: int, predicted: int) -> dict[str, Number]:
    scores = f_score(_ratio(correct, predicted), _ratio(correct, gold))
    return scores | {"gold": gold, "predicted": predicted}


def f_score(precision: Number, recall: Number) -> dict[str, Number]:
    f1 = _ratio(2 * precision * recall, precision + recall)
    return {"precision": precision, "recall": recall, "f1": f1}


def _ratio(numerator: Number, denominator: Number) -> Number:
    """0 where the denominator is 0, as the numerator then is."""
    return numerator / (denominator + (denominator == 0))
