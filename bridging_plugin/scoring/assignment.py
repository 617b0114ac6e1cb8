"""The assignment problem, on sparse weights such as the overlaps between clusters."""

from collections.abc import Mapping

import numpy as np

Cell = tuple[int, int]
"""A row and a column, each counted from 0."""

_BATCH_CELLS = 1000


def best_assignment(weights: Mapping[Cell, float]) -> float:
    """The total weight of `best_cells`."""
    return sum(weights[cell] for cell in best_cells(weights))


def best_cells(weights: Mapping[Cell, float]) -> list[Cell]:
    """The cells of the highest total that have no row or column in common. Weights are positive.

    SciPy's time grows with rows times columns however sparse they are, so it is given a few
    connected components at a time.
    """
    if not weights:
        return []
    # SciPy is slow to import, and only some scores need it.
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import connected_components

    # Shape: (cells, 2)
    cells, values = np.array(list(weights)), np.array(list(weights.values()), float)
    rows, columns = cells.T
    height, width = cells.max(axis=0) + 1
    graph = csr_matrix((values, (rows, height + columns)), shape=(height + width,) * 2)
    components = connected_components(graph, directed=False)[1][rows]
    batches = (np.cumsum(np.bincount(components)) // _BATCH_CELLS)[components]
    order = np.argsort(batches, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(batches[order])) + 1)
    return [cell for group in groups for cell in _solve(cells[group], values[group])]


def _solve(cells: np.ndarray, values: np.ndarray) -> list[Cell]:
    from scipy.sparse import csr_matrix, hstack, identity
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    (rows, row_of), (columns, column_of) = (np.unique(x, return_inverse=True) for x in cells.T)
    # SciPy assigns every row and takes a weight of 0 for no cell. So each row gets a spare column,
    # which stands for leaving it out, and all weights are raised by 1.
    matrix = hstack([csr_matrix((values + 1, (row_of, column_of))), identity(len(rows))], "csr")
    row, column = min_weight_full_bipartite_matching(matrix, maximize=True)
    real = column < len(columns)
    return list(zip(rows[row[real]].tolist(), columns[column[real]].tolist(), strict=True))
