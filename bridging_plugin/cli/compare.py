"""`bridging compare`: test whether two systems differ significantly."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict

from bridging_plugin.cli.scoring_options import (
    Paired,
    add_sampling_arguments,
    add_scoring_arguments,
)
from bridging_plugin.core.arguments import Report, write_report
from bridging_plugin.errors import BridgingError
from bridging_plugin.scoring import (
    Counts,
    count_by_mention,
    count_document,
    difference_interval,
    pool,
    randomization_test,
    warn_of_gaps,
)
from bridging_plugin.scoring.significance import PER_MENTION_METRICS

METRICS = {
    "resolution": "resolution F1",
    "recognition": "recognition F1",
    "is_accuracy": "IS accuracy",
    "conll": "CoNLL score",
    "ceafm": "CEAF-m F1",
    "lea": "LEA F1",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_arguments(parser, "predicted_a", "predicted_b")
    parser.add_argument(
        "--metric", choices=METRICS, default="resolution", help="(default: resolution)"
    )
    parser.add_argument(
        "--swap",
        choices=("mention", "document"),
        default="document",
        help="what the systems exchange (default: document); mention follows some papers, "
        "and overstates significance",
    )
    add_sampling_arguments(parser, 10_000, "random swaps, and of the bootstrap")


def run(arguments: argparse.Namespace) -> int:
    groups = Paired(arguments, arguments.predicted_a, arguments.predicted_b)
    with groups.output():
        report = _report(groups, arguments)
        write_report(report, arguments.json, lambda report: _text(report, arguments))
    return 0


def _report(groups: Paired, arguments: argparse.Namespace) -> Report:
    settings, metric, swap = groups.settings, arguments.metric, arguments.swap
    sampling = {"rounds": arguments.rounds, "seed": arguments.seed}
    if swap == "mention" and metric not in PER_MENTION_METRICS:
        raise BridgingError(f"{metric} is not a sum over mentions; use --swap document")
    units: tuple[list[Counts], list[Counts]] = [], []
    by_id = {}
    for gold, a, b in groups:
        if swap == "mention":
            new_a, new_b = count_by_mention(gold, a, b, metric, settings)
        else:
            new_a, new_b = ([count_document(gold, predicted, settings)] for predicted in (a, b))
        units[0].extend(new_a)
        units[1].extend(new_b)
        by_id[gold.id] = pool(new_a), pool(new_b)
    result = randomization_test(*units, metric, **sampling)
    # Sorted, so that the order of a file changes no interval.
    documents_a, documents_b = zip(*(by_id[name] for name in sorted(by_id)), strict=True)
    for name, side in zip("AB", units, strict=True):
        warn_of_gaps(pool(side), metric, f"the predictions of system {name}")
    return {
        "signature": groups.settings.signature,
        "metric": metric,
        "swap": swap,
        **asdict(result),
        "seed": arguments.seed,
        "interval": difference_interval(documents_a, documents_b, metric, **sampling),
        "bootstrap": {"level": 0.95, **sampling},
    }


def _text(report: Report, arguments: argparse.Namespace) -> Iterator[str]:
    rounds = f"{report['rounds']:,}"
    method = f"exact, {rounds} in all" if report["exact"] else f"{rounds} rounds"
    yield f"Signature:  {report['signature']}"
    yield f"Metric:     {METRICS[report['metric']]}"
    yield f"A:          {100 * report['a']:.2f}  {arguments.predicted_a}"
    yield f"B:          {100 * report['b']:.2f}  {arguments.predicted_b}"
    yield f"Difference: {100 * report['difference']:+.2f}  A - B"
    if interval := report["interval"]:
        low, high = (f"{100 * end:+.2f}" for end in interval)
        yield f"Interval:   {low} to {high}  95%, by resampling documents"
    yield f"p-value:    {report['p_value']:.4g}  two-sided; swaps per {report['swap']}, {method}"
