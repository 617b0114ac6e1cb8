from dataclasses import replace
from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.core.document import BridgingLink, Context, Document, Mention
from bridging_plugin.review import scores
from bridging_plugin.review.questions import Questions
from tests.answers.texts import annotated
from tests.review.samples import boat, links_of, only_passage, reviewed, with_unsure_it

LETTERS = st.sampled_from(["A", "B", "B?", "C", "J", "N", "X", "nonsense"])


def test_a_changed_link_names_its_reviewer_and_keeps_the_old_choice(monkeypatch):
    # A choice multiplies an option's score by 5 to make its odds, and another choice by 1.
    monkeypatch.setattr(scores, "LINK_WEIGHTS", (0, log(5), 0, 0, 1, 0))
    changed, confirmed = reviewed(boat(), "Q1 B", "Q2 B").to_json()["bridging"]
    assert changed == {
        "anaphor": 5,
        "antecedent": 3,
        "types": ["entity-meronomy"],
        "score": 0.5,
        "antecedent_name": "a boat",
        "alternatives": [{"antecedent": 4, "score": 0.2}, {"antecedent": 2, "score": 0.047619}],
        "chosen_by": "judge",
    }
    assert (confirmed["confirmed_by"], "chosen_by" in confirmed) == ("judge", False)


def test_doubt_and_no_link_lower_a_score_and_delete_nothing():
    links = [reviewed(boat(), f"Q1 {own}", threshold=0).bridging[0] for own in ("C", "C?", "N")]
    assert links[0].score > links[1].score > links[2].score > 0
    assert links[0].score > boat().bridging[0].score > links[2].score
    assert [link.doubted_by for link in links] == [None, None, "judge"]


def test_a_link_that_falls_below_the_threshold_goes_with_its_status():
    document = reviewed(boat(), "Q1 N", "Q2 B")
    assert links_of(document) == [("the quay", "a harbour")]
    assert [mention.status for mention in document.mentions[5:]] == ["new", "bridging"]


def test_no_threshold_drops_an_unanswered_or_accepted_link():
    document = boat()
    document.bridging[0].confirmed_by = "person"
    assert reviewed(document, "?", threshold=0.9).to_json() == document.to_json()


def test_no_language_model_passes_for_a_person():
    assert not reviewed(boat(), "Q1 C", name="person").bridging[0].accepted


def test_a_second_review_asks_only_what_the_first_left_open():
    record = reviewed(with_unsure_it(), "P1 B?", "Q2 N", threshold=0).to_json()
    asked = Questions(Document.from_json(record)).asked
    assert [question.mention.text for question in asked] == ["the quay"]


def test_links_lead_into_the_context_and_out_of_it():
    document = boat()
    document.bridging[0] = replace(
        document.bridging[0], antecedent=None, context_entity=9, antecedent_name="a yacht"
    )
    document = replace(document, context=Context("About a yacht.", {9: "a yacht"}))
    assert only_passage(document).text.count("A a yacht (context)") == 2
    stayed, entered = reviewed(document, "Q1 A", "Q2 A", threshold=0).bridging
    assert (stayed.context_entity, stayed.antecedent, stayed.confirmed_by) == (9, None, "judge")
    assert (entered.context_entity, entered.antecedent_name) == (9, "a yacht")
    left = reviewed(document, "Q1 C").bridging[0]
    assert (left.context_entity, left.antecedent.text) == (None, "it")


def test_links_that_are_not_ours_to_judge_stay():
    document = boat()
    document.bridging[0].score = -3.0
    assert links_of(reviewed(document, "Q1 N")) == [("The mast", "a harbour")]
    assert reviewed(Document("plain", [["Hi"]])).bridging is None


def test_a_reviewed_link_reaches_the_explicit_text_by_its_own_score():
    """Even where its antecedent lies several sentences back."""
    document = boat()
    document.bridging[0].alternatives[0] = (
        document.bridging[0].alternatives[0]._replace(antecedent=document.mentions[1])
    )
    document.mentions[3].entity = 7
    result = reviewed(document, "Q1 A")
    (insertion,) = result.insertions(pronouns=False, link_threshold=result.bridging[0].score)
    assert (insertion.text, insertion.score) == (" [of the boat]", result.bridging[0].score)


