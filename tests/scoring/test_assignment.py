import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from bridging_plugin.scoring.assignment import best_assignment, best_cells

CELLS = st.tuples(st.integers(0, 7), st.integers(0, 7))
WEIGHTS = st.sampled_from([1 / 3, 0.5, 2 / 3, 1.0]) | st.floats(0.01, 1)


@pytest.mark.parametrize(
    ("weights", "total"),
    [
        ({}, 0),
        ({(0, 0): 0.5, (0, 1): 0.4, (1, 0): 0.3}, 0.7),  # The heaviest cell is not chosen.
        ({(0, 0): 0.2, (1, 0): 0.9, (1, 1): 0.1}, 0.9),  # A row is better left unassigned.
    ],
)
def test_small_cases(weights, total):
    assert best_assignment(weights) == pytest.approx(total)


@settings(max_examples=200)
@given(st.dictionaries(CELLS, WEIGHTS, min_size=6, max_size=40))
def test_agrees_with_the_dense_solver(weights):
    matrix = np.zeros((8, 8))
    for cell, weight in weights.items():
        matrix[cell] = weight
    expected = matrix[linear_sum_assignment(matrix, maximize=True)].sum()
    assert best_assignment(weights) == pytest.approx(expected)
    for line in zip(*best_cells(weights), strict=True):
        assert len(set(line)) == len(line)


def test_one_component_too_large_for_a_dense_matrix():
    size = 50_000
    chain = {(row, column): 0.5 for row in range(size) for column in (row, row + 1)}
    assert best_assignment(chain) == size / 2
