"""Counts per document, and from them scores, intervals, paired tests and an error analysis."""

from bridging_plugin.scoring.analysis import analyze_errors, list_cases
from bridging_plugin.scoring.bootstrap import bootstrap_intervals, difference_interval
from bridging_plugin.scoring.counts import Counts, count_document, pool
from bridging_plugin.scoring.pairing import pair_documents
from bridging_plugin.scoring.randomization import Comparison, count_by_mention, randomization_test
from bridging_plugin.scoring.settings import ScoreSettings
from bridging_plugin.scoring.summary import summarize, warn_of_gaps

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
