"""`bridging stats`: count what a corpus holds."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from bridging_plugin.cli.files import Inputs, add_input_arguments
from bridging_plugin.core.document import Document
from bridging_plugin.formats.listing import printable

TOTALS = (
    "documents",
    "sentences",
    "tokens",
    "mentions",
    "entities",
    "anaphors",
    "links",
    "split_antecedents",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, required=True)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> int:
    inputs = Inputs(arguments)
    counts = count(inputs)
    lines = [json.dumps(counts, ensure_ascii=False)] if arguments.json else _table(counts)
    sys.stdout.writelines(f"{line}\n" for line in lines)
    inputs.report()
    return 0


def count(documents: Iterable[Document]) -> dict[str, Any]:
    """`TOTALS`, with the mentions of each `status` and the links of each of the `link_types`."""
    totals, statuses, link_types = Counter[str](), Counter[str](), Counter[str]()
    for document in documents:
        mentions, links = document.mentions or [], document.bridging or []
        totals.update(
            documents=1,
            sentences=len(document.sentences),
            tokens=len(document.tokens),
            mentions=len(mentions),
            entities=len(document.clusters) if document.has_entities else 0,
            anaphors=len({id(link.anaphor) for link in links}),
            links=len(links),
            split_antecedents=len(document.split_antecedents or ()),
        )
        statuses.update(mention.status for mention in mentions if mention.status is not None)
        link_types.update(type for link in links for type in link.types)
    return {
        **{name: totals[name] for name in TOTALS},
        "status": dict(statuses.most_common()),
        "link_types": dict(link_types.most_common()),
    }


def _table(counts: dict[str, Any]) -> Iterator[str]:
    width = 2 + max(map(len, [*TOTALS, *counts["status"], *counts["link_types"]]))
    for name in TOTALS:
        yield f"{name.replace('_', ' '):<{width}}{counts[name]:>11,}"
    for title, key in (("mentions by status", "status"), ("links by type", "link_types")):
        if counts[key]:
            yield f"\n{title}"
            for name, number in counts[key].items():
                yield f"{'  ' + printable(name):<{width}}{number:>11,}"
