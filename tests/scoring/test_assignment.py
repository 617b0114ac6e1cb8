import numpy as np
import pytest
from hypothesis import given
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


@given(st.dictionaries(CELLS, WEIGHTS, min_size=6, max_size=40))
def test_agrees_with_the_dense_solver(weights):
    matrix = np.zeros((8, 8))
    for cell, weight in weights.items():
        matrix[cell] = weight
    expected = matrix[linear_sum_assignment(matrix, maximize=True)].sum()
    assert best_assignment(weights) == pytest.approx(expected)


def test_components_stay_whole_however_many_there_are():
    # In each of 3,000 components, whose rows lie far apart, the two lighter cells win.
    size, weights = 3000, {}
    for i in range(size):
        weights |= {(i, 2 * i): 0.5, (i, 2 * i + 1): 0.4, (size + i, 2 * i): 0.3}
    assert set(best_cells(weights)) == {cell for cell in weights if weights[cell] < 0.5}


def test_one_large_component():
    size = 5000
    chain = {(row, column): 0.5 for row in range(size) for column in (row, row + 1)}
    assert best_assignment(chain) == size / 2
