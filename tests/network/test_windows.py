from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.network.windows import by_length


@given(st.lists(st.integers(3, 512), max_size=60))
def test_groups_hold_each_window_once_with_little_padding(lengths):
    groups = list(by_length(lengths, 2048, 96))
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    for group in groups:
        padded = len(group) * max(lengths[index] for index in group)
        assert padded <= 2048
        assert padded - sum(lengths[index] for index in group) <= 96


def test_similar_lengths_share_a_group():
    assert list(by_length([10, 120, 12, 118, 11])) == [[1, 3], [2, 4, 0]]
