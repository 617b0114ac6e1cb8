"""How far links' scores and types can be trusted.

    python benchmarks/link_scores.py GOLD PREDICTED... [--threshold 0.2] [--fit] [--plot FILE]

Predict with `--threshold 0`, so that the curve is whole. Calibration and types are measured on the
links that reach `--threshold`. A link is right if it counts for resolution.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from bridging_plugin.formats import read_documents
from bridging_plugin.scoring import ScoreSettings, pair_documents
from bridging_plugin.scoring.anaphors import Verdict, judge_anaphors
from bridging_plugin.scoring.matching import Matching

BINS = 5
# Links below this are too many and too alike to say anything about the scores that users see.
LOWEST_FITTED = 0.05


def verdicts_of(gold: str, predicted: str) -> list[Verdict]:
    pairs = pair_documents(read_documents(gold), read_documents(predicted))
    return [v for pair in pairs for v in judge_anaphors(Matching(*pair, ScoreSettings()))]


def outcomes(verdicts: list[Verdict], threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The links' scores, highest first, and whether each link is right."""
    links = [(v.predicted.score, v.resolved) for v in verdicts if v.predicted]
    kept = sorted((link for link in links if link[0] >= threshold), key=lambda link: -link[0])
    scores, right = np.array(kept).T
    return scores, right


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


def fit(verdicts: list[Verdict]) -> dict[str, float]:
    """Values for `decoding.calibration`, from a model that has none and never saw this data."""
    scores, right = outcomes(verdicts, LOWEST_FITTED)
    model = LogisticRegression(C=1e6).fit(logit(scores.clip(max=1 - 1e-6))[:, None], right)
    return {"slope": model.coef_[0, 0], "intercept": model.intercept_[0]}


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
    parser.add_argument("--fit", action="store_true", help="also fit a calibrator")
    parser.add_argument("--plot", metavar="FILE")
    arguments = parser.parse_args()
    systems = {Path(file).stem: verdicts_of(arguments.gold, file) for file in arguments.predicted}
    for name, verdicts in systems.items():
        figures = calibration(*outcomes(verdicts, arguments.threshold))
        figures |= type_accuracy(verdicts, arguments.threshold)
        for measure, value in (figures | (fit(verdicts) if arguments.fit else {})).items():
            print(f"{name}\t{measure}\t{value:.3f}")
    if arguments.plot:
        draw(systems, arguments.threshold).savefig(arguments.plot, dpi=100)


if __name__ == "__main__":
    main()
