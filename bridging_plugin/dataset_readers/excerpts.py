"""Short excerpts of annotated documents, so that a model also learns from texts like users' own."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bridging_plugin.core.document import Document

_SENTENCES = (2, 5)
_MOST_TOKENS = 120
_LOWER_CASED = 0.25


def excerpts_of(documents: Sequence[Document], count: int, seed: int = 0) -> Iterator[Document]:
    """At most `count` runs of a few sentences, some of them in lower case."""
    generator = random.Random(seed)
    places = [(d, first) for d in documents for first in range(1, len(d.sentences) - 1)]
    for document, first in generator.sample(places, min(count, len(places))):
        starts = document.sentence_starts
        end = min(first + generator.randint(*_SENTENCES), len(document.sentences))
        while end > first + 1 and starts[end] - starts[first] > _MOST_TOKENS:
            end -= 1
        yield excerpt(document, first, end, lower_cased=generator.random() < _LOWER_CASED)


def excerpt(document: Document, first: int, end: int, lower_cased: bool = False) -> Document:
    """Sentences `first` to `end`. A status that rested on the text before them is dropped."""
    start, stop = document.sentence_starts[first], document.sentence_starts[end]
    clusters = document.clusters
    entity_of = {id(mention): entity for entity, own in enumerate(clusters) for mention in own}
    kept = {
        id(m): replace(m, start=m.start - start, end=m.end - start, head=None, minimal=None)
        for own in clusters
        for m in own
        if start <= m.start and m.end <= stop and not m.parts
    }
    by_entity = [[kept[id(m)] for m in own if id(m) in kept] for own in clusters]
    for whole, inside in zip(clusters, by_entity, strict=True):
        if inside and id(whole[0]) not in kept:
            inside[0].status = None
    links = []
    for link in document.bridging or ():
        if anaphor := kept.get(id(link.anaphor)):
            mentions = by_entity[entity_of[id(link.antecedent)]] if link.antecedent else []
            if earlier := [m for m in mentions if (m.start, m.end) < (anaphor.start, anaphor.end)]:
                links.append(replace(link, anaphor=anaphor, antecedent=earlier[-1]))
            else:
                anaphor.status = None
    sentences = document.sentences[first:end]
    return Document(
        f"{document.id}:{first}",
        [[word.lower() for word in words] for words in sentences] if lower_cased else sentences,
        mentions=list(kept.values()),
        bridging=None if document.bridging is None else links,
    )
