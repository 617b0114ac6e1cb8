"""The settings of a score, and under them the gold mention that each predicted one stands for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Literal, get_args

import numpy as np

from bridging_plugin.core.document import Document, Extent, Mention
from bridging_plugin.text.heads import find_head
from bridging_plugin.version import VERSION

Match = Literal["exact", "head", "corefud-head"]
MATCHES: tuple[Match, ...] = get_args(Match)

_TIE_BREAK = 1e-9
"""Far less than the difference between any two shares of a mention's tokens."""

Cell = tuple[int, int]
"""A row and a column, each counted from 0."""


@dataclass(frozen=True, kw_only=True)
class ScoreSettings:
    """The defaults are the harsh setting of Kobayashi, Hou & Ng (2022), with singletons."""

    singletons: bool = True
    """Whether entities of one mention count in the mention and coreference scores."""
    match: Match = "exact"
    """What a predicted mention must share with a gold one: see `Matching`."""
    gold_coreference_filter: bool = False
    """An oracle: forgive false anaphors that gold annotation shows to be coreferent."""
    event_antecedents: bool = False
    """Whether the system may offer, as a mention, an antecedent that is none in the corpus."""
    threshold: float | None = None
    """Predicted links with a lower score are left out."""
    by_characters: bool = False
    """For the signature alone: whether `pair_documents` had to align any document's tokens."""

    def __post_init__(self) -> None:
        if self.match not in MATCHES:
            raise ValueError(f"match is {self.match!r}; it must be one of {', '.join(MATCHES)}")

    @property
    def signature(self) -> str:
        """Scores are comparable only where their signatures are equal."""
        fields = {
            "match": self.match,
            "singletons": "yes" if self.singletons else "no",
            "events": "allowed" if self.event_antecedents else "harsh",
            "filter": "gold-coreference-oracle" if self.gold_coreference_filter else "none",
            "threshold": self.threshold,
            "align": "characters" if self.by_characters else None,
            "version": VERSION,
        }
        return "|".join(f"{name}:{value}" for name, value in fields.items() if value is not None)


DEFAULT_SETTINGS = ScoreSettings()


class Matching:
    """A one-to-one pairing of the mentions of two annotations of the same tokens.

    Equal extents pair first, and both head matches then pair what is left by head word. They
    differ in two ways. With `corefud-head`, the rule of the CorefUD scorer, equal extents need
    equal heads too. And where mentions compete for a head, it maximizes the shares of the gold
    mentions' tokens that are covered, while `head` takes the closest boundaries first.
    """

    def __init__(self, gold: Document, predicted: Document, settings: ScoreSettings) -> None:
        if settings.threshold is not None:
            predicted = predicted.above(settings.threshold)
        self.gold = gold
        self.predicted = predicted
        self.settings = settings
        self.gold_mentions = {mention.extent: mention for mention in gold.mentions or ()}
        self.predicted_mentions = {mention.extent: mention for mention in predicted.mentions or ()}
        """The mentions to score. Event antecedents that the settings allow are not among them."""
        if settings.event_antecedents:
            for link in gold.bridging or ():
                if link.antecedent_span and (link.antecedent_span,) not in self.gold_mentions:
                    self.predicted_mentions.pop((link.antecedent_span,), None)
        self.to_gold = self.pair(self.gold_mentions, self.predicted_mentions)

    def pair(self, gold: Iterable[Extent], predicted: Iterable[Extent]) -> dict[Extent, Extent]:
        """Map predicted extents to gold ones, among the given mentions only."""
        gold, predicted = set(gold), set(predicted)
        equal = gold & predicted
        if self.settings.match == "corefud-head":
            equal = {
                extent
                for extent in equal
                if self._head(self.gold_mentions[extent])
                == self._head(self.predicted_mentions[extent])
            }
        pairs = {extent: extent for extent in equal}
        if self.settings.match != "exact":
            choose = _closest if self.settings.match == "head" else _most_covered
            rivals = self._by_head(self.predicted_mentions, predicted - equal)
            for head, answers in self._by_head(self.gold_mentions, gold - equal).items():
                pairs.update(choose(answers, rivals.get(head, [])))
        return pairs

    def in_gold(self, extent: Extent) -> Extent | None:
        """The gold mention that a predicted mention or bare span stands for, if there is one."""
        if extent in self.predicted_mentions:
            return self.to_gold.get(extent)
        return extent if extent in self.gold_mentions else None

    def _head(self, mention: Mention) -> int:
        # Both sides' heads come from one parse, so that a parser's errors are not the system's.
        parsed = self.gold if self.gold.dependencies is not None else self.predicted
        return find_head(parsed, mention)

    def _by_head(
        self, mentions: dict[Extent, Mention], extents: set[Extent]
    ) -> dict[int, list[Extent]]:
        groups = defaultdict(list)
        for extent in sorted(extents):
            groups[self._head(mentions[extent])].append(extent)
        return groups


