"""Scores from text as it was written, with no tokens, sentences or paragraphs given.

    python benchmarks/real_text.py data/gumbridge/dev gum/dep [--model best]

Each document is its `# text` lines from GUM's CoNLL-U files, joined by spaces. Spans are matched by
their characters: both sides are scored as documents with a token for each character.
"""

import argparse
import re
from itertools import accumulate
from pathlib import Path

from bridging_plugin import BridgingLink, Document, Mention, Resolver
from bridging_plugin.formats import read_documents
from bridging_plugin.scoring import ScoreSettings, count_document, pool, summarize


def by_characters(document: Document) -> Document:
    edges = list(accumulate(map(len, document.tokens), initial=0))
    mentions = {
        id(m): Mention(edges[m.start], edges[m.end], m.entity, m.status)
        for m in document.mentions or ()
    }
    links = [
        BridgingLink(mentions[id(link.anaphor)], mentions[id(link.antecedent)])
        for link in document.bridging or ()
    ]
    characters = list("".join(document.tokens))
    return Document(document.id, [characters], mentions=list(mentions.values()), bridging=links)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold")
    parser.add_argument("conllu", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    resolver, counts = Resolver.load(arguments.model), []
    for gold in map(by_characters, read_documents(arguments.gold)):
        lines = (arguments.conllu / f"{gold.id}.conllu").read_text(encoding="utf-8")
        predicted = by_characters(resolver(" ".join(re.findall(r"(?m)^# text = (.*)", lines))))
        if len(predicted.tokens) != len(gold.tokens):
            raise SystemExit(f"{gold.id}: the two corpora have different texts")
        counts.append(count_document(gold, predicted, ScoreSettings()))
    scores = summarize(pool(counts))
    for name in ("recognition", "resolution", "mentions"):
        print(f"{name} F\t{100 * scores[name]['f1']:.1f}")
    print(f"CoNLL\t{100 * scores['conll']:.1f}")


if __name__ == "__main__":
    main()
