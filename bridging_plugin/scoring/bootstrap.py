"""Confidence intervals, by resampling documents."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bridging_plugin.scoring.counts import LAYERS, Counts, is_scored, pool
from bridging_plugin.scoring.measures import MEASURES, count_keys, headline, measure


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
