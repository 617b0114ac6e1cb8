from itertools import product
from math import comb

import pytest

from bridging_plugin.errors import BridgingError
from bridging_plugin.scoring import (
    bootstrap_intervals,
    count_by_mention,
    count_document,
    difference_interval,
    pool,
    randomization_test,
    summarize,
)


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


def test_three_items_that_only_one_system_gets_right_give_a_quarter(annotate):
    gold = annotate("a b c d e", status="old old old new new")
    a = annotate("a b c d e", status="old old old new old")
    b = annotate("a b c d e", status="new new new new old")
    result = randomization_test(*count_by_mention(gold, a, b, "is_accuracy"), "is_accuracy")
    assert (result.p_value, result.exact, result.rounds) == (0.25, True, 8)
    assert (result.a, result.b, result.difference) == pytest.approx((0.8, 0.2, 0.6))


def test_a_document_is_swapped_whole(annotate):
    gold = annotate("a b c d e", [(2, 0), (3, 0), (4, 0)])
    wrong = annotate("a b c d e", [(2, 1), (3, 1), (4, 1)])
    by_document = [count_document(gold, gold)], [count_document(gold, wrong)]
    assert randomization_test(*by_document).p_value == 1
    assert randomization_test(*count_by_mention(gold, gold, wrong)).p_value == 0.25
    recognition = randomization_test(*count_by_mention(gold, gold, wrong), "recognition")
    assert (recognition.difference, recognition.p_value) == (0, 1)


@pytest.mark.parametrize("metric", ["resolution", "recognition"])
def test_swapping_counts_equals_rescoring_swapped_links(annotate, metric):
    layout = "a b c d e f g h"
    gold = annotate(layout, [(2, 0), (3, 0), (4, 1), (5, 1)])
    a, b = {2: 0, 3: 0, 4: 1, 5: 0}, {2: 0, 3: 1, 6: 0, 7: 1}

    def f1(choices):
        links = [(i, system[i]) for i, system in enumerate(choices, 2) if i in system]
        return summarize(count_document(gold, annotate(layout, links)))[metric]["f1"]

    gaps = [
        abs(f1(choices) - f1([b if system is a else a for system in choices]))
        for choices in product([a, b], repeat=6)
    ]
    units = count_by_mention(gold, *(annotate(layout, x.items()) for x in (a, b)), metric)
    result = randomization_test(*units, metric)
    assert result.difference == pytest.approx(gaps[0])
    assert result.p_value == sum(gap >= gaps[0] - 1e-9 for gap in gaps) / 64


def test_sampling_approaches_the_sign_test(annotate):
    gold = annotate("a", status="old")
    right, wrong = count_document(gold, gold), count_document(gold, annotate("a", status="new"))
    a, b = [right] * 20 + [wrong] * 10, [wrong] * 20 + [right] * 10
    first, again, other = (randomization_test(a, b, "is_accuracy", seed=s) for s in (0, 0, 1))
    assert (first.exact, first.rounds) == (False, 10_000)
    sign_test = 2 * sum(comb(30, k) for k in range(20, 31)) / 2**30
    assert first.p_value == pytest.approx(sign_test, abs=0.01)
    assert first == again != other
    assert randomization_test([right] * 60, [wrong] * 60, "is_accuracy").p_value == 1 / 10_001


def test_conll_by_document(annotate):
    gold = annotate("a a b b")
    a = [count_document(gold, gold)] * 4
    b = [count_document(gold, annotate("x y y y"))] * 4
    result = randomization_test(b, a, "conll")
    assert result.difference == pytest.approx(summarize(pool(b))["conll"] - 1)
    assert result.p_value == 2 / 16


def test_what_cannot_be_compared(annotate):
    linked, bare = annotate("a b", [(1, 0)]), annotate("a b")
    with pytest.raises(BridgingError, match="system B have no bridging"):
        randomization_test(*count_by_mention(linked, linked, bare))
    with pytest.raises(BridgingError, match="gold documents have no bridging"):
        randomization_test(*count_by_mention(bare, linked, linked))
    with pytest.raises(ValueError, match="whole documents"):
        count_by_mention(linked, linked, linked, "conll")
    with pytest.raises(ValueError, match="1 and 0 units"):
        randomization_test([count_document(linked, linked)], [])
