import json
import random
import re
from collections import defaultdict

import pytest

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.scoring import ScoreSettings, count_document, pool, summarize

REFERENCE_NAMES = {"muc": "muc", "bcub": "b3", "ceafe": "ceafe", "ceafm": "ceafm"}
# Recall and precision, from the tests of LEA's authors (github.com/ns-moosavi/coval).
LEA = {
    "A-1": (1, 1),
    "A-2": (1 / 3, 1),
    "A-3": (1, 4 / 9),
    "A-4": (1 / 2, 2 / 7),
    "A-5": (1 / 2, 5 / 24),
    "A-6": (1 / 2, 1 / 4),
    "A-7": (1 / 2, 2 / 7),
    "A-10": (1 / 6, 1 / 6),
    "A-11": (5 / 6, 4 / 15),
    "A-12": (1 / 6, 1 / 7),
    "A-13": (1 / 6, 1 / 21),
    "B-1": (1 / 5, 2 / 5),
    "C-1": (3 / 7, 4 / 7),
    "D-1": (1, 13 / 18),
    "E-1": (1, 29 / 54),
    "F-1": (1 / 3, 1),
    "G-1": (1, 1 / 3),
    "H-1": (1, 1),
    "I-1": (1 / 3, 1),
    "J-1": (1 / 3, 1),
    "K-1": (1 / 7, 1 / 3),
    "L-1": (5 / 21, 3 / 7),
    "M-1": (1, 1),
    "M-2": (0, 0),
    "M-3": (4 / 15, 5 / 6),
    "M-4": (1 / 5, 1 / 5),
    "M-5": (0, 0),
    "M-6": (1 / 15, 1 / 3),
    "N-1": (1, 1),
    "N-2": (0, 0),
    "N-3": (1 / 6, 1 / 6),
    "N-4": (1 / 2, 1 / 2),
    "N-5": (0, 0),
    "N-6": (0, 0),
}


def score(gold, predicted, **settings):
    return summarize(count_document(gold, predicted, ScoreSettings(**settings)))


def precision_and_recall(scores):
    return pytest.approx((scores["precision"], scores["recall"]))


def test_a_wrong_antecedent_is_a_false_positive_and_a_false_negative(annotate):
    gold = annotate("a a b c d e f g", [(2, 1), (3, 2), (4, 0), (5, 0)])
    # 2 is right through gold coreference, 3 is wrong despite predicted coreference, 6 is spurious.
    predicted = annotate("p q q r s t u v", [(2, 0), (3, 1), (6, 0)])
    scores = score(gold, predicted)
    assert precision_and_recall(scores["recognition"]) == (2 / 3, 2 / 4)
    assert precision_and_recall(scores["resolution"]) == (1 / 3, 1 / 4)
    assert scores["resolution"]["f1"] == pytest.approx(2 / 7)
    assert scores["antecedent_selection"] == {"accuracy": 0.5, "correct": 1, "anaphors": 2}


@pytest.mark.parametrize(("antecedent", "f1"), [(0, 1), (1, 1), (2, 0)])
def test_any_gold_antecedent_is_right_and_the_anaphor_counts_once(annotate, antecedent, f1):
    scores = score(annotate("a b c d", [(3, 0), (3, 1)]), annotate("a b c d", [(3, antecedent)]))
    assert scores["resolution"]["f1"] == f1


@pytest.mark.parametrize(
    ("links", "f1"),
    [
        ([(3, 0), (3, 1), (3, 2)], 0),
        ([(3, 1), (3, 0)], 1),
        ([(3, 1, {"score": 0.2}), (3, 0, {"score": 0.7})], 0),
        ([(3, 0), (3, 1, {"score": -2.0})], 1),
    ],
)
def test_only_the_best_or_first_predicted_link_is_scored(annotate, links, f1):
    assert (
        score(annotate("a b c d", [(3, 1)]), annotate("a b c d", links))["resolution"]["f1"] == f1
    )


