"""From pooled counts to the scores that are reported.

The formulas use arithmetic only, with no branch on a count. So they serve for plain numbers and,
in the bootstrap and the randomization test, for NumPy arrays that hold a count per round.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from bridging_plugin.errors import warn
from bridging_plugin.scoring.counts import DISTANCES, LAYERS, Counts, cells, is_scored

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

NO_STATUS = "(none)"
"""In the confusion matrix, the row of spurious mentions and the column of missed ones."""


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


def summarize(counts: Counts) -> dict[str, Any]:
    """Every score, from 0 to 1. Those of a layer that either side lacks are `None`."""
    counts = Counter(counts)
    scored = {layer: is_scored(counts, layer) for layer in LAYERS}
    bridging, status = scored["bridging"], scored["status"]
    return {
        **{
            name: measure(name, counts) if scored[layer] else None
            for name, layer in MEASURES.items()
        },
        "antecedent_selection": _antecedent_selection(counts) if bridging else None,
        "by_type": dict(sorted(_breakdown(counts, "type").items())) if bridging else None,
        "by_distance": _by_distance(counts) if bridging else None,
        "status": _status(counts) if status else None,
        "confusion": _confusion(counts) if status else None,
        "documents": counts["documents"],
        "coverage": {layer: _coverage(counts, layer) for layer in LAYERS},
    }


def warn_of_gaps(
    counts: Counts, metric: str | None = None, system: str = "the predictions"
) -> None:
    """Warn of each scored layer, or only of `metric`'s, that some documents lack."""
    for layer in LAYERS if metric is None else [MEASURES[metric]]:
        if not is_scored(counts, layer):
            continue
        for side, whose, outcome in (
            ("gold", "no gold", "left out of its scores"),
            ("predicted", f"{system} have no", "scored as empty"),
        ):
            if absent := counts[f"{layer}.{side}.absent"]:
                warn(f"{whose} {layer} annotation in {absent} of the documents: {outcome}")


def _antecedent_selection(counts: Counts) -> dict[str, Any]:
    correct, anaphors = counts["resolution.correct"], counts["recognition.correct"]
    accuracy = correct / anaphors if anaphors else None
    if counts["recognition.gold"] + counts["recognition.predicted"] == 0:
        accuracy = 1.0
    return {"accuracy": accuracy, "correct": correct, "anaphors": anaphors}


def _breakdown(counts: Counts, table: str) -> dict[str, dict[str, float]]:
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for group, outcome, count in cells(counts, table):
        groups[group][outcome] = count
    return {
        group: {
            "gold": outcomes.total(),
            "recognition_recall": (outcomes["resolved"] + outcomes["wrong"]) / outcomes.total(),
            "resolution_recall": outcomes["resolved"] / outcomes.total(),
        }
        for group, outcomes in groups.items()
    }


def _by_distance(counts: Counts) -> dict[str, dict[str, float]]:
    groups = _breakdown(counts, "distance")
    return {bucket: groups[bucket] for bucket in DISTANCES if bucket in groups}


def _status(counts: Counts) -> dict[str, dict[str, float]]:
    correct, gold, predicted = (Counter[str]() for _ in range(3))
    for answer, guess, count in cells(counts, "confusion"):
        gold[answer] += count
        predicted[guess] += count
        correct[answer] += count * (answer == guess)
    labels = sorted(label for label in gold | predicted if label is not None)
    return {label: class_scores(correct[label], gold[label], predicted[label]) for label in labels}


def _confusion(counts: Counts) -> dict[str, dict[str, int]]:
    """Gold class -> predicted class -> mentions; a square matrix."""
    found = {(answer, guess): count for answer, guess, count in cells(counts, "confusion")}
    labels = sorted({label for cell in found for label in cell}, key=lambda x: (x is None, x))
    names = {label: NO_STATUS if label is None else label for label in labels}
    return {names[a]: {names[b]: found.get((a, b), 0) for b in labels} for a in labels}


def _coverage(counts: Counts, layer: str) -> dict[str, int]:
    """The documents whose gold annotation has the layer, and those of them predicted with it."""
    gold = counts["documents"] - counts[f"{layer}.gold.absent"]
    return {"gold": gold, "predicted": gold - counts[f"{layer}.predicted.absent"]}
