"""Where a user's links differ from a model's, and which threshold suits them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import log, sqrt
from statistics import mean

from bridging_plugin.core.document import Document, Mention, Span
from bridging_plugin.scoring import ScoreSettings, pool
from bridging_plugin.scoring.counts import count_layer
from bridging_plugin.scoring.matching import Matching
from bridging_plugin.scoring.measures import headline

THRESHOLDS = [step / 40 for step in range(1, 33)]
FEWEST_LINKS = 10
"""Fewer say too little about a threshold."""
_NEIGHBOURS = 1


def bare(document: Document) -> Document:
    """As training reads it: without its annotation, and without any context."""
    return replace(document.unannotated(keep_mentions=False), context=None)


def disagreements(own: Document, predicted: Document) -> set[Span]:
    """The anaphors that only one side links, or that they link to different entities.

    An anaphor whose antecedent is no mention has no right answer.
    """
    if own.bridging is None:
        return set()
    clusters = own.clusters_by_mention()
    wanted: dict[Span, set[Span]] = defaultdict(set)
    for link in own.bridging:
        entity = clusters[link.antecedent] if link.antecedent else []
        wanted[_span(link.anaphor)].update(map(_span, entity))
    found = {
        _span(k.anaphor): _span(k.antecedent) for k in predicted.bridging or () if k.antecedent
    }
    return {key for key in {*wanted, *found} if found.get(key) not in wanted.get(key, ())}


def _span(mention: Mention) -> Span:
    return mention.start, mention.end


def caution(own: Sequence[Document]) -> float:
    """What a change must gain on these documents to be believed. More links make it smaller."""
    return 0.15 / sqrt(max(_links(own), 1))


def best_threshold(
    own: Sequence[Document], predicted: Sequence[Document], usual: float
) -> float | None:
    """By resolution F, averaged over neighbouring thresholds so that no lucky link decides."""
    if _links(own) < FEWEST_LINKS:
        return None

    def score(threshold: float) -> float:
        settings = ScoreSettings(threshold=threshold)
        matchings = (Matching(*pair, settings) for pair in zip(own, predicted, strict=True))
        return headline("resolution", pool(count_layer(m, "bridging") for m in matchings))

    scores, cost = list(map(score, THRESHOLDS)), caution(own)

    def merit(index: int) -> float:
        nearby = scores[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
        return mean(nearby) - cost * abs(log(THRESHOLDS[index] / max(usual, THRESHOLDS[0])))

    return THRESHOLDS[max(range(len(scores)), key=merit)]


def _links(documents: Sequence[Document]) -> int:
    return sum(len(document.bridging or ()) for document in documents)
