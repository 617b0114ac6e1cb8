"""`bridging score`: score predictions against gold annotation."""

import argparse
from collections.abc import Iterator

from bridging_plugin.cli.reports import percent, table
from bridging_plugin.cli.scoring_options import (
    Paired,
    add_sampling_arguments,
    add_scoring_arguments,
)
from bridging_plugin.core.arguments import Report, write_report
from bridging_plugin.errors import BridgingError
from bridging_plugin.scoring import (
    bootstrap_intervals,
    count_document,
    pool,
    summarize,
    warn_of_gaps,
)

TITLES = {
    "recognition": "Bridging recognition",
    "resolution": "Bridging resolution",
    "is_accuracy": "IS accuracy",
    "mentions": "Mentions",
    "muc": "MUC",
    "b3": "B-cubed",
    "ceafe": "CEAF-e",
    "conll": "CoNLL",
    "ceafm": "CEAF-m",
    "lea": "LEA",
    "coreference_recognition": "Coreference recognition",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_arguments(parser, "predicted")
    add_sampling_arguments(parser, 1000, "the bootstrap")
    parser.add_argument(
        "--confusion", action="store_true", help="also show the information-status confusion matrix"
    )


def run(arguments: argparse.Namespace) -> int:
    pairs = Paired(arguments, arguments.predicted)
    with pairs.output():
        report = _report(pairs, arguments)
        write_report(report, arguments.json, lambda report: _text(report, arguments.confusion))
    return 0


def _report(pairs: Paired, arguments: argparse.Namespace) -> Report:
    by_id = {gold.id: count_document(gold, predicted, pairs.settings) for gold, predicted in pairs}
    # Sorted, so that the order of a file changes no interval.
    documents = [by_id[name] for name in sorted(by_id)]
    total = pool(documents)
    scores = summarize(total)
    if all(scores[name] is None for name in TITLES):
        raise BridgingError(
            f"nothing to score: {arguments.gold} and {arguments.predicted} share no annotated layer"
        )
    warn_of_gaps(total)
    return {
        "signature": pairs.settings.signature,
        **scores,
        "intervals": bootstrap_intervals(documents, rounds=arguments.rounds, seed=arguments.seed),
        "bootstrap": {"level": 0.95, "rounds": arguments.rounds, "seed": arguments.seed},
    }


def _text(report: Report, confusion: bool) -> Iterator[str]:
    yield f"Signature: {report['signature']}"
    yield f"Documents: {report['documents']:,}"
    scored = [name for name in TITLES if report[name] is not None]
    yield from table(
        ["", "Precision", "Recall", "F1", "95% interval"], (_row(report, name) for name in scored)
    )
    if unscored := [TITLES[name] for name in TITLES if name not in scored]:
        yield f"\nNot annotated on both sides: {', '.join(unscored)}"
    if (selection := report["antecedent_selection"]) and selection["anaphors"]:
        yield (
            f"\nAntecedent selection: {percent(selection['accuracy'])} "
            f"({selection['correct']:,} of {selection['anaphors']:,} recognized anaphors)"
        )
    recalls = ["Gold", "Recognized %", "Resolved %"]
    for key, header in (
        ("status", ["Information status", "Precision", "Recall", "F1", "Gold", "Predicted"]),
        ("by_type", ["Link type", *recalls]),
        ("by_distance", ["Sentences to antecedent", *recalls]),
    ):
        if report[key]:
            yield from table(header, ([name, *row.values()] for name, row in report[key].items()))
    if confusion and (matrix := report["confusion"]):
        rows = ([name, *row.values()] for name, row in matrix.items())
        yield from table(["Gold \\ predicted", *matrix], rows)


def _row(report: Report, name: str) -> list[object]:
    score, interval = report[name], report["intervals"][name]
    if isinstance(score, dict):
        values, interval = list(score.values()), interval and interval["f1"]
    else:
        values = ["", "", score]
    return [TITLES[name], *values, " to ".join(map(percent, interval)) if interval else "-"]
