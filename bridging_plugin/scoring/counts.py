"""From two annotations of a document to numbers that pool by addition.

Keys are `MEASURE.correct`, `.gold` and `.predicted`; `LAYER.SIDE.STATE`, which counts documents by
`layer_state`; and the cells of tables, such as `confusion["old", "new"]`.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bridging_plugin.core.document import Document
from bridging_plugin.errors import BridgingError
from bridging_plugin.scoring.anaphors import Verdict, distance, judge_anaphors
from bridging_plugin.scoring.coreference import count_coreference
from bridging_plugin.scoring.matching import Extent, Matching
from bridging_plugin.scoring.settings import DEFAULT_SETTINGS, ScoreSettings

Counts = Counter[str]
"""Whole numbers, but for the numerators of B-cubed, CEAF-e and LEA. A missing key is 0."""

UNTYPED = "untyped"


def count_document(
    gold: Document, predicted: Document, settings: ScoreSettings = DEFAULT_SETTINGS
) -> Counts:
    """Count what the scores need. Both must have the same tokens, as from `pair_documents`."""
    matching = Matching(gold, predicted, settings)
    counts: Counts = Counter(documents=1)
    for layer in LAYERS:
        counts.update(count_layer(matching, layer))
    return counts


def count_layer(matching: Matching, layer: str) -> Counts:
    """The part of `count_document` that one layer's measures need."""
    state = layer_state(matching.gold, layer, matching.settings)
    counts = Counter({f"{layer}.gold.{state}": 1})
    if state != "absent":
        # A prediction without the layer counts as empty, or abstaining would raise recall.
        # Where no prediction has it, `is_scored` withholds the score.
        counts[f"{layer}.predicted.{layer_state(matching.predicted, layer, matching.settings)}"] = 1
        counts.update(LAYERS[layer](matching))
    return counts


def pool(counts: Iterable[Counts]) -> Counts:
    """The sum, in linear time."""
    total: Counts = Counter()
    for item in counts:
        total.update(item)
    return total


def layer_state(document: Document, layer: str, settings: ScoreSettings) -> str:
    """`present`, `absent`, or `unknown` for a layer on mentions where there are none."""
    if layer == "bridging":
        present = document.bridging is not None
    elif layer == "mentions" and settings.singletons:
        present = document.mentions is not None
    elif document.mentions == []:
        return "unknown"
    elif layer == "status":
        present = any(mention.status is not None for mention in document.mentions or ())
    else:
        present = document.has_entities
    return "present" if present else "absent"


def is_scored(counts: Counts, layer: str) -> bool:
    """Whether both sides annotate the layer."""
    return all(
        counts[f"{layer}.{side}.present"]
        or (counts[f"{layer}.{side}.unknown"] and not counts[f"{layer}.{side}.absent"])
        for side in ("gold", "predicted")
    )


def require_layer(counts: Counts, layer: str, system: str = "the predictions") -> None:
    """Refuse to go on with a layer that has no score."""
    if not is_scored(counts, layer):
        side = system if counts[f"{layer}.gold.present"] else "the gold documents"
        raise BridgingError(f"{side} have no {layer} annotation")


def cells(counts: Counts, table: str) -> Iterator[tuple[Any, Any, int]]:
    """The row, column and count of each cell of a table."""
    for key, count in counts.items():
        if key.startswith(f"{table}[") and count:
            row, column = json.loads(key.removeprefix(table))
            yield row, column, count


def count_verdicts(verdicts: list[Verdict]) -> dict[str, int]:
    gold = sum(bool(verdict.gold) for verdict in verdicts)
    predicted = sum(verdict.predicted is not None for verdict in verdicts)
    return {
        "recognition.correct": sum(verdict.recognized for verdict in verdicts),
        "recognition.gold": gold,
        "recognition.predicted": predicted,
        "resolution.correct": sum(verdict.resolved for verdict in verdicts),
        "resolution.gold": gold,
        "resolution.predicted": predicted,
    }


def predicted_statuses(matching: Matching) -> dict[Extent, str | None]:
    """The predicted status of each gold mention that was found."""
    return {
        gold: matching.predicted_mentions[extent].status
        for extent, gold in matching.to_gold.items()
    }


def _table(table: str, entries: Iterable[tuple[str | None, str | None]]) -> dict[str, int]:
    return {table + json.dumps(cell): count for cell, count in Counter(entries).items()}


def _count_bridging(matching: Matching) -> Mapping[str, float]:
    verdicts = judge_anaphors(matching)
    by_type, by_distance = [], []
    for verdict in verdicts:
        if verdict.gold:
            outcome = "resolved" if verdict.resolved else "wrong" if verdict.predicted else "missed"
            types = {name for link in verdict.gold for name in link.types} or {UNTYPED}
            by_type += [(name, outcome) for name in sorted(types)]
            by_distance.append((distance(matching.gold, verdict.gold), outcome))
    return count_verdicts(verdicts) | _table("type", by_type) | _table("distance", by_distance)


def _count_status(matching: Matching) -> Mapping[str, float]:
    predicted = predicted_statuses(matching)
    labelled = [
        (mention.status, predicted.get(extent))
        for extent, mention in matching.gold_mentions.items()
        if mention.status is not None
    ]
    spurious = [
        (None, mention.status)
        for extent, mention in matching.predicted_mentions.items()
        if mention.status is not None and extent not in matching.to_gold
    ]
    return {
        "is_accuracy.correct": sum(answer == guess for answer, guess in labelled),
        "is_accuracy.gold": len(labelled),
        **_table("confusion", [*labelled, *spurious]),
    }


def _count_mentions(matching: Matching) -> Mapping[str, float]:
    if matching.settings.singletons:
        gold, predicted = len(matching.gold_mentions), len(matching.predicted_mentions)
        correct = len(matching.to_gold)
    else:
        gold_clusters, predicted_clusters, to_gold = _entities(matching)
        gold, predicted = sum(map(len, gold_clusters)), sum(map(len, predicted_clusters))
        correct = len(to_gold)
    return {"mentions.correct": correct, "mentions.gold": gold, "mentions.predicted": predicted}


def _count_entities(matching: Matching) -> Mapping[str, float]:
    gold, predicted, to_gold = _entities(matching)
    if not matching.predicted.has_entities:
        predicted = []
    return count_coreference(gold, predicted, to_gold)


def _entities(
    matching: Matching,
) -> tuple[list[list[Extent]], list[list[Extent]], dict[Extent, Extent]]:
    """Both sides' clusters of referring mentions, and the pairing of those mentions."""
    smallest = 1 if matching.settings.singletons else 2
    sides = []
    for document, scored in (
        (matching.gold, matching.gold_mentions),
        (matching.predicted, matching.predicted_mentions),
    ):
        clusters = (
            [extent for m in cluster if m.referring and (extent := m.extent) in scored]
            for cluster in document.clusters
        )
        sides.append([cluster for cluster in clusters if len(cluster) >= smallest])
    gold, predicted = ((extent for cluster in side for extent in cluster) for side in sides)
    return sides[0], sides[1], matching.pair(gold, predicted)


LAYERS = {
    "bridging": _count_bridging,
    "status": _count_status,
    "mentions": _count_mentions,
    "coreference": _count_entities,
}