def test_an_event_antecedent_stays_in_both_recall_denominators(annotate):
    gold = annotate("a - b c", [(2, 1), (3, 0)])
    scores = score(gold, annotate("a - b c", [(3, 0)]))
    assert scores["recognition"]["recall"] == scores["resolution"]["recall"] == 1 / 2
    assert score(gold, gold)["resolution"]["f1"] == 1


def test_an_event_offered_as_a_mention_is_right_only_where_events_are_allowed(annotate):
    gold, predicted = annotate("a - b", [(2, 1)]), annotate("a e b", [(2, 1)])
    harsh, allowed = score(gold, predicted), score(gold, predicted, event_antecedents=True)
    assert (harsh["resolution"]["f1"], harsh["mentions"]["precision"]) == (0, 2 / 3)
    assert (allowed["resolution"]["f1"], allowed["mentions"]["f1"], allowed["conll"]) == (1, 1, 1)


def test_an_antecedent_that_gold_lacks_is_wrong(annotate):
    scores = score(annotate("- - a", [(2, 0)]), annotate("- x a", [(2, 1)]), event_antecedents=True)
    assert (scores["recognition"]["f1"], scores["resolution"]["f1"]) == (1, 0)


def test_the_gold_filter_drops_only_coreferent_false_anaphors(annotate):
    gold = annotate("a b b b c", [(3, 0)])
    # 1 opens its entity, 2 is coreferent, 3 is coreferent but a gold anaphor, 4 is a singleton.
    predicted = annotate("a b c d e", [(1, 0), (2, 0), (3, 0), (4, 0)])
    assert precision_and_recall(score(gold, predicted)["resolution"]) == (1 / 4, 1)
    filtered = score(gold, predicted, gold_coreference_filter=True)
    assert precision_and_recall(filtered["resolution"]) == (1 / 3, 1)


def test_breakdowns(annotate):
    layout = "a b | c | - | d | - | e | f | - g"
    links = [(1, 0, {"types": ["part", "set"]}), (2, 0, {"types": ["part"]}), (4, 0), (6, 0)]
    gold = annotate(layout, [*links, (7, 0), (9, 8)])
    scores = score(gold, annotate(layout, [(1, 0), (2, 1), (6, 0)]))
    rows = {k: {n: tuple(x.values()) for n, x in scores[k].items()} for k in scores if "by_" in k}
    assert rows["by_type"] == {"part": (2, 1, 0.5), "set": (1, 1, 1), "untyped": (4, 0.25, 0.25)}
    assert rows["by_distance"] == {
        "0": (1, 1, 1),
        "1": (1, 1, 0),
        "3-5": (2, 0.5, 0.5),
        "6+": (1, 0, 0),
        "no mention": (1, 0, 0),
    }


def read_case(path):
    """The reference scorer's view: brackets in the last column, and a repeated span kept once."""
    rows = [line.split() for line in path.read_text().splitlines()]
    cells = [row[-1] for row in rows if row and not row[0].startswith("#")]
    entities, opened, spans = [], defaultdict(list), []
    for token, cell in enumerate(cells):
        for opens, entity, closes in re.findall(r"(\(?)(\d+)(\)?)", cell):
            entities.append(entity)
            if opens:
                opened[entity].append(token)
            if closes:
                spans.append((entities.index(entity), opened[entity].pop(), token + 1, entity))
    mentions = {}
    for _, start, end, entity in sorted(spans):
        mentions.setdefault((start, end), Mention(start, end, entity))
    return Document("case", [["w"] * len(cells)], mentions=list(mentions.values()))


def test_every_case_of_the_reference_scorer(corpora):
    folder, checked = corpora / "scorer-cases", 0
    for case in json.loads((folder / "expected.json").read_text()):
        key, response = (read_case(folder / case[side]) for side in ("key", "response"))
        scores = summarize(count_document(key, response))
        for metric, expected in case["recall_precision_f1"].items():
            if metric in REFERENCE_NAMES:
                found = [scores[REFERENCE_NAMES[metric]][x] for x in ("recall", "precision", "f1")]
                assert found == pytest.approx(expected, abs=1e-4), (case["response"], metric)
                checked += 1
    assert checked == 64