@pytest.mark.parametrize(
    ("answer", "cluster", "status", "explicit"),
    [
        ("A", ["a coat", "it"], "old", "it [the coat] to"),
        ("B", ["a boat", "it"], "old", "it [the boat] to"),
        ("X", ["it"], "new", "it to"),
        ("N", ["it"], None, "it to"),
        ("J", ["a coat", "it"], "old", "it to"),
    ],
)
def test_a_pronoun_follows_its_answer(answer, cluster, status, explicit):
    document = Document.from_json(reviewed(with_unsure_it(), f"P1 {answer}").to_json())
    it = document.mentions[4]
    assert [m.text for m in document.mentions if m.entity == it.entity] == cluster
    assert (it.status, it.referring) == (status, answer != "N")
    assert explicit in document.explicit_text(pronoun_threshold=0.7)


@pytest.mark.parametrize(
    ("answer", "names"),
    [
        ("A", ["the boat", "the boat", "the coat"]),
        ("B", ["the coat", "the coat", "the coat"]),
        ("X", ["the coat"]),
        ("N", ["the coat", "the coat"]),
    ],
)
def test_sure_pronouns_follow_the_one_before_until_a_noun_comes(answer, names):
    document = annotated(
        "{A boat|0 object 1} hid {a coat|1 object 1}. {It|1 object 0.5} leaked, so"
        " {it|1 object 0.99} sank. {The coat|1 object 1} did not, as {it|1 object 0.99} floats."
    )
    insertions = reviewed(replace(document, bridging=None), f"P1 {answer}").insertions()
    assert [own.text.strip(" []") for own in insertions] == names


def test_a_pronoun_can_join_the_context():
    document = replace(with_unsure_it(), context=Context("a yacht", {9: "a yacht"}))
    result = reviewed(document, "P1 A")
    assert (result.mentions[4].entity, result.mentions[4].status) == (9, "old")
    assert "it [the yacht] to" in result.explicit_text()


@pytest.mark.parametrize("answer", "BXN")
def test_a_link_stays_with_the_entity_that_its_pronoun_leaves(answer):
    link = reviewed(with_unsure_it(), f"P1 {answer}", "Q2 B").bridging[0]
    assert (link.antecedent.text, link.antecedent_name) == ("a coat", "a coat")


def test_a_pronoun_that_opened_an_entity_hands_on_its_status_and_loses_its_link():
    words = ["A", "boat", "sank", ".", "It", "leaked", ",", "the", "hull", "did", "."]
    ship, it, hull = Mention(0, 2, 0, "new"), Mention(4, 5, 1, "bridging"), Mention(7, 9, 1, "old")
    it.coreference_score, hull.coreference_score = 0.5, 0.5
    links = [BridgingLink(it, ship, score=0.8)]
    result = reviewed(Document("d", [words], mentions=[ship, it, hull], bridging=links), "P1 A")
    assert [(m.entity, m.status) for m in result.mentions] == [(0, "new"), (0, "old"), (1, "new")]
    assert result.bridging == []


@given(st.tuples(LETTERS, LETTERS, LETTERS), st.floats(0, 0.5))
def test_a_review_keeps_the_spans_and_leaves_everything_consistent(letters, threshold):
    original = with_unsure_it()
    entries = (f"{number} {letter}" for number, letter in enumerate(letters, 1))
    document = reviewed(original, *entries, threshold=threshold)
    assert original.to_json() == with_unsure_it().to_json()
    assert [m.extent for m in document.mentions] == [m.extent for m in original.mentions]
    bridging = [mention for mention in document.mentions if mention.status == "bridging"]
    assert bridging == [link.anaphor for link in document.bridging]
    for cluster in document.clusters:
        assert [m.status == "old" for m in cluster] == [False] + [True] * (len(cluster) - 1)
    for link in document.bridging:
        assert link.antecedent.referring and link.antecedent.entity != link.anaphor.entity
        assert all(0 <= other.score <= link.score <= 1 for other in link.alternatives)
