"""What bfloat16 changes: the scores, and whether a text's links depend on its batch.

    python benchmarks/precision.py data/gumbridge/dev [--model fast] [--short 300]

A processor without bfloat16 emulates it. It then rounds to the same bits, but runs slowly.
"""

import argparse
from collections.abc import Iterator
from itertools import islice, pairwise

from bridging_plugin import Document, Resolver
from bridging_plugin.formats import read_documents
from bridging_plugin.scoring.counts import count_document, pool
from bridging_plugin.scoring.measures import headline

MEASURES = ("recognition", "resolution", "conll", "mentions")


def short_texts(documents: list[Document]) -> Iterator[str]:
    """Two sentences in every ten."""
    for document in documents:
        for start, end in islice(pairwise(document.sentence_starts[::2]), 0, None, 5):
            yield document.text_of(start, end)


def links(document: Document) -> dict[object, float]:
    return {(own.anaphor.extent, own.antecedent_extent): own.score for own in document.bridging}


def batch_effect(resolver: Resolver, texts: list[str]) -> tuple[int, float]:
    """How many texts get other links in a batch than alone, and the largest change of a score."""
    pairs = list(
        zip(map(links, resolver.pipe(texts)), map(links, map(resolver, texts)), strict=True)
    )
    changes = [abs(one[key] - other[key]) for one, other in pairs for key in one.keys() & other]
    return sum(one.keys() != other.keys() for one, other in pairs), max(changes, default=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold")
    parser.add_argument("--model")
    parser.add_argument("--short", type=int, default=300, help="how many short texts, at most")
    arguments = parser.parse_args()
    golds = list(read_documents(arguments.gold))
    texts = list(islice(short_texts(golds), arguments.short))
    print("precision", *MEASURES, "texts whose links change", "largest change of a score", sep="\t")
    for precision in ("float32", "bfloat16"):
        resolver = Resolver.load(arguments.model, precision=precision)
        counts = pool(map(count_document, golds, resolver.pipe(golds)))
        scores = (f"{100 * headline(name, counts):.1f}" for name in MEASURES)
        changed, largest = batch_effect(resolver, texts)
        print(
            precision, *scores, f"{changed} of {len(texts)}", f"{largest:.6f}", sep="\t", flush=True
        )


if __name__ == "__main__":
    main()
