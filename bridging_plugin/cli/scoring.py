"""`bridging score` and `bridging compare`: scores against gold, and whether systems differ."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from bridging_plugin.cli.reports import (
    Paired,
    add_sampling_arguments,
    add_scoring_arguments,
    percent,
    table,
)
from bridging_plugin.core.arguments import Report, write_report
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError
from bridging_plugin.scoring import (
    Counts,
    bootstrap_intervals,
    count_by_mention,
    count_document,
    difference_interval,
    pool,
    randomization_test,
    summarize,
    tables,
    warn_of_gaps,
)
from bridging_plugin.scoring.counts import is_scored
from bridging_plugin.scoring.measures import MEASURES
from bridging_plugin.scoring.significance import PER_MENTION_METRICS
from bridging_plugin.scoring.typesetting import TABLE_FORMATS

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

METRICS = {
    "resolution": "resolution F1",
    "recognition": "recognition F1",
    "is_accuracy": "IS accuracy",
    "conll": "CoNLL score",
    "ceafm": "CEAF-m F1",
    "lea": "LEA F1",
}


def add_score_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_arguments(parser, "predicted")
    add_sampling_arguments(parser, 1000, "the bootstrap")
    parser.add_argument(
        "--confusion", action="store_true", help="also show the information-status confusion matrix"
    )


def run_score(arguments: argparse.Namespace) -> None:
    pairs = Paired(arguments, arguments.predicted)
    with pairs.output():
        text = partial(_score_text, confusion=arguments.confusion)
        write_report(_score(pairs, arguments), arguments.json, text)


def _score(pairs: Paired, arguments: argparse.Namespace) -> Report:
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


def _score_text(report: Report, confusion: bool) -> Iterator[str]:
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


def add_compare_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_arguments(parser, "run_a")
    parser.add_argument("others", metavar="RUN", nargs="+", help="each is tested against the first")
    parser.add_argument(
        "--to",
        dest="output_format",
        choices=TABLE_FORMATS,
        help="write a table with a row for each run (default: latex if PATH ends in .tex, and "
        "markdown for folders of folds or more than two runs)",
    )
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


def run_compare(arguments: argparse.Namespace) -> None:
    runs, to = [arguments.run_a, *arguments.others], arguments.output_format
    if arguments.json and to:
        raise BridgingError(f"the output is either JSON or {to}; leave out --json")
    groups = Paired(arguments, *runs, many_seeds=True)
    if not to and not arguments.json and Path(arguments.output or "").suffix.lower() == ".tex":
        to = "latex"
    with groups.output():
        if to or groups.has_folds or len(runs) > 2:
            report = _table_report(groups, _row_names(runs), arguments)
            write_report(report, arguments.json, partial(_table_text, to=to or "markdown"))
        else:
            text = partial(_comparison_text, runs=runs)
            write_report(_comparison(groups, arguments), arguments.json, text)


def _row_names(runs: list[str]) -> list[str]:
    """The last part of each path, unless two would be alike."""
    paths = [user_path(run).absolute() for run in runs]
    names = [path.name if path.is_dir() else path.stem for path in paths]
    if len(set(names)) < len(set(paths)):
        names = runs
    return [f"{name} ({k + 1})" if name in names[:k] else name for k, name in enumerate(names)]


def _table_report(groups: Paired, names: list[str], arguments: argparse.Namespace) -> Report:
    metric, layer = arguments.metric, MEASURES[arguments.metric]
    if arguments.swap == "mention":
        raise BridgingError("a table swaps whole documents; --swap mention is for two files alone")
    by_id = {
        gold.id: [count_document(gold, own, groups.settings) for own in predicted]
        for gold, *predicted in groups
    }
    columns = zip(*(by_id[name] for name in sorted(by_id)), strict=True)
    outcomes = {
        name: tables.Outcome({seed: list(next(columns)) for seed in seeds})
        for name, seeds in zip(names, groups.seeds, strict=True)
    }
    for name, outcome in outcomes.items():
        for total in map(pool, outcome.by_seed.values()):
            if not is_scored(total, layer):
                side = name if total[f"{layer}.gold.present"] else arguments.gold
                raise BridgingError(f"{side} has no {layer} annotation; choose another --metric")
            warn_of_gaps(total, system=f"the predictions of {name}")
    sampling = {"rounds": arguments.rounds, "seed": arguments.seed}
    return {
        "signature": groups.settings.signature,
        "metric": metric,
        "documents": len(by_id),
        "split": arguments.split if groups.has_folds else None,
        **sampling,
        "runs": tables.reports(outcomes, names[0], [metric], **sampling),
    }


def _table_text(report: Report, to: str) -> Iterator[str]:
    rows, tested = report["runs"], tables.TESTED_COLUMNS[report["metric"]]
    columns = [
        column
        for column in dict.fromkeys([*tables.SYSTEM_COLUMNS, tested])
        if any(tables.COLUMNS[column] in row["mean"] for row in rows.values())
    ]
    kind = f"{report['split']} documents" if report["split"] else "documents"
    note = f"Scores in percent on {report['documents']:,} {kind}"
    if max(seeds := [len(row["seeds"]) for row in rows.values()]) > 1:
        counts = ", ".join(map(str, seeds if len(set(seeds)) > 1 else seeds[:1]))
        note += f", as the mean ± standard deviation over {counts} seeds"
    note += (
        ", with 95% bootstrap intervals over documents in brackets. The difference is in "
        f"{METRICS[report['metric']]}, from the first row, and p is from a paired, two-sided "
        f"randomization test over documents. Signature: {report['signature']}"
    )
    yield tables.table(rows, columns, to, note)


def _comparison(groups: Paired, arguments: argparse.Namespace) -> Report:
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


def _comparison_text(report: Report, runs: list[str]) -> Iterator[str]:
    rounds = f"{report['rounds']:,}"
    method = f"exact, {rounds} in all" if report["exact"] else f"{rounds} rounds"
    yield f"Signature:  {report['signature']}"
    yield f"Metric:     {METRICS[report['metric']]}"
    yield f"A:          {100 * report['a']:.2f}  {runs[0]}"
    yield f"B:          {100 * report['b']:.2f}  {runs[1]}"
    yield f"Difference: {100 * report['difference']:+.2f}  A - B"
    if interval := report["interval"]:
        low, high = (f"{100 * end:+.2f}" for end in interval)
        yield f"Interval:   {low} to {high}  95%, by resampling documents"
    yield f"p-value:    {report['p_value']:.4g}  two-sided; swaps per {report['swap']}, {method}"
