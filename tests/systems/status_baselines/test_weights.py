import numpy as np
import pytest
import torch

from bridging_plugin.systems.status_baselines.annotator import FeatureMatrix, WeightTable, hashes


def filled():
    table = WeightTable(2)
    table.fill(hashes(["a", "b", "é"]), np.array([[1, 2], [10, 20], [100, 200]]))
    return table


def test_known_names_add_up_and_others_are_zero():
    bags = [["a", "é"], [], ["other", "b", "\ud800"]]
    assert filled()(bags).tolist() == [[101, 202], [0, 0], [10, 20]]
    assert not WeightTable(2)(bags).any()


def test_a_table_takes_its_length_but_not_its_width_from_saved_weights():
    table = WeightTable(2)
    table.load_state_dict(filled().state_dict())
    assert table([["b"]]).tolist() == [[10, 20]]
    with pytest.raises(RuntimeError, match="size mismatch"):
        WeightTable(3).load_state_dict(filled().state_dict())
    with pytest.raises(RuntimeError, match="size mismatch"):
        table.load_state_dict(filled().state_dict() | {"weights": torch.zeros(2, 2)})


def test_a_feature_that_occurs_once_is_left_out():
    found = FeatureMatrix.of([["a", "once"], ["b"], ["a", "b"]])
    columns = dict(zip(found.keys, found.matrix.T.toarray().tolist(), strict=True))
    assert columns == dict(zip(hashes("ab"), ([1, 0, 1], [0, 1, 1]), strict=True))
