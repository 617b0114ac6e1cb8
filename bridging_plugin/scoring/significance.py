"""Bootstrap confidence intervals, and the paired, two-sided randomization test."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bridging_plugin.core.document import Document, Extent
from bridging_plugin.scoring.counts import (
    LAYERS,
    Counts,
    count_layer,
    count_verdicts,
    is_scored,
    judge_anaphors,
    pool,
    predicted_statuses,
    require_layer,
)
from bridging_plugin.scoring.matching import DEFAULT_SETTINGS, Matching, ScoreSettings
from bridging_plugin.scoring.measures import MEASURES, count_keys, headline, measure

PER_MENTION_METRICS = ("resolution", "recognition", "is_accuracy")
"""The metrics that are sums over mentions. Coreference scores belong to whole documents."""

_BATCH_CELLS = 1_000_000
_TOLERANCE = 1e-12
"""Equal gaps may differ in their last bits, and must still count as equal."""


def bootstrap_intervals(
    documents: Sequence[Counts], *, rounds: int = 1000, seed: int = 0
) -> dict[str, Any]:
    """95% percentile intervals: each measure of `summarize`, with `[low, high]` for each value.

    A layer resamples the documents whose gold annotation has it. Its intervals are `None` if it
    has no score, or only one document, which says nothing about how documents vary.
    """
    total = pool(documents)
    intervals: dict[str, Any] = dict.fromkeys(MEASURES)
    for layer in LAYERS:
        annotated = [counts for counts in documents if not counts[f"{layer}.gold.absent"]]
        if len(annotated) < 2 or not is_scored(total, layer):
            continue
        names = [name for name in MEASURES if MEASURES[name] == layer]
        keys = sorted({key for name in names for key in count_keys(name)})
        samples = _resample(annotated, keys, rounds, seed)
        for name in names:
            intervals[name] = _interval(measure(name, samples))
    return intervals


def difference_interval(
    a: Sequence[Counts], b: Sequence[Counts], metric: str, *, rounds: int = 1000, seed: int = 0
) -> list[float] | None:
    """The 95% percentile interval of A's score less B's; `None` for a single document.

    `a[i]` and `b[i]` count the same document, and each round draws the same ones for both.
    """
    absent = f"{MEASURES[metric]}.gold.absent"
    annotated = [pair for pair in zip(a, b, strict=True) if not pair[0][absent]]
    if len(annotated) < 2:
        return None
    first, second = (
        headline(metric, _resample(side, count_keys(metric), rounds, seed))
        for side in zip(*annotated, strict=True)
    )
    return list(_interval(first - second))


def _resample(
    documents: Sequence[Counts], keys: list[str], rounds: int, seed: int
) -> dict[str, np.ndarray]:
    """Each key's total in each round. The draws depend on the seed and the number of documents."""
    if rounds < 1:
        raise ValueError(f"rounds is {rounds}; it must be at least 1")
    # Shape: (documents, keys)
    matrix = np.array([[counts.get(key, 0) for key in keys] for counts in documents], float)
    generator, size = np.random.default_rng(seed), len(documents)
    draws = (
        np.bincount(generator.integers(size, size=size), minlength=size) for _ in range(rounds)
    )
    # Shape: (rounds, keys)
    samples = np.array([times_drawn @ matrix for times_drawn in draws])
    return dict(zip(keys, samples.T, strict=True))


def _interval(values: Any) -> Any:
    if isinstance(values, dict):
        return {name: _interval(value) for name, value in values.items()}
    return np.percentile(values, [2.5, 97.5]).tolist()


@dataclass(frozen=True)
class Comparison:
    a: float
    b: float
    difference: float
    """`a - b`."""
    p_value: float
    rounds: int
    exact: bool
    """Whether the rounds were all possible swaps, rather than a random sample of them."""