# A letter is a mention of one token, and a word an entity. Each value is (recall, precision), by
# the definitions of Pradhan et al. (2014), which the reference scorer implements:
#   MUC: the sum of (size - pieces that the other side cuts it into), over the sum of (size - 1).
#   B-cubed: the sum of (overlap squared / own size), over the mentions.
#   CEAF-m: the best one-to-one sum of overlaps, over the mentions.
#   CEAF-e: the best one-to-one sum of (2 * overlap / both sizes), over the entities.
BY_HAND = {
    "an entity is split": (
        ("abcde fg", "abc de fg"),
        {
            "muc": ((3 + 1) / (4 + 1), 1),
            "b3": ((9 / 5 + 4 / 5 + 4 / 2) / 7, 1),
            "ceafm": ((3 + 2) / 7, (3 + 2) / 7),
            "ceafe": ((6 / 8 + 1) / 2, (6 / 8 + 1) / 3),
        },
    ),
    "all are merged": (
        ("abc de f", "abcdef"),
        {
            "muc": (1, (6 - 3) / 5),
            "b3": (1, (9 + 4 + 1) / 6 / 6),
            "ceafm": (3 / 6, 3 / 6),
            "ceafe": (6 / 9 / 3, 6 / 9 / 1),
        },
    ),
    "all are singletons": (
        ("abc d", "a b c d"),
        {
            "muc": (0, 0),
            "b3": ((3 * 1 / 3 + 1) / 4, 1),
            "ceafm": (2 / 4, 2 / 4),
            "ceafe": ((2 / 4 + 1) / 2, (2 / 4 + 1) / 4),
        },
    ),
    "missed and spurious mentions join neither side": (
        ("abcd e", "abx cy z"),
        {
            "muc": ((4 - 3) / 3, ((3 - 2) + (2 - 2)) / (2 + 1)),
            "b3": ((4 / 4 + 1 / 4) / 5, (4 / 3 + 1 / 2) / 6),
            "ceafm": (2 / 5, 2 / 6),
            "ceafe": (4 / 7 / 2, 4 / 7 / 3),
        },
    ),
    "the largest overlap is not in the best alignment": (  # abcde with de, and fg with abcfg.
        ("abcde fg", "abcfg de"),
        {
            "muc": ((3 + 1) / 5, (3 + 1) / 5),
            "b3": ((9 / 5 + 4 / 5 + 4 / 2) / 7, (9 / 5 + 4 / 5 + 4 / 2) / 7),
            "ceafm": ((2 + 2) / 7, (2 + 2) / 7),
            "ceafe": ((4 / 7 + 4 / 7) / 2, (4 / 7 + 4 / 7) / 2),
        },
    ),
    "the overlaps form a cycle": (  # abc with abd, and def with cefg.
        ("abc def", "abd cefg"),
        {
            "muc": ((1 + 1) / 4, (1 + 1) / 5),
            "b3": ((5 / 3 + 5 / 3) / 6, (5 / 3 + 5 / 4) / 7),
            "ceafm": ((2 + 2) / 6, (2 + 2) / 7),
            "ceafe": ((4 / 6 + 4 / 7) / 2, (4 / 6 + 4 / 7) / 2),
        },
    ),
    "no mention is shared": (("ab", "xy"), dict.fromkeys(REFERENCE_NAMES.values(), (0, 0))),
}


@pytest.mark.parametrize(("sides", "expected"), BY_HAND.values(), ids=BY_HAND)
def test_cases_worked_out_by_hand(annotate, sides, expected):
    key, response = (
        annotate(" ".join(next((e for e in side.split() if x in e), "-") for x in "abcdefgxyz"))
        for side in sides
    )
    scores = summarize(count_document(key, response))
    for name, values in expected.items():
        assert (scores[name]["recall"], scores[name]["precision"]) == pytest.approx(values), name


def test_lea_on_the_cases_of_its_authors(corpora):
    folder = corpora / "scorer-cases"
    for name, expected in LEA.items():
        files = folder / f"TC-{name[0]}.key", folder / f"TC-{name}.response"
        lea = summarize(count_document(*map(read_case, files)))["lea"]
        assert (lea["recall"], lea["precision"]) == pytest.approx(expected), name


