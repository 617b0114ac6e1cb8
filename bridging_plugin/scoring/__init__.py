"""Counts per document, and from them scores, intervals, paired tests and an error analysis."""

from bridging_plugin.scoring.analysis import analyze_errors, list_cases
from bridging_plugin.scoring.counts import Counts, count_document, pool
from bridging_plugin.scoring.matching import ScoreSettings
from bridging_plugin.scoring.measures import summarize, warn_of_gaps
from bridging_plugin.scoring.pairing import pair_documents
from bridging_plugin.scoring.significance import (
    Comparison,
    bootstrap_intervals,
    count_by_mention,
    difference_interval,
    randomization_test,
)

__all__ = [
    "Comparison",
    "Counts",
    "ScoreSettings",
    "analyze_errors",
    "bootstrap_intervals",
    "count_by_mention",
    "count_document",
    "difference_interval",
    "list_cases",
    "pair_documents",
    "pool",
    "randomization_test",
    "summarize",
    "warn_of_gaps",
]
