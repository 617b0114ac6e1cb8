"""Systems' predictions, scored and compared: as JSON, and as tables in the papers' layouts.

It serves `bridging compare` and the `allennlp` experiments, and knows nothing of training.
"""

import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, TypeVar

from tqdm import tqdm

from bridging_plugin.core.arguments import Report
from bridging_plugin.core.document import Document
from bridging_plugin.scoring.counts import Counts, cells, count_document, pool
from bridging_plugin.scoring.measures import summarize
from bridging_plugin.scoring.pairing import pair_documents
from bridging_plugin.scoring.significance import (
    bootstrap_intervals,
    difference_interval,
    randomization_test,
)
from bridging_plugin.scoring.typesetting import TABLE_FORMATS, markdown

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
    "CEAF-m F": "ceafm.f1",
    "LEA F": "lea.f1",
}
SYSTEM_COLUMNS = tuple(COLUMNS)[:8]
ABLATION_COLUMNS = ("Recognition F", "Resolution F", *tuple(COLUMNS)[8:11])
TESTED_COLUMNS = {
    "resolution": "Resolution F",
    "recognition": "Recognition F",
    "is_accuracy": "IS accuracy",
    "conll": "CoNLL",
    "ceafm": "CEAF-m F",
    "lea": "LEA F",
}
SIGNIFICANT = 0.01
"""The level of the tests in Hou (2020)."""

Item = TypeVar("Item")


@dataclass
class Outcome:
    """Each seed's counts per document, over all folds. With any failure there are none."""

    by_seed: dict[int, list[Counts]]
    failures: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, gold: Sequence[Document], by_seed: Mapping[int, Iterable[Document]]) -> "Outcome":
        """The counts are in the order of the ids, so that those of two systems are paired."""
        gold = sorted(gold, key=lambda document: document.id)
        paired = {seed: pair_documents(gold, predicted) for seed, predicted in by_seed.items()}
        return cls({seed: list(starmap(count_document, pairs)) for seed, pairs in paired.items()})

    def by_document(self, times: int = 1) -> list[Counts]:
        """Each document's counts, summed over the seeds, so many `times`."""
        return [pool(row * times) for row in zip(*self.by_seed.values(), strict=True)]


def reports(
    outcomes: Mapping[str, Outcome],
    reference: str | None = None,
    metrics: Sequence[str] = ("recognition", "resolution"),
    rounds: int = 10_000,
    seed: int = 0,
) -> dict[str, Report]:
    """Each system's `report`, with paired tests of `metrics` against the one named `reference`.

    Intervals and tests take each document's counts summed over the seeds, so they show how
    documents vary; the deviation shows how seeds do.
    """
    found = {name: report(outcomes[name], seed) for name in progress(outcomes, "Intervals")}
    if reference is None or outcomes[reference].failures:
        return found
    others = [name for name in outcomes if name != reference and not outcomes[name].failures]
    for name in progress(others, "Significance"):
        # Swapped counts must be on one scale, however many seeds each system has.
        own = outcomes[name].by_document(len(outcomes[reference].by_seed))
        other = outcomes[reference].by_document(len(outcomes[name].by_seed))
        for metric in metrics:
            path, sampling = COLUMNS[TESTED_COLUMNS[metric]], {"rounds": rounds, "seed": seed}
            if all(path in found[side]["mean"] for side in (name, reference)):
                test = randomization_test(own, other, metric, **sampling)
                found[name]["p_values"][metric] = test.p_value
                found[name]["differences"][metric] = {
                    "mean": found[name]["mean"][path] - found[reference]["mean"][path],
                    "interval": difference_interval(own, other, metric, **sampling),
                }
    return found


def progress(items: Iterable[Item], title: str) -> Iterable[Item]:
    """A bar on a terminal, if the work takes long enough to need one."""
    return tqdm(items, title, disable=None, leave=False, delay=1)


def report(outcome: Outcome, seed: int = 0) -> Report:
    """Scores per seed, their mean and deviation, and intervals that are drawn with `seed`."""
    if outcome.failures:
        return {"failures": outcome.failures}
    seeds = {own: summarize(pool(counts)) for own, counts in outcome.by_seed.items()}
    result: Report = {"failures": [], "mean": {}, "deviation": {}, "p_values": {}}
    for path in COLUMNS.values():
        values = [_look_up(scores, path) for scores in seeds.values()]
        if None not in values:
            result["mean"][path] = statistics.mean(values)
            result["deviation"][path] = statistics.stdev(values) if len(values) > 1 else None
    intervals = bootstrap_intervals(outcome.by_document(), seed=seed)
    return result | {"differences": {}, "intervals": intervals, "seeds": seeds}


def table(
    reports: Mapping[str, Report], columns: Sequence[str], to: str = "markdown", note: str = ""
) -> str:
    """In percent: mean ± deviation over seeds [95% interval over documents].

    Each tested metric has a column of p-values. If there is only one, its difference is shown too.
    """
    tested = list(dict.fromkeys(m for row in reports.values() for m in row.get("p_values", ())))
    tests = ["Difference", "p"] if len(tested) == 1 else [f"p, {metric}" for metric in tested]
    rows = []
    for name, row in reports.items():
        cells = ["FAILED"] if row["failures"] else [_cell(row, column) for column in columns]
        if row.get("p_values"):
            cells += [_difference(**row["differences"][tested[0]])] if len(tested) == 1 else []
            cells += [_p_value(row["p_values"].get(metric)) for metric in tested]
        rows.append([name, *cells, *[""] * (len(columns) + len(tests) - len(cells))])
    return TABLE_FORMATS[to](["", *columns, *tests], rows, note)


def _cell(row: Report, column: str) -> str:
    path = COLUMNS[column]
    if path not in row["mean"]:
        return "-"
    cell = _percent(row["mean"][path])
    if column in TESTED_COLUMNS.values():
        if row["deviation"][path] is not None:
            cell += f" ± {_percent(row['deviation'][path])}"
        if interval := _look_up(row["intervals"], path):
            cell += f" [{_percent(*interval, between=', ')}]"
    return cell


def _difference(mean: float, interval: list[float] | None) -> str:
    value, *ends = (f"{100 * share:+z.1f}" for share in (mean, *(interval or ())))
    return f"{value} [{', '.join(ends)}]" if ends else value


def _p_value(p: float | None) -> str:
    return "-" if p is None else f"{p:.3f}" if p >= 0.001 else "<0.001"


def _look_up(scores: Any, path: str) -> Any:
    for key in path.split("."):
        scores = (scores or {}).get(key)
    return scores


def status_reports(outcomes: Mapping[str, Outcome]) -> dict[str, Report]:
    """Each system's scores by class, and for all but the first, paired tests against the first."""
    counts = [outcome.by_document() for outcome in outcomes.values()]
    found: dict[str, Report] = {}
    for name, own in zip(progress(outcomes, "Significance"), counts, strict=True):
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


def _percent(*shares: float, between: str = " / ") -> str:
    return between.join(f"{100 * share:.1f}" for share in shares)