def test_in_lea_only_a_singleton_finds_a_singleton(annotate):
    lea = summarize(count_document(annotate("a b c"), annotate("x y y")))["lea"]
    assert (lea["recall"], lea["precision"]) == (1 / 3, 1 / 3)


def test_worked_example(annotate):
    # From Pradhan et al. (2014); Moosavi & Strube (2016) use it too.
    # Gold {0, 1, 2} {3, 4, 5, 6}; predicted {0, 1} {2, 3} {5, 6, 7, 8}.
    scores = summarize(count_document(annotate("a a a b b b b - -"), annotate("x x y y - z z z z")))
    expected = {
        "muc": (2 / 5, 2 / 5),
        "b3": ((4 / 2 + 1 / 2 + 1 / 2 + 4 / 4) / 8, (4 / 3 + 1 / 3 + 1 / 4 + 4 / 4) / 7),
        "ceafe": ((4 / 5 + 4 / 8) / 3, (4 / 5 + 4 / 8) / 2),
        "ceafm": ((2 + 2) / 8, (2 + 2) / 7),
        "lea": ((2 * 1 + 2 * 0 + 4 * 1 / 6) / 8, (3 * 1 / 3 + 4 * 1 / 6) / 7),
        "mentions": (6 / 8, 6 / 7),
        # Gold 1, 2, 4, 5, 6; predicted 1, 3, 6, 7, 8.
        "coreference_recognition": (2 / 5, 2 / 5),
    }
    for name, values in expected.items():
        assert (scores[name]["precision"], scores[name]["recall"]) == pytest.approx(values), name
    assert scores["conll"] == pytest.approx((2 / 5 + 5 / 11 + 13 / 25) / 3)


def test_singletons_leave_both_sides_or_neither(annotate):
    gold, predicted = annotate("a a b c -"), annotate("x x y - z")
    included = summarize(count_document(gold, predicted))
    assert included["ceafe"]["f1"] == pytest.approx(2 / 3)
    assert included["mentions"]["f1"] == pytest.approx(3 / 4)
    excluded = summarize(count_document(gold, predicted, ScoreSettings(singletons=False)))
    assert excluded["conll"] == excluded["mentions"]["f1"] == 1


def test_muc_is_left_out_of_conll_only_where_no_side_has_a_link(annotate):
    singletons = annotate("a b")
    scores = summarize(count_document(singletons, singletons))
    assert (scores["muc"]["f1"], scores["conll"]) == (0, 1)
    merged = summarize(count_document(singletons, annotate("x x")))
    assert merged["conll"] == pytest.approx((0 + 2 / 3 + 4 / 9) / 3)


def test_non_referring_mentions_belong_to_no_entity(annotate):
    gold = annotate("a a b")
    gold.mentions[2].referring = False
    assert summarize(count_document(gold, annotate("x x -")))["conll"] == 1
    scores = summarize(count_document(gold, annotate("x x y")))
    assert (scores["ceafe"]["precision"], scores["mentions"]["f1"]) == (1 / 2, 1)


def test_agrees_with_allennlp_models_without_singletons(annotate):
    import allennlp  # noqa: F401
    from allennlp_models.coref.metrics.conll_coref_scores import ConllCorefScores

    generator, theirs, ours = random.Random(0), ConllCorefScores(), []
    for _ in range(30):
        documents = [annotate(" ".join(generator.choices("abcdefgh--", k=30))) for _ in range(2)]
        ours.append(count_document(*documents, ScoreSettings(singletons=False)))
        gold, predicted = (
            [tuple((m.start, m.end) for m in c) for c in document.clusters if len(c) > 1]
            for document in documents
        )
        to_gold, to_predicted = ({m: c for c in side for m in c} for side in (gold, predicted))
        for scorer in theirs.scorers:
            scorer.update(predicted, gold, to_predicted, to_gold)
    scores = summarize(pool(ours))
    for name, scorer in zip(("muc", "b3", "ceafe"), theirs.scorers, strict=True):
        assert tuple(scores[name].values()) == pytest.approx(scorer.get_prf()), name
    assert scores["conll"] == pytest.approx(theirs.get_metric()[2])
