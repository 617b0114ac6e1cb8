"""The counts behind the coreference scores.

MUC, B-cubed and CEAF are as Pradhan et al. (2014) define them, and LEA as Moosavi & Strube (2016)
do. All follow from the sizes of the clusters and of their overlaps, which are sparse.
"""

from collections import Counter
from collections.abc import Mapping

from bridging_plugin.scoring.assignment import best_assignment
from bridging_plugin.scoring.matching import Extent


def count_coreference(
    gold: list[list[Extent]], predicted: list[list[Extent]], to_gold: Mapping[Extent, Extent]
) -> dict[str, float]:
    """Each cluster lists its mentions in text order."""
    cluster_of = {extent: row for row, cluster in enumerate(gold) for extent in cluster}
    # A row is a gold cluster, a column a predicted one.
    overlaps = Counter(
        (cluster_of[to_gold[extent]], column)
        for column, cluster in enumerate(predicted)
        for extent in cluster
        if extent in to_gold
    )
    gold_mentions, predicted_mentions = len(cluster_of), sum(map(len, predicted))
    gold_links, predicted_links = gold_mentions - len(gold), predicted_mentions - len(predicted)
    anaphors = {extent for cluster in gold for extent in cluster[1:]}
    similarities = {
        (row, column): 2 * shared / (len(gold[row]) + len(predicted[column]))
        for (row, column), shared in overlaps.items()
    }
    sizes = [(n, len(gold[row]), len(predicted[column])) for (row, column), n in overlaps.items()]
    return {
        "muc.correct": overlaps.total() - len(overlaps),
        "muc.gold": gold_links,
        "muc.predicted": predicted_links,
        "b3.recalled": sum(n * n / size for n, size, _ in sizes),
        "b3.correct": sum(n * n / size for n, _, size in sizes),
        "b3.gold": gold_mentions,
        "b3.predicted": predicted_mentions,
        "ceafe.correct": best_assignment(similarities),
        "ceafe.gold": len(gold),
        "ceafe.predicted": len(predicted),
        "ceafm.correct": best_assignment(overlaps),
        "ceafm.gold": gold_mentions,
        "ceafm.predicted": predicted_mentions,
        "lea.recalled": sum(_lea(n, own, other) for n, own, other in sizes),
        "lea.correct": sum(_lea(n, own, other) for n, other, own in sizes),
        "lea.gold": gold_mentions,
        "lea.predicted": predicted_mentions,
        "coreference_recognition.correct": sum(
            to_gold.get(extent) in anaphors for cluster in predicted for extent in cluster[1:]
        ),
        "coreference_recognition.gold": gold_links,
        "coreference_recognition.predicted": predicted_links,
    }


def _lea(shared: int, size: int, other_size: int) -> float:
    """A cluster's size, times the share of its links that a cluster of the other side has too.

    A singleton has one link, to itself, which only a singleton shares.
    """
    return other_size == 1 if size == 1 else shared * (shared - 1) / (size - 1)
