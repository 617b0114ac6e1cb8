"""From two annotations of a document to numbers that pool by addition.

Keys are `MEASURE.correct`, `.gold` and `.predicted`; `LAYER.SIDE.STATE`, which counts documents by
`layer_state`; and the cells of tables, such as `confusion["old", "new"]`.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import starmap
from typing import Any

from bridging_plugin.core.document import BridgingLink, Document, Extent
from bridging_plugin.errors import BridgingError
from bridging_plugin.scoring.matching import DEFAULT_SETTINGS, Matching, ScoreSettings, best_cells

NO_MENTION = "no mention"
DISTANCES = ("0", "1", "2", "3-5", "6+", NO_MENTION)
"""Sentences between an anaphor and its antecedent, in the buckets that reports use."""

Counts = Counter[str]
"""Whole numbers, but for the numerators of B-cubed, CEAF-e and LEA. A missing key is 0."""

KINDS = ("correct", "gold", "predicted", "recalled")
"""A measure's counts. The last is the numerator of recall, where that is not `correct`."""

UNTYPED = "untyped"


@dataclass(frozen=True, slots=True)
class Verdict:
    """What became of an anaphor of either side. Scores and the error analysis both read it."""

    extent: Extent
    """The gold mention's, or the predicted mention's where it matches none."""
    gold: list[BridgingLink]
    """Empty for a false anaphor."""
    predicted: BridgingLink | None
    """The one link that is scored; `None` for a missed anaphor."""
    resolved: bool
    is_gold_mention: bool = True
    """With `corefud-head`, a mention that matches none can have the extent of a gold one."""

    @property
    def recognized(self) -> bool:
        return bool(self.gold) and self.predicted is not None


def judge_anaphors(matching: Matching) -> list[Verdict]:
    """One verdict per anaphor of either side, in text order."""
    gold = {(extent, True): links for extent, links in _links_by_anaphor(matching.gold).items()}
    predicted = {}
    for extent, links in _links_by_anaphor(matching.predicted).items():
        match = matching.in_gold(extent)
        predicted[match or extent, match is not None] = max(links, key=_confidence)
    # Each gold mention's entity, named by its first mention.
    entity_of = {m.extent: cluster[0].extent for cluster in matching.gold.clusters for m in cluster}
    verdicts = []
    for key in sorted(gold.keys() | predicted.keys()):
        extent, is_gold_mention = key
        links, link = gold.get(key, []), predicted.get(key)
        coreferent = is_gold_mention and entity_of[extent] != extent
        if matching.settings.gold_coreference_filter and coreferent and not links:
            continue
        resolved = link is not None and _is_right(link, links, matching, entity_of)
        verdicts.append(Verdict(extent, links, link, resolved, is_gold_mention))
    return verdicts


def distance(document: Document, links: list[BridgingLink]) -> str:
    """The bucket in `DISTANCES` of the nearest linked antecedent that is a mention."""
    sentence = document.sentence_of_token
    gaps = [
        abs(sentence[link.anaphor.start] - sentence[link.antecedent.start])
        for link in links
        if link.antecedent is not None
    ]
    if not gaps:
        return NO_MENTION
    gap = min(gaps)
    return str(gap) if gap <= 2 else "3-5" if gap <= 5 else "6+"


def _links_by_anaphor(document: Document) -> dict[Extent, list[BridgingLink]]:
    links = defaultdict(list)
    for link in document.bridging or ():
        links[link.anaphor.extent].append(link)
    return links


def _confidence(link: BridgingLink) -> float:
    return -math.inf if link.score is None else link.score


