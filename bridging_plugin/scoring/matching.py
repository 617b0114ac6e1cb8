"""Which gold mention, if any, each predicted mention stands for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from bridging_plugin.core.document import Document, Mention, Span
from bridging_plugin.formats.threshold import above
from bridging_plugin.scoring.assignment import best_cells
from bridging_plugin.scoring.settings import ScoreSettings
from bridging_plugin.text.heads import find_head

Extent = tuple[Span, ...]
"""A mention's tokens, which identify it within its document."""

_TIE_BREAK = 1e-9
"""Far less than the difference between any two shares of a mention's tokens."""


class Matching:
    """A one-to-one pairing of the mentions of two annotations of the same tokens.

    Equal extents pair first, and both head matches then pair what is left by head word. They
    differ in two ways. With `corefud-head`, the rule of the CorefUD scorer, equal extents need
    equal heads too. And where mentions compete for a head, it maximizes the shares of the gold
    mentions' tokens that are covered, while `head` takes the closest boundaries first.
    """

    def __init__(self, gold: Document, predicted: Document, settings: ScoreSettings) -> None:
        if settings.threshold is not None:
            predicted = above(predicted, settings.threshold)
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
