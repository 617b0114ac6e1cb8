"""How far links' scores and types, and mentions' coreference scores, can be trusted.

    python benchmarks/link_scores.py GOLD PREDICTED... [--threshold 0.2] [--plot FILE]

Predict with `--threshold 0`, so that the curve is whole. Calibration and types are measured on the
links that reach `--threshold`. A link is right if it counts for resolution.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.formats import read_documents
from bridging_plugin.scoring import ScoreSettings, pair_documents
from bridging_plugin.scoring.counts import Verdict, judge_anaphors
from bridging_plugin.scoring.matching import Matching

BINS = 5
DRAWS = 2000
Pairs = list[tuple[Document, Document]]


def verdicts_of(pairs: Pairs) -> list[Verdict]:
    return [v for pair in pairs for v in judge_anaphors(Matching(*pair, ScoreSettings()))]


def outcomes(verdicts: list[Verdict], threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The links' scores, highest first, and whether each link is right."""
    links = [(v.predicted.score, v.resolved) for v in verdicts if v.predicted]
    kept = sorted((link for link in links if link[0] >= threshold), key=lambda link: -link[0])
    scores, right = np.array(kept).reshape(-1, 2).T
    return scores, right


def average_precision(verdicts: list[Verdict]) -> float:
    """Of resolution, over all thresholds. It varies far less between runs than F does."""
    _, right = outcomes(verdicts, 0)
    precision = right.cumsum() / np.arange(1, len(right) + 1)
    return (precision * right).sum() / sum(bool(verdict.gold) for verdict in verdicts)


def calibration(scores: np.ndarray, right: np.ndarray) -> dict[str, float]:
    """The expected error over bins of equal mass, and Brier scores."""
    gaps = [abs(part.sum()) for part in np.array_split(scores - right, BINS)]
    return {
        "calibration error": sum(gaps) / len(scores),
        "Brier score": np.mean((scores - right) ** 2),
        "Brier score of the best constant": right.var(),
    }


def type_accuracy(verdicts: list[Verdict], threshold: float) -> dict[str, float]:
    """Over the anaphors that were found. A gold link may have several types."""
    found = [
        (v.predicted.types, {name for link in v.gold for name in link.types})
        for v in verdicts
        if v.recognized and v.predicted.score >= threshold
    ]
    commonest = Counter(name for _, gold in found for name in gold).most_common(1)
    return {
        "first type is a gold type": np.mean([bool(set(own[:1]) & gold) for own, gold in found]),
        "all types are right": np.mean([set(own) == gold for own, gold in found]),
        "commonest type is a gold type": sum(count for _, count in commonest) / len(found),
    }


def largest_gap(scores: np.ndarray, right: np.ndarray) -> float:
    """Between the kept links' mean score and their precision, at any threshold up to 0.7."""
    kept = (scores >= own for own in (0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7))
    return max(abs((scores - right)[own].mean()) for own in kept if own.any())


def gaps(scores: np.ndarray, right: np.ndarray) -> dict[str, float]:
    """Few links score high, so even links that are right as often as they say show a gap."""
    gap, draws = largest_gap(scores, right), np.random.default_rng(0).random((DRAWS, len(scores)))
    by_chance = [largest_gap(scores, draw < scores) >= gap for draw in draws]
    return {"largest gap up to 0.7": gap, "perfect scores show as large a gap": np.mean(by_chance)}


def in_their_entities(gold: Document, predicted: Document) -> list[tuple[Mention, bool, bool]]:
    """Each mention, whether it is its entity's first, and whether it is rightly placed.

    A first mention must be a gold entity's first. Any other must corefer with the first.
    """
    entity_of = {m.extent: n for n, mentions in enumerate(gold.clusters) for m in mentions}
    firsts = {mentions[0].extent for mentions in gold.clusters}
    judged = []
    for first, *later in predicted.clusters:
        entity = entity_of.get(first.extent, -1)
        judged.append((first, True, first.extent in firsts))
        judged += [(mention, False, entity_of.get(mention.extent) == entity) for mention in later]
    return judged


def coreference_calibration(pairs: Pairs) -> dict[str, float]:
    judged = [row for pair in pairs for row in in_their_entities(*pair)]
    figures = {}
    for name, kinds in {"all": (True, False), "first": (True,), "later": (False,)}.items():
        rows = [(m.coreference_score, right) for m, is_first, right in judged if is_first in kinds]
        error = calibration(*np.array(sorted(rows, key=lambda row: row[0])).T)["calibration error"]
        figures[f"coreference calibration error, {name} mentions"] = error
    return figures


def draw(systems: dict[str, list[Verdict]], threshold: float) -> Figure:
    figure = Figure(figsize=(9.5, 4), layout="constrained")
    curve, reliability = figure.subplots(1, 2)
    reliability.plot([0, 1], [0, 1], color="0.8")
    for (name, verdicts), style in zip(systems.items(), ("-o", "--s", ":^"), strict=False):
        scores, right = outcomes(verdicts, 0)
        precision = 100 * right.cumsum() / np.arange(1, len(right) + 1)
        recall = 100 * right.cumsum() / sum(bool(v.gold) for v in verdicts)
        marks = {t: (scores >= t).sum() - 1 for t in (0.05, threshold, 0.4, 0.6) if t <= scores[0]}
        curve.plot(recall, precision, style, markevery=list(marks.values()), label=name)
        for value, place in marks.items():
            point = (recall[place], precision[place])
            curve.annotate(f"{value:g}", point, (5, 4), textcoords="offset points", size=8)
        bins = (np.array_split(values, BINS) for values in outcomes(verdicts, threshold))
        reliability.plot(*([part.mean() for part in parts] for parts in bins), style, label=name)
    curve.set(xlabel="Recall", ylabel="Precision", ylim=(0, 101), title="Resolution, by threshold")
    reliability.set(xlabel="Mean score", ylabel="Share right", title="Calibration, in five bins")
    curve.legend()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold")
    parser.add_argument("predicted", nargs="+")
    parser.add_argument("--threshold", type=float, default=0.2)
    parser.add_argument("--plot", metavar="FILE")
    arguments = parser.parse_args()
    gold, systems = list(read_documents(arguments.gold)), {}
    for file in arguments.predicted:
        pairs = list(pair_documents(gold, read_documents(file)))
        systems[Path(file).stem] = verdicts = verdicts_of(pairs)
        kept = outcomes(verdicts, arguments.threshold)
        figures = {"average precision": average_precision(verdicts)}
        figures |= calibration(*kept) | gaps(*kept)
        figures |= type_accuracy(verdicts, arguments.threshold) | coreference_calibration(pairs)
        for measure, value in figures.items():
            print(f"{Path(file).stem}\t{measure}\t{value:.3f}")
    if arguments.plot:
        draw(systems, arguments.threshold).savefig(arguments.plot, dpi=100)


if __name__ == "__main__":
    main()
