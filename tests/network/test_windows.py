from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.network.windows import by_length, packed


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


@given(st.lists(st.integers(3, 80) | st.integers(3, 512), max_size=60))
def test_packed_batches_hold_each_window_once_and_stay_small(lengths):
    batches = list(packed(lengths))
    assert sorted(i for rows in batches for row in rows for i in row) == list(range(len(lengths)))
    for rows in batches:
        widths = [sum(lengths[index] for index in row) for row in rows]
        assert min(widths) > 0 and sum(widths) <= 1024
        assert len(rows) * max(widths) <= 1.25 * sum(widths)


def test_sentences_of_unlike_lengths_need_one_call_and_no_padding():
    assert list(packed([60, 10, 400, 35, 25, 50])) == [[[2]], [[0], [5, 1], [3, 4]]]
