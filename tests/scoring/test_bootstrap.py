import pytest

from bridging_plugin.scoring import bootstrap_intervals, count_document, difference_interval


@pytest.fixture
def right(annotate):
    return count_document(annotate("a b", [(1, 0)]), annotate("a b", [(1, 0)]))


@pytest.fixture
def missed(annotate):
    return count_document(annotate("a b", [(1, 0)]), annotate("a b", []))


def test_recall_follows_the_binomial_distribution(right, missed):
    # The 2.5th and 97.5th percentiles of 100 fair coins are 40 and 60.
    intervals = bootstrap_intervals([right, missed] * 50, rounds=4000)
    assert intervals["resolution"]["recall"] == pytest.approx([0.40, 0.60], abs=0.011)
    assert intervals["resolution"]["precision"] == intervals["conll"] == [1, 1]
    assert intervals["is_accuracy"] is None


def test_the_seed_decides_the_draws(right, missed):
    documents = [right, missed] * 20
    first, again, other = (bootstrap_intervals(documents, rounds=50, seed=s) for s in (1, 1, 2))
    assert first == again != other


def test_only_annotated_documents_are_drawn(annotate, missed):
    bare = count_document(annotate("a b"), annotate("a b"))
    assert bootstrap_intervals([missed, missed, *[bare] * 20])["resolution"]["f1"] == [0, 0]


def test_a_difference_is_resampled_in_pairs(annotate, right, missed):
    wrong = count_document(annotate("a b c", [(2, 0)]), annotate("a b c", [(2, 1)]))
    # Both systems vary, but B is wrong and A right on half of the documents: 100 fair coins.
    a, b = [right, right, right, wrong] * 25, [wrong, wrong, right, wrong] * 25
    interval = difference_interval(a, b, "resolution", rounds=4000)
    assert interval == pytest.approx([0.40, 0.60], abs=0.011)
    assert difference_interval(a, a, "resolution") == [0, 0]
    bare = count_document(annotate("a b"), annotate("a b"))
    assert difference_interval([right, bare], [missed, bare], "resolution") is None


def test_one_document_gives_no_interval(right):
    assert set(bootstrap_intervals([right]).values()) == {None}