def _is_right(
    link: BridgingLink,
    gold: list[BridgingLink],
    matching: Matching,
    entity_of: dict[Extent, Extent],
) -> bool:
    if link.context_entity is not None:  # It has no tokens, so only its name can be compared.
        names = [answer.antecedent_name for answer in gold if answer.context_entity is not None]
        return link.antecedent_name in names
    chosen = link.antecedent_extent
    match = matching.in_gold(chosen)
    entity = match and entity_of[match]
    may_be_event = link.antecedent is None or matching.settings.event_antecedents
    return any(
        entity == entity_of[answer.antecedent.extent]
        if answer.antecedent is not None
        else may_be_event and chosen == answer.antecedent_extent
        for answer in gold
    )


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
    recognized = sum(verdict.recognized for verdict in verdicts)
    resolved = sum(verdict.resolved for verdict in verdicts)
    return _keyed(recognition=(recognized, gold, predicted), resolution=(resolved, gold, predicted))


def _keyed(**measures: tuple[Any, ...]) -> dict[str, Any]:
    """Each measure's counts, which are given in the order of `KINDS`, under their keys."""
    rows = ((name, zip(KINDS, row, strict=False)) for name, row in measures.items())
    return {f"{name}.{kind}": count for name, row in rows for kind, count in row}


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
    correct = sum(answer == guess for answer, guess in labelled)
    confusion = _table("confusion", [*labelled, *spurious])
    return _keyed(is_accuracy=(correct, len(labelled))) | confusion


def _count_mentions(matching: Matching) -> Mapping[str, float]:
    if matching.settings.singletons:
        totals = len(matching.gold_mentions), len(matching.predicted_mentions)
        return _keyed(mentions=(len(matching.to_gold), *totals))
    gold, predicted, to_gold = _entities(matching)
    return _keyed(mentions=(len(to_gold), sum(map(len, gold)), sum(map(len, predicted))))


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


def _count_coreference(matching: Matching) -> Mapping[str, float]:
    """The counts of Pradhan et al. (2014), and for LEA those of Moosavi & Strube (2016).

    All follow from the sizes of the clusters, which are in text order, and of their overlaps.
    """
    gold, predicted, to_gold = _entities(matching)
    if not matching.predicted.has_entities:
        predicted = []
    cluster_of = {extent: row for row, cluster in enumerate(gold) for extent in cluster}
    # A row is a gold cluster, a column a predicted one.
    overlaps = Counter(
        (cluster_of[to_gold[extent]], column)
        for column, cluster in enumerate(predicted)
        for extent in cluster
        if extent in to_gold
    )
    # Each of these is the gold number, and then the predicted one.
    clusters, mentions = (len(gold), len(predicted)), (len(cluster_of), sum(map(len, predicted)))
    links = mentions[0] - len(gold), mentions[1] - len(predicted)
    anaphors = {extent for cluster in gold for extent in cluster[1:]}
    similarities = {
        (row, column): 2 * shared / (len(gold[row]) + len(predicted[column]))
        for (row, column), shared in overlaps.items()
    }
    # Of each overlap, its gold cluster and its predicted cluster.
    sizes = [(n, len(gold[row]), len(predicted[column])) for (row, column), n in overlaps.items()]
    recognized = sum(to_gold.get(extent) in anaphors for own in predicted for extent in own[1:])
    return _keyed(
        muc=(overlaps.total() - len(overlaps), *links),
        b3=(sum(n * n / p for n, _, p in sizes), *mentions, sum(n * n / g for n, g, _ in sizes)),
        ceafe=(sum(similarities[cell] for cell in best_cells(similarities)), *clusters),
        ceafm=(sum(overlaps[cell] for cell in best_cells(overlaps)), *mentions),
        lea=(sum(_lea(n, p, g) for n, g, p in sizes), *mentions, sum(starmap(_lea, sizes))),
        coreference_recognition=(recognized, *links),
    )


def _lea(shared: int, size: int, other_size: int) -> float:
    """A cluster's size, times the share of its links that a cluster of the other side has too.

    A singleton has one link, to itself, which only a singleton shares.
    """
    return other_size == 1 if size == 1 else shared * (shared - 1) / (size - 1)


LAYERS = {
    "bridging": _count_bridging,
    "status": _count_status,
    "mentions": _count_mentions,
    "coreference": _count_coreference,
}