def randomization_test(
    a: Sequence[Counts],
    b: Sequence[Counts],
    metric: str = "resolution",
    *,
    rounds: int = 10_000,
    seed: int = 0,
) -> Comparison:
    """How often swapping the systems' outputs at random gives a gap as large as the observed one.

    `a[i]` and `b[i]` count the same unit, which is swapped whole: a document, from
    `count_document`, or a mention, from `count_by_mention`. `metric` is a measure of `summarize`.
    """
    if metric not in MEASURES:
        raise ValueError(f"metric is {metric!r}; it must be one of {', '.join(MEASURES)}")
    if len(a) != len(b):
        raise ValueError(f"the systems have {len(a)} and {len(b)} units; they must be paired")
    if rounds < 1:
        raise ValueError(f"rounds is {rounds}; it must be at least 1")
    total_a, total_b = pool(a), pool(b)
    require_layer(total_a, MEASURES[metric], "the predictions of system A")
    require_layer(total_b, MEASURES[metric], "the predictions of system B")
    score_a, score_b = headline(metric, total_a), headline(metric, total_b)

    keys = count_keys(metric)
    # What a swap moves from B to A. Units that move the same counts are drawn together.
    moves = Counter(
        tuple(y.get(key, 0) - x.get(key, 0) for key in keys) for x, y in zip(a, b, strict=True)
    )
    del moves[(0,) * len(keys)]
    exact = moves.total() < rounds.bit_length()
    kinds = sorted(moves.elements() if exact else moves)
    if exact:
        rounds = 2 ** len(kinds)
    # Shape: (kinds, keys)
    matrix = np.array(kinds, float).reshape(len(kinds), len(keys))
    generator, sizes = np.random.default_rng(seed), [moves[kind] for kind in kinds]
    as_large, step = 0, max(1, _BATCH_CELLS // max(1, len(kinds)))
    for start in range(0, rounds, step):
        numbers = np.arange(start, min(start + step, rounds))
        # How many units of each kind are swapped. Shape: (rounds of this batch, kinds)
        if exact:  # Each kind is one unit, and the bits of a round's number say which are swapped.
            swapped = (numbers[:, None] >> np.arange(len(kinds))) & 1
        else:
            swapped = generator.binomial(sizes, 0.5, size=(len(numbers), len(kinds)))
        moved = dict(zip(keys, (swapped @ matrix).T, strict=True))
        new_a = headline(metric, {key: total_a[key] + moved[key] for key in keys})
        new_b = headline(metric, {key: total_b[key] - moved[key] for key in keys})
        as_large += int(np.sum(abs(new_a - new_b) >= abs(score_a - score_b) - _TOLERANCE))
    p_value = as_large / rounds if exact else (1 + as_large) / (1 + rounds)
    return Comparison(score_a, score_b, score_a - score_b, p_value, rounds, exact)


def count_by_mention(
    gold: Document,
    a: Document,
    b: Document,
    metric: str = "resolution",
    settings: ScoreSettings = DEFAULT_SETTINGS,
) -> tuple[list[Counts], list[Counts]]:
    """Split a document's counts for `metric` into paired units, to swap them mention by mention.

    Each mention on which the systems fare differently is a unit. The last unit holds the rest.
    """
    if metric not in PER_MENTION_METRICS:
        raise ValueError(f"{metric!r} is not a sum over mentions; swap whole documents")
    layer = MEASURES[metric]
    matchings = [Matching(gold, predicted, settings) for predicted in (a, b)]
    first, second = (_outcomes(matching, layer) for matching in matchings)
    differing = sorted(x for x in first.keys() | second.keys() if first.get(x) != second.get(x))
    sides = []
    for matching, outcomes in zip(matchings, (first, second), strict=True):
        units = [Counter(outcomes.get(mention, ())) for mention in differing]
        rest = count_layer(matching, layer)
        rest.subtract(pool(units))
        sides.append([*units, rest])
    return sides[0], sides[1]


def _outcomes(matching: Matching, layer: str) -> Mapping[tuple[Extent, bool], Mapping[str, int]]:
    """The counts of each mention, by its extent and whether it is a gold one."""
    if layer == "bridging":
        verdicts = [] if matching.gold.bridging is None else judge_anaphors(matching)
        return {(v.extent, v.is_gold_mention): count_verdicts([v]) for v in verdicts}
    statuses = predicted_statuses(matching)
    return {
        (extent, True): {"is_accuracy.correct": 1}
        for extent, mention in matching.gold_mentions.items()
        if mention.status is not None and mention.status == statuses.get(extent)
    }
