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
