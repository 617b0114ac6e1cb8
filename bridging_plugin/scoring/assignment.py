"""The assignment problem, on sparse weights such as the overlaps between clusters."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

Cell = tuple[int, int]
"""A row and a column, each counted from 0."""


def best_assignment(weights: Mapping[Cell, float]) -> float:
    """The total weight of `best_cells`."""
    return sum(weights[cell] for cell in best_cells(weights))


def best_cells(weights: Mapping[Cell, float]) -> list[Cell]:
    """The cells of the highest total that have no row or column in common. Weights are positive.

    SciPy's time grows with rows times columns, however sparse they are. So every row or column
    that has a single cell is first taken out, again and again, which leaves SciPy only the cycles.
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
