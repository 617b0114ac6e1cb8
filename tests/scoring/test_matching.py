import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from bridging_plugin.core.document import BridgingLink, Dependency, Document, Mention
from bridging_plugin.scoring import (
    ScoreSettings,
    count_by_mention,
    count_document,
    list_cases,
    summarize,
)
from bridging_plugin.scoring.matching import best_cells
from bridging_plugin.version import VERSION

HEAD = ScoreSettings(match="head")
COREFUD = ScoreSettings(match="corefud-head")
WORDS = "An old barn with a loft lost the roof"

CELLS = st.tuples(st.integers(0, 7), st.integers(0, 7))
WEIGHTS = st.sampled_from([1 / 3, 0.5, 2 / 3, 1.0]) | st.floats(0.01, 1)


def document(*mentions, **layers):
    """The last mention bridges to the first."""
    links = [BridgingLink(mentions[-1], mentions[0])]
    return Document("d", [WORDS.split()], mentions=list(mentions), bridging=links, **layers)


def test_head_match_forgives_boundaries_at_both_ends_of_a_link():
    gold = document(Mention(0, 6), Mention(4, 6), Mention(7, 9))
    predicted = document(Mention(1, 3), Mention(4, 6), Mention(8, 9))
    exact, head = (summarize(count_document(gold, predicted, s)) for s in (ScoreSettings(), HEAD))
    assert (exact["resolution"]["f1"], exact["mentions"]["recall"]) == (0, 1 / 3)
    assert (head["resolution"]["f1"], head["mentions"]["recall"]) == (1, 1)


@pytest.mark.parametrize(("chosen", "other", "f1"), [(0, 2, 1), (2, 0, 0), (1, 2, 1), (2, 1, 0)])
def test_of_two_mentions_with_one_head_only_the_closer_fit_matches(chosen, other, f1):
    gold = document(Mention(0, 3), Mention(7, 9))
    predicted = document(Mention(chosen, 3), Mention(other, 3), Mention(7, 9))
    scores = summarize(count_document(gold, predicted, HEAD))
    assert (scores["mentions"]["precision"], scores["resolution"]["f1"]) == (2 / 3, f1)


def test_predicted_heads_come_from_the_gold_parse():
    # Without the parse, the head of "barn with a loft" would be "barn".
    parse = [[Dependency(None if token == 5 else 5, "dep") for token in range(9)]]
    gold = document(Mention(0, 6), Mention(7, 9), dependencies=parse)
    predicted = document(Mention(2, 6), Mention(7, 9))
    assert summarize(count_document(gold, predicted, HEAD))["resolution"]["f1"] == 1


def test_a_discontinuous_mention_is_not_the_span_around_it():
    gold = document(Mention(0, 6, parts=((0, 3), (5, 6))), Mention(7, 9))
    predicted = document(Mention(0, 6), Mention(7, 9))
    assert summarize(count_document(gold, predicted))["resolution"]["f1"] == 0
    assert summarize(count_document(gold, predicted, HEAD))["resolution"]["f1"] == 1


def test_for_corefud_equal_spans_need_equal_heads():
    gold, predicted = (
        Document(
            "d",
            [["Ana", "Lee", "washed", "herself"]],
            mentions=[Mention(0, 2, "e", head=head), Mention(3, 4, "e")],
        )
        for head in (0, 1)
    )
    assert summarize(count_document(gold, predicted, HEAD))["conll"] == 1
    # MUC is 0, B-cubed 1/4 and CEAF-e 1/2.
    assert summarize(count_document(gold, predicted, COREFUD))["conll"] == 0.25


def test_for_corefud_a_span_with_another_head_is_another_mention_in_every_layer():
    gold, other_anaphor, other_antecedent = (
        document(Mention(0, 3, status="new", head=a), Mention(7, 9, status="bridging", head=b))
        for a, b in ((2, 8), (2, 7), (1, 8))
    )
    assert [x.outcome for x in list_cases(gold, other_antecedent, COREFUD)] == ["wrong_antecedent"]
    cases = list_cases(gold, other_anaphor, COREFUD)
    assert [(x.outcome, x.gold_status, x.predicted_status) for x in cases] == [
        ("spurious", "(not a mention)", "bridging"),
        ("missed", "bridging", "(not a mention)"),
    ]
    scores = summarize(count_document(gold, other_anaphor, COREFUD))
    assert (scores["is_accuracy"], scores["confusion"]["(none)"]["bridging"]) == (1 / 2, 1)
    *units, _ = count_by_mention(gold, gold, other_anaphor, "recognition", COREFUD)[1]
    assert [(x["recognition.gold"], x["recognition.predicted"]) for x in units] == [(0, 1), (1, 0)]


@pytest.mark.parametrize(
    ("rivals", "by_head", "by_corefud"),
    [
        ([(2, 3), (0, 6)], 0, 1),  # Closer boundaries, against more of the gold tokens.
        ([(1, 4), (0, 6)], 0, 1),  # Both cover it all, and the earlier one wins.
        ([(1, 4), (1, 6)], 0, 0),
    ],
)
def test_the_two_head_matches_choose_differently_among_rivals(rivals, by_head, by_corefud):
    gold = document(Mention(1, 3, head=2), Mention(7, 9))
    for match, winner in ((HEAD, by_head), (COREFUD, by_corefud)):
        spans = rivals[winner], rivals[1 - winner]
        predicted = document(*(Mention(*span, head=2) for span in spans), Mention(7, 9))
        assert summarize(count_document(gold, predicted, match))["resolution"]["f1"] == 1


def test_the_signature_shows_every_setting():
    assert ScoreSettings().signature == (
        f"match:exact|singletons:yes|events:harsh|filter:none|version:{VERSION}"
    )
    lenient = ScoreSettings(
        match="head", singletons=False, event_antecedents=True, gold_coreference_filter=True
    )
    assert lenient.signature == (
        f"match:head|singletons:no|events:allowed|filter:gold-coreference-oracle|version:{VERSION}"
    )


def test_an_unknown_match_is_refused():
    with pytest.raises(ValueError, match="'partial'"):
        ScoreSettings(match="partial")


def total_of(weights):
    return sum(weights[cell] for cell in best_cells(weights))


@pytest.mark.parametrize(
    ("weights", "total"),
    [
        ({}, 0),
        ({(0, 0): 0.5, (0, 1): 0.4, (1, 0): 0.3}, 0.7),  # The heaviest cell is not chosen.
        ({(0, 0): 0.2, (1, 0): 0.9, (1, 1): 0.1}, 0.9),  # A row is better left unassigned.
    ],
)
def test_small_cases(weights, total):
    assert total_of(weights) == pytest.approx(total)


@settings(max_examples=200)
@given(st.dictionaries(CELLS, WEIGHTS, min_size=6, max_size=40))
def test_agrees_with_the_dense_solver(weights):
    matrix = np.zeros((8, 8))
    for cell, weight in weights.items():
        matrix[cell] = weight
    expected = matrix[linear_sum_assignment(matrix, maximize=True)].sum()
    assert total_of(weights) == pytest.approx(expected)
    for line in zip(*best_cells(weights), strict=True):
        assert len(set(line)) == len(line)


def test_one_component_too_large_for_a_dense_matrix():
    size = 50_000
    chain = {(row, column): 0.5 for row in range(size) for column in (row, row + 1)}
    assert total_of(chain) == size / 2
