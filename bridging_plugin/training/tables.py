"""Systems' predictions, scored and compared: as JSON, and as tables in the papers' layouts.

It imports no AllenNLP, and knows nothing of how the predictions were made.
"""

import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, Optional

from tabulate import tabulate

from bridging_plugin.core.arguments import Report
from bridging_plugin.core.document import Document
from bridging_plugin.formats.listing import printable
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

# Each column, and where `summarize` has its value.
COLUMNS = {
    "Recognition P": "recognition.precision",
    "Recognition R": "recognition.recall",
    "Recognition F": "recognition.f1",
    "Resolution P": "resolution.precision",
    "Resolution R": "resolution.recall",
    "Resolution F": "resolution.f1",
    "IS accuracy": "is_accuracy",
    "CoNLL": "conll",
    "IS bridging F": "status.bridging.f1",
    "IS old F": "status.old.f1",
    "Coreference recognition F": "coreference_recognition.f1",
}
SYSTEM_COLUMNS = tuple(COLUMNS)[:8]
ABLATION_COLUMNS = ("Recognition F", "Resolution F", *tuple(COLUMNS)[8:])
_WITH_INTERVALS = ("Recognition F", "Resolution F", "IS accuracy")
SIGNIFICANT = 0.01
"""The level of the tests in Hou (2020)."""


@dataclass
class Outcome:
    """Each seed's counts per document, over all folds. With any failure there are none."""

    by_seed: dict[int, list[Counts]]
    failures: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, gold: Sequence[Document], by_seed: Mapping[int, Iterable[Document]]) -> "Outcome":
        """The counts are in the order of `gold`, so that those of two systems are paired."""
        paired = {seed: pair_documents(gold, predicted) for seed, predicted in by_seed.items()}
        return cls({seed: list(starmap(count_document, pairs)) for seed, pairs in paired.items()})

    def by_document(self) -> list[Counts]:
        """Each document's counts, summed over the seeds."""
        return [pool(row) for row in zip(*self.by_seed.values(), strict=True)]


def reports(outcomes: Mapping[str, Outcome], reference: str = "") -> dict[str, Report]:
    """Each system's `report`, with tests against the one named `reference`."""
    return {
        name: report(outcome, None if name == reference else outcomes.get(reference))
        for name, outcome in outcomes.items()
    }


def report(outcome: Outcome, reference: Optional[Outcome] = None) -> Report:
    """Scores per seed, their mean and deviation, and paired tests against `reference`.

    Intervals and tests take each document's counts summed over the seeds, so they show how
    documents vary; the deviation shows how seeds do.
    """
    if outcome.failures:
        return {"failures": outcome.failures}
    seeds = {seed: summarize(pool(counts)) for seed, counts in outcome.by_seed.items()}
    result: Report = {"failures": [], "mean": {}, "deviation": {}, "p_values": {}}
    for path in COLUMNS.values():
        values = [_look_up(scores, path) for scores in seeds.values()]
        if None not in values:
            result["mean"][path] = statistics.mean(values)
            result["deviation"][path] = statistics.stdev(values) if len(values) > 1 else None
    if reference is not None and not reference.failures:
        # Swapped counts must be on one scale, so a system without seeds is repeated for each.
        repeats = len(reference.by_seed) // len(outcome.by_seed)
        own = [pool([counts] * repeats) for counts in outcome.by_document()]
        other = reference.by_document()
        for metric in ("recognition", "resolution"):
            result["p_values"][metric] = randomization_test(own, other, metric).p_value
    return result | {"intervals": bootstrap_intervals(outcome.by_document()), "seeds": seeds}


def table(reports: Mapping[str, Report], columns: Sequence[str]) -> str:
    """Markdown, in percent: mean ± deviation over seeds [95% interval over documents]."""
    tested = any(row.get("p_values") for row in reports.values())
    header = ["", *columns, *(["p, recognition", "p, resolution"] if tested else [])]
    rows = []
    for name, row in reports.items():
        if row["failures"]:
            cells = ["FAILED"]
        else:
            cells = [_cell(row, column) for column in columns]
            cells += [f"{p:.3f}" if p >= 0.001 else "<0.001" for p in row["p_values"].values()]
        rows.append([name, *cells, *[""] * (len(header) - len(cells) - 1)])
    return markdown(header, rows)


def _cell(row: Report, column: str) -> str:
    path = COLUMNS[column]
    if path not in row["mean"]:
        return "-"
    cell = _percent(row["mean"][path])
    if column in _WITH_INTERVALS:
        if row["deviation"][path] is not None:
            cell += f" ± {_percent(row['deviation'][path])}"
        if interval := _look_up(row["intervals"], path):
            cell += f" [{_percent(*interval, between=', ')}]"
    return cell


def _look_up(scores: Any, path: str) -> Any:
    for key in path.split("."):
        scores = (scores or {}).get(key)
    return scores


def status_reports(outcomes: Mapping[str, Outcome]) -> dict[str, Report]:
    """Each system's scores by class, and for all but the first, paired tests against the first."""
    counts = [outcome.by_document() for outcome in outcomes.values()]
    found: dict[str, Report] = {}
    for name, own in zip(outcomes, counts, strict=True):
        scores = summarize(pool(own))
        found[name] = {k: scores[k] for k in ("documents", "is_accuracy", "status", "confusion")}
        found[name]["interval"] = bootstrap_intervals(own)["is_accuracy"]
        if own is not counts[0]:
            found[name]["p_values"] = {
                "document": randomization_test(counts[0], own, "is_accuracy").p_value,
                "status": {label: _class_test(counts[0], own, label) for label in scores["status"]},
            }
    return found


def status_table(reports: Mapping[str, Report]) -> str:
    """As Tables 3 and 5 of Hou (2020): a row per gold class, the most frequent first."""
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


def markdown(header: list[str], body: Iterable[list[str]]) -> str:
    rows = [[printable(cell).replace("|", "\\|") for cell in row] for row in (header, *body)]
    return tabulate(rows, "firstrow", "github", disable_numparse=True)


def _percent(*shares: float, between: str = " / ") -> str:
    return between.join(f"{100 * share:.1f}" for share in shares)
