"""Prints how often each rule fires on an annotated corpus, and how often it is right."""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from bridging_plugin.core.document import Document
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import read_documents
from bridging_plugin.scoring import Counts, count_document, summarize
from bridging_plugin.scoring.typesetting import markdown
from bridging_plugin.systems.rules import RULE_SETS, RuleResolver
from bridging_plugin.systems.rules.parser import DEFAULT_PARSER

ALL = "all rules"


def count_by_rule(documents: Iterable[Document], resolver: RuleResolver) -> dict[str, Counts]:
    """Each rule is scored on the links that it wins. Only `ALL` has a meaningful recall."""
    counts: dict[str, Counts] = defaultdict(Counts)
    for gold in documents:
        blind = gold.unannotated(keep_mentions=True)
        links = resolver.resolve(blind)
        counts[ALL].update(count_document(gold, replace(blind, bridging=links)))
        for rule in {link.rule or "" for link in links}:
            own = [link for link in links if link.rule == rule]
            counts[rule].update(count_document(gold, replace(blind, bridging=own)))
    return counts


def report(counts: dict[str, Counts]) -> str:
    scores = summarize(counts[ALL])
    if scores["recognition"] is None:
        raise BridgingError("the corpus has no bridging annotation to score the rules on")
    header = ["Rule", "Firings", "Right anaphor", "Right link"]
    rows = []
    for rule in sorted(counts, key=lambda r: (r == ALL, -counts[r]["recognition.predicted"], r)):
        firings = counts[rule]["recognition.predicted"]
        right = [counts[rule]["recognition.correct"], counts[rule]["resolution.correct"]]
        shares = [f"{100 * count / firings:.1f}" if firings else "-" for count in right]
        rows.append([rule, *map(str, [firings, *right]), *shares])
    lines = [markdown([*header, "Recognition precision", "Link precision"], rows), ""]
    for name in ("recognition", "resolution"):
        figures = (f"{key} {100 * scores[name][key]:.1f}" for key in ("precision", "recall", "f1"))
        lines.append(f"{name}: {', '.join(figures)}")
    return "\n".join(lines)


def main() -> None:
    command = argparse.ArgumentParser(description=__doc__)
    command.add_argument("corpus", help="a file or folder with mentions and bridging links")
    command.add_argument("--rule-set", choices=RULE_SETS, default="bashi")
    command.add_argument("--parser", default=DEFAULT_PARSER, help="a spaCy package or folder")
    options = command.parse_args()
    resolver = RuleResolver(options.rule_set, options.parser)
    try:
        print(report(count_by_rule(read_documents(options.corpus), resolver)))
    except BridgingError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
