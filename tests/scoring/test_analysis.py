import pytest

from bridging_plugin.core.document import BridgingLink, Document, Mention
from bridging_plugin.errors import BridgingError
from bridging_plugin.scoring import analyze_errors, list_cases


def test_errors_are_grouped_by_kind_status_and_distance(annotate):
    gold = annotate(
        "a - b | c d | e f g -",
        [(2, 0), (3, 0), (4, 1), (5, 0), (6, 0)],
        "new - bridging bridging bridging bridging comparative old -",
    )
    predicted = annotate(
        "a - b | c d | e - g x",
        [(2, 0), (3, 2), (4, 3), (7, 0), (8, 0)],
        "new - bridging bridging bridging new - bridging bridging",
    )
    report = analyze_errors([(gold, predicted)], examples=0)
    assert (report["gold_anaphors"], report["predicted_anaphors"], report["resolved"]) == (5, 5, 1)
    assert report["missed"] == {
        "count": 2,
        "by_gold_status": {"bridging": 1, "comparative": 1},
        "by_predicted_status": {"new": 1, "(not a mention)": 1},
        "examples": [],
    }
    assert report["spurious"]["by_gold_status"] == {"old": 1, "(not a mention)": 1}
    assert report["wrong_antecedent"]["by_gold_distance"] == {
        "0": {"gold": 1, "recognized": 1, "wrong": 0},
        "1": {"gold": 1, "recognized": 1, "wrong": 1},
        "2": {"gold": 2, "recognized": 0, "wrong": 0},
        "no mention": {"gold": 1, "recognized": 1, "wrong": 1},
    }
    assert report["wrong_antecedent"]["by_predicted_distance"] == {"0": 1, "1": 1}
    assert report["non_mention_antecedent"]["by_outcome"] == {"wrong_antecedent": 1}


def test_context_is_the_sentence_cut_to_fifteen_tokens_a_side():
    sentences = [["Yes", "."], ["A", "boat", "sank", "."], ["x"] * 20 + ["it"] + ["y"] * 20]
    boat, it = Mention(2, 4), Mention(26, 27)
    gold = Document("d", sentences, mentions=[boat, it], bridging=[BridgingLink(it, boat)])
    (case,) = list_cases(gold, Document("d", sentences, mentions=[], bridging=[]))
    (antecedent,) = case.gold_antecedents
    assert (antecedent.before, antecedent.text, antecedent.after) == ("", "A boat", " sank .")
    assert (case.anaphor.before, case.anaphor.after) == ("x " * 15, " y" * 15)


def test_examples_are_spread_over_the_corpus(annotate):
    pairs = [(annotate("a b", [(1, 0)], id=x), annotate("a b", [], id=x)) for x in "uvwxyz"]
    examples = analyze_errors(pairs)["missed"]["examples"]
    assert [example["document"] for example in examples] == ["u", "w", "y"]


def test_predictions_without_links_are_refused(annotate):
    with pytest.raises(BridgingError, match="the predictions have no bridging annotation"):
        analyze_errors([(annotate("a b", [(1, 0)]), annotate("a b"))])
