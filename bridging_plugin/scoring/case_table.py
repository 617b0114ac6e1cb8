"""The error analysis as a table for a spreadsheet, with a row per anaphor."""

import csv
from collections.abc import Iterable
from typing import Any, TextIO

from bridging_plugin.formats.link_table import inert
from bridging_plugin.scoring.analysis import Case, Excerpt

COLUMNS = (
    "document_id",
    "outcome",
    "anaphor",
    "gold_antecedent",
    "predicted_antecedent",
    "score",
    "gold_type",
    "predicted_type",
    "gold_status",
    "predicted_status",
    "gold_distance",
    "predicted_distance",
    "anaphor_context",
    "gold_antecedent_context",
    "predicted_antecedent_context",
    "anaphor_start_char",
    "anaphor_end_char",
    "signature",
)


def write_cases(cases: Iterable[Case], signature: str, stream: TextIO) -> None:
    writer = csv.DictWriter(stream, COLUMNS)
    writer.writeheader()
    for case in cases:
        row = _row(case) | {"signature": signature}
        writer.writerow({k: inert(v) for k, v in row.items()})


def in_context(before: str, text: str, after: str) -> str:
    """An excerpt on one line, with its text in brackets."""
    return " ".join(f"{before}[{text}]{after}".split())


def _row(case: Case) -> dict[str, Any]:
    link, chosen = case.verdict.predicted, case.predicted_antecedent
    return {
        "document_id": case.document,
        "outcome": case.outcome,
        **_texts("anaphor", [case.anaphor]),
        **_texts("gold_antecedent", case.gold_antecedents),
        **_texts("predicted_antecedent", [chosen] if chosen else []),
        "score": link and link.score,
        "gold_type": ";".join(dict.fromkeys(name for x in case.verdict.gold for name in x.types)),
        "predicted_type": link and ";".join(link.types),
        "gold_status": case.gold_status,
        "predicted_status": case.predicted_status,
        "gold_distance": _distance(case.gold_distance),
        "predicted_distance": _distance(case.predicted_distance),
        "anaphor_start_char": case.anaphor.start_char,
        "anaphor_end_char": case.anaphor.end_char,
    }


def _distance(bucket: str | None) -> str | None:
    """A spreadsheet would take `3-5` for a date."""
    return bucket and bucket.replace("-", " to ")


def _texts(column: str, excerpts: list[Excerpt]) -> dict[str, str]:
    contexts = (in_context(x.before, x.text, x.after) for x in excerpts)
    return {column: " | ".join(x.text for x in excerpts), f"{column}_context": " | ".join(contexts)}
