"""`bridging errors`: group a system's bridging errors, and show examples in context."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from bridging_plugin.cli.reports import Paired, add_scoring_arguments, percent, table
from bridging_plugin.core.arguments import Report, add_number, write_report
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats.listing import printable
from bridging_plugin.formats.registry import format_of_name
from bridging_plugin.scoring import analyze_errors
from bridging_plugin.scoring.analysis import collect_cases, in_context, write_cases
from bridging_plugin.viewer import write_error_page

BY_EXTENSION = ("csv", "html")
# Each kind of error, with its title and the anaphors that it is a share of.
KINDS = {
    "missed": ("Missed anaphors (recall errors)", "gold"),
    "spurious": ("Spurious anaphors (precision errors)", "predicted"),
    "wrong_antecedent": ("Wrong antecedents", "recognized"),
    "non_mention_antecedent": ("Anaphors whose antecedent is no mention", "gold"),
}
BREAKDOWNS = {
    "by_gold_status": "Gold status",
    "by_predicted_status": "Predicted status",
    "by_predicted_distance": "Sentences to chosen antecedent",
    "by_outcome": "Outcome",
}


def add_errors_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_arguments(parser, "predicted")
    add_number(parser, "--examples", 0, 3, "examples of each kind of error")
    parser.add_argument(
        "--to",
        dest="output_format",
        choices=("text", *BY_EXTENSION),
        help="csv has a row per anaphor, and html draws gold against predicted "
        "(default: by the extension of PATH, else text)",
    )


def run_errors(arguments: argparse.Namespace) -> None:
    format = arguments.output_format or format_of_name(Path(arguments.output or ""), BY_EXTENSION)
    if arguments.json and format is not None:
        raise BridgingError(f"the output is either JSON or {format}; leave out --json")
    pairs = Paired(arguments, arguments.predicted)
    with pairs.output() as stream:
        if format == "html":
            documents = list(pairs)
            collect_cases(documents, pairs.settings)  # For its checks of what is annotated.
            write_error_page(documents, pairs.settings, stream)
        elif format == "csv":
            cases = collect_cases(pairs, pairs.settings)
            write_cases(cases, pairs.settings.signature, stream)
        else:
            analysis = analyze_errors(pairs, pairs.settings, examples=arguments.examples)
            write_report({"signature": pairs.settings.signature, **analysis}, arguments.json, _text)


def _text(report: Report) -> Iterator[str]:
    totals = {
        "gold": report["gold_anaphors"],
        "predicted": report["predicted_anaphors"],
        "recognized": report["resolved"] + report["wrong_antecedent"]["count"],
        "resolved": report["resolved"],
    }
    yield f"Signature: {report['signature']}"
    yield "Anaphors: " + ", ".join(f"{count:,} {name}" for name, count in totals.items())
    for kind, (title, whole) in KINDS.items():
        count = report[kind]["count"]
        share = f" ({percent(count / totals[whole])}% of {whole} anaphors)" if count else ""
        yield f"\n== {title}: {count:,}{share}"
        if count:
            yield from _tables(report[kind])
        for example in report[kind]["examples"]:
            yield from _example(example)


def _tables(group: Report) -> Iterator[str]:
    if "by_gold_distance" in group:
        yield from table(
            ["Sentences to gold antecedent", "Gold", "Recognized", "Wrong"],
            ([bucket, *row.values()] for bucket, row in group["by_gold_distance"].items()),
        )
    for key, title in BREAKDOWNS.items():
        if key in group:
            rows = ([name, count, count / group["count"]] for name, count in group[key].items())
            yield from table([title, "Count", "%"], rows)


def _example(case: Report) -> Iterator[str]:
    yield "\n" + printable(
        f"{case['document']}, token {case['anaphor']['start']}: "
        f"gold {case['gold_status']}, predicted {case['predicted_status']}"
    )
    yield f"  anaphor:   {_in_context(case['anaphor'])}"
    for antecedent in case["gold_antecedents"]:
        yield f"  gold:      {_in_context(antecedent)}"
    if case["predicted_antecedent"]:
        yield f"  predicted: {_in_context(case['predicted_antecedent'])}"


def _in_context(excerpt: Report) -> str:
    return printable(in_context(excerpt["before"], excerpt["text"], excerpt["after"]))
