"""Outcomes as JSON, and as tables in the papers' layouts."""

import json
import statistics
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Optional

from bridging_plugin.errors import BridgingError
from bridging_plugin.formats.listing import printable
from bridging_plugin.scoring import bootstrap_intervals, pool, randomization_test, summarize
from bridging_plugin.training.experiments import Outcome

Report = dict[str, Any]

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


def markdown(header: list[str], body: Iterable[list[str]]) -> str:
    rows = [header, ["---"] * len(header), *body]
    rows = [[printable(cell).replace("|", "\\|") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def publish(
    folder: Path, split: str, text: str, results: Report, notices: Sequence[str], failed: list[str]
) -> None:
    """Write and show the results. Any failed run then makes the command fail."""
    text = "\n\n".join([text, *notices]) + "\n"
    (folder / f"{split}-results.md").write_text(text, encoding="utf-8")
    content = json.dumps({"split": split, "notices": list(notices), **results}, indent=2)
    (folder / f"{split}-results.json").write_text(content, encoding="utf-8")
    sys.stdout.write(text)
    if failed:
        raise BridgingError(
            f"{len(failed)} runs failed, and their rows have no scores; the same command tries "
            "them again.\n" + "\n".join(failed)
        )


def _cell(row: Report, column: str) -> str:
    path = COLUMNS[column]
    if path not in row["mean"]:
        return "-"
    cell = f"{100 * row['mean'][path]:.1f}"
    if column in _WITH_INTERVALS:
        if row["deviation"][path] is not None:
            cell += f" ± {100 * row['deviation'][path]:.1f}"
        if interval := _look_up(row["intervals"], path):
            cell += f" [{100 * interval[0]:.1f}, {100 * interval[1]:.1f}]"
    return cell


def _look_up(scores: Any, path: str) -> Any:
    for key in path.split("."):
        scores = (scores or {}).get(key)
    return scores
