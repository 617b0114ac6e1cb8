"""Information status classifiers side by side, as in Tables 3 and 5 of Hou (2020)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from bridging_plugin.core.document import Document
from bridging_plugin.scoring import (
    Counts,
    bootstrap_intervals,
    count_document,
    pair_documents,
    pool,
    randomization_test,
    summarize,
)
from bridging_plugin.scoring.counts import cells
from bridging_plugin.training.tables import Report, markdown

SIGNIFICANT = 0.01
"""The level of Hou's tests."""


def compare_statuses(
    gold: Sequence[Document], systems: Mapping[str, Sequence[Document]]
) -> dict[str, Report]:
    """Each system's scores, and for all but the first, paired tests against the first."""
    golds, *columns = zip(*pair_documents(gold, *systems.values()), strict=True)
    counts = [list(map(count_document, golds, predicted)) for predicted in columns]
    reports: dict[str, Report] = {}
    for name, own in zip(systems, counts, strict=True):
        scores = summarize(pool(own))
        report = {key: scores[key] for key in ("documents", "is_accuracy", "status", "confusion")}
        report["interval"] = bootstrap_intervals(own)["is_accuracy"]
        if reports:
            report["p_values"] = {
                "document": randomization_test(counts[0], own, "is_accuracy").p_value,
                "status": {label: _class_test(counts[0], own, label) for label in scores["status"]},
            }
        reports[name] = report
    return reports


def status_table(reports: Mapping[str, Report]) -> str:
    """Markdown, in percent, with a row per gold class and the most frequent first."""
    first = next(iter(reports))
    sizes = Counter({label: own["gold"] for label, own in reports[first]["status"].items()})
    columns = reports.values()
    rows = [
        [label, f"{size:,}", *(_class_cell(report, label) for report in columns)]
        for label, size in (+sizes).most_common()
    ]
    rows.append(["Accuracy", f"{sizes.total():,}", *(_percent(r["is_accuracy"]) for r in columns)])
    rows.append(["95% interval", "", *(_percent(*r["interval"], between=" to ") for r in columns)])
    header = ["P / R / F", "Mentions", *reports]
    if len(reports) == 1:
        return markdown(header, rows)
    tests = (f"{r['p_values']['document']:.4f}" if "p_values" in r else "" for r in columns)
    rows.append(["p, swaps per document", "", *tests])
    return (
        f"{markdown(header, rows)}\n\nThe p-values are for accuracy, against {first}. "
        f"A star marks an F that differs from its F at p < {SIGNIFICANT}, with swaps per document."
    )


def _class_test(a: Sequence[Counts], b: Sequence[Counts], label: str) -> float:
    """A class's F is the `mentions` measure, when only the mentions of that class count."""

    def only_the_class(counts: Counts) -> Counts:
        own = Counter({"mentions.gold.present": 1, "mentions.predicted.present": 1})
        for answer, guess, count in cells(counts, "confusion"):
            own["mentions.gold"] += count * (answer == label)
            own["mentions.predicted"] += count * (guess == label)
            own["mentions.correct"] += count * (answer == guess == label)
        return own

    first, second = (list(map(only_the_class, side)) for side in (a, b))
    return randomization_test(first, second, "mentions").p_value


def _class_cell(report: Report, label: str) -> str:
    scores: dict[str, Any] = report["status"][label]
    is_different = "p_values" in report and report["p_values"]["status"][label] < SIGNIFICANT
    return _percent(scores["precision"], scores["recall"], scores["f1"]) + "*" * is_different


def _percent(*shares: float, between: str = " / ") -> str:
    return between.join(f"{100 * share:.1f}" for share in shares)