def _closest(gold: list[Extent], predicted: list[Extent]) -> Iterator[tuple[Extent, Extent]]:
    def gap(pair: tuple[Extent, Extent]) -> int:
        first, second = pair
        return abs(first[0][0] - second[0][0]) + abs(first[-1][1] - second[-1][1])

    taken: set[Extent] = set()
    for pair in sorted(product(predicted, gold), key=gap):
        if taken.isdisjoint(pair):
            taken.update(pair)
            yield pair


def _most_covered(gold: list[Extent], predicted: list[Extent]) -> Iterator[tuple[Extent, Extent]]:
    """Among equally good pairings, earlier mentions win."""
    shares = {
        (row, column): _shared(answer, guess) / _shared(answer, answer)
        for (row, answer), (column, guess) in product(enumerate(gold), enumerate(predicted))
    }
    weights = {cell: share - _TIE_BREAK * sum(cell) for cell, share in shares.items() if share}
    for row, column in best_cells(weights):
        yield predicted[column], gold[row]


def _shared(first: Extent, second: Extent) -> int:
    """The number of tokens in both."""
    return sum(max(0, min(a[1], b[1]) - max(a[0], b[0])) for a, b in product(first, second))


def best_cells(weights: Mapping[Cell, float]) -> list[Cell]:
    """The cells of the highest total that have no row or column in common. Weights are positive.

    SciPy's time grows with rows times columns, however sparse they are: 160,000 mentions take it
    fifty times as long as this. So every row or column that has a single cell is first taken out,
    again and again, which leaves SciPy only the cycles.
    """
    # A line is a row, or `~column`.
    lines: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for (row, column), weight in weights.items():
        lines[row][~column] = lines[~column][row] = weight
    # What a line can gain from those taken out, and so what its other cells have to outweigh.
    prices = dict.fromkeys(lines, 0.0)
    leaves, offers = [line for line in lines if len(lines[line]) == 1], []
    for leaf in filter(lines.get, leaves):
        other, weight = lines[leaf].popitem()
        del lines[other][leaf]
        if weight - prices[leaf] > prices[other]:
            prices[other] = weight - prices[leaf]
            offers.append((max(leaf, other), ~min(leaf, other)))
        if len(lines[other]) == 1:
            leaves.append(other)
    gains = {
        (row, column): gain
        for (row, column), weight in weights.items()
        if ~column in lines[row] and (gain := weight - prices[row] - prices[~column]) > 0
    }
    chosen, taken = [], set[int]()
    for row, column in [*(_solve(gains) if gains else ()), *reversed(offers)]:
        if taken.isdisjoint((row, ~column)):
            taken.update((row, ~column))
            chosen.append((row, column))
    return chosen


def _solve(weights: Mapping[Cell, float]) -> list[Cell]:
    # SciPy is slow to import, and only some scores need it.
    from scipy.sparse import csr_matrix, hstack, identity
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    cells, values = np.array(list(weights)), np.array(list(weights.values()))
    (rows, row_of), (columns, column_of) = (np.unique(x, return_inverse=True) for x in cells.T)
    # SciPy assigns every row and takes a weight of 0 for no cell. So each row gets a spare column,
    # which stands for leaving it out, and all weights are raised by 1.
    matrix = hstack([csr_matrix((values + 1, (row_of, column_of))), identity(len(rows))], "csr")
    row, column = min_weight_full_bipartite_matching(matrix, maximize=True)
    real = column < len(columns)
    return list(zip(rows[row[real]].tolist(), columns[column[real]].tolist(), strict=True))
