import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.core.document import BridgingLink, Document, Mention
from bridging_plugin.scoring import ScoreSettings, count_document, pool, summarize

TRIPLES = ("recognition", "resolution", "mentions", "coreference_recognition")
TRIPLES += ("muc", "b3", "ceafe", "ceafm", "lea")
SETTINGS = st.builds(
    ScoreSettings,
    singletons=st.booleans(),
    match=st.sampled_from(["exact", "head", "corefud-head"]),
    gold_coreference_filter=st.booleans(),
    event_antecedents=st.booleans(),
)
SPANS = [(start, end) for start in range(6) for end in range(start + 1, 7)]
EXTENTS = [(span,) for span in SPANS] + [((0, 1), (2, 3)), ((0, 2), (4, 6))]


@st.composite
def documents(draw):
    """Nested, crossing, discontinuous and non-referring mentions, and odd links."""
    mentions = [
        Mention(
            extent[0][0],
            extent[-1][1],
            entity=draw(st.integers(0, 3)),
            status=draw(st.sampled_from(["old", "new", "bridging"])),
            parts=extent if len(extent) > 1 else None,
            referring=draw(st.integers(0, 5)) < 5,
        )
        for extent in draw(st.lists(st.sampled_from(EXTENTS), min_size=1, max_size=9, unique=True))
    ]
    links = []
    for anaphor in draw(st.lists(st.sampled_from(mentions), max_size=5)):
        antecedent = draw(st.sampled_from([None, *(m for m in mentions if m is not anaphor)]))
        span = None if antecedent else draw(st.sampled_from(SPANS))
        links.append(BridgingLink(anaphor, antecedent, antecedent_span=span))
    return Document("d", [list("abc"), list("def")], mentions=mentions, bridging=links)


@given(documents(), SETTINGS)
def test_gold_against_itself_scores_one(gold, settings):
    scores = summarize(count_document(gold, gold, settings))
    has_chain = any(sum(m.referring for m in cluster) > 1 for cluster in gold.clusters)
    for name in TRIPLES:
        assert set(scores[name].values()) == {1 if has_chain or name != "muc" else 0}, name
    assert scores["conll"] == scores["is_accuracy"] == 1
    assert scores["antecedent_selection"]["accuracy"] == 1


@given(documents(), documents(), SETTINGS)
def test_scores_are_bounded_plain_floats_that_survive_json(gold, predicted, settings):
    counts = count_document(gold, predicted, settings)
    scores = summarize(counts)
    values = [value for name in TRIPLES for value in scores[name].values()]
    for value in (*values, scores["conll"], scores["is_accuracy"]):
        assert type(value) is float and 0 <= value <= 1
    assert scores["resolution"]["f1"] <= scores["recognition"]["f1"]
    assert summarize(json.loads(json.dumps(counts))) == json.loads(json.dumps(scores))


@given(documents(), documents())
def test_exchanging_the_sides_exchanges_precision_and_recall(first, second):
    forward, backward = (summarize(count_document(*x)) for x in ((first, second), (second, first)))
    for name in set(TRIPLES) - {"resolution"}:
        assert forward[name]["precision"] == pytest.approx(backward[name]["recall"]), name


@given(documents(), documents(), SETTINGS)
def test_the_order_of_mentions_does_not_matter(gold, predicted, settings):
    backwards = [replace(x, mentions=x.mentions[::-1]) for x in (gold, predicted)]
    expected = count_document(gold, predicted, settings)
    assert dict(count_document(*backwards, settings)) == pytest.approx(dict(expected))


def test_counts_pool_before_scores_are_taken(annotate):
    first = count_document(annotate("a b", [(1, 0)]), annotate("a b", [(1, 0)]))
    second = count_document(annotate("a b c d", [(1, 0), (2, 0), (3, 0)]), annotate("a b c d", []))
    assert summarize(first + second) == summarize(pool([first, second]))
    assert summarize(first + second)["resolution"]["recall"] == 1 / 4


def test_status_with_missed_spurious_and_unlabelled_mentions(annotate):
    gold = annotate("a b c d - e", status="old old new new - -")
    predicted = annotate("a b c - x e", status="old new new - new old")
    scores = summarize(count_document(gold, predicted))
    assert scores["is_accuracy"] == 2 / 4
    assert scores["status"]["old"] == pytest.approx(
        {"precision": 1, "recall": 1 / 2, "f1": 2 / 3, "gold": 2, "predicted": 1}
    )
    assert scores["status"]["new"] == pytest.approx(
        {"precision": 1 / 3, "recall": 1 / 2, "f1": 2 / 5, "gold": 2, "predicted": 3}
    )
    assert scores["confusion"] == {
        "new": {"new": 1, "old": 0, "(none)": 1},
        "old": {"new": 1, "old": 1, "(none)": 0},
        "(none)": {"new": 1, "old": 0, "(none)": 0},
    }


@pytest.mark.parametrize("order", [1, -1])
def test_a_layer_that_either_side_lacks_has_no_score(annotate, order):
    sides = [annotate("a a b", [(2, 0)], "new old bridging"), annotate("? ? ?")][::order]
    # A document without mentions must not pass for one that has the missing layers.
    empty = annotate("- -")
    scores = summarize(count_document(*sides) + count_document(empty, empty))
    assert scores["mentions"]["f1"] == 1
    assert {k for k in scores if scores[k] is not None} == {"mentions", "documents", "coverage"}


def test_finding_no_mentions_scores_zero(annotate):
    gold = annotate("a a b", [(2, 0)], "new old bridging")
    scores = summarize(count_document(gold, annotate("- - -", [])))
    assert scores["conll"] == scores["is_accuracy"] == scores["resolution"]["precision"] == 0
    assert scores["antecedent_selection"]["accuracy"] is None


def test_partly_annotated_corpora(annotate):
    linked, bare = annotate("a b", [(1, 0)]), annotate("a b")
    both = count_document(linked, linked)
    without_gold = summarize(both + count_document(bare, linked))
    assert without_gold["resolution"]["f1"] == 1
    assert without_gold["coverage"]["bridging"] == {"gold": 1, "predicted": 1}
    abstained = summarize(both + count_document(linked, bare))
    assert abstained["resolution"]["recall"] == 1 / 2
    assert abstained["coverage"]["bridging"] == {"gold": 2, "predicted": 1}


def test_no_documents_give_no_scores():
    assert summarize(pool([]))["resolution"] is None
