from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.document import Context, Document
from bridging_plugin.review.answers import Failure, read_answer
from bridging_plugin.review.revision import Review
from bridging_plugin.review.scores import can_reach, revised_scores
from tests.review.samples import boat, links_of

REPLIES = st.sampled_from(["A", "B", "B?", "C", "J", "N", "refused", "nonsense"])


def reviewed(document, *replies, **settings):
    review = Review([document], **settings)
    answers = dict(zip(review.questions, map(read_answer, replies), strict=True))
    return next(review.revised(answers, "judge")), review.outcomes(answers)


def test_a_changed_link_names_its_reviewer_and_keeps_the_old_choice():
    document, outcomes = reviewed(boat(), "B", "B")
    changed, confirmed = document.to_json()["bridging"]
    # Even odds become 2.5 to 1, a chance of 5/7. Its shares were 0.4, 0.5 and 0.1.
    assert changed == {
        "anaphor": 5,
        "antecedent": 3,
        "types": ["entity-meronomy"],
        "score": 0.5,
        "antecedent_name": "a boat",
        "alternatives": [
            {"antecedent": 4, "score": 0.178571},
            {"antecedent": 2, "score": 0.035714},
        ],
        "chosen_by": "judge",
    }
    assert (confirmed["confirmed_by"], "chosen_by" in confirmed) == ("judge", False)
    assert outcomes == {"changed": 1, "confirmed": 1}


def test_doubt_lowers_a_score_so_that_the_threshold_can_act():
    document, _ = reviewed(boat(), "C?", "B", threshold=0.2)
    assert [link.score for link in document.bridging] == [0.25, 0.336538]
    document, _ = reviewed(boat(), "C?", "B?", threshold=0.2)
    assert links_of(document) == [("The mast", "a harbour")]


def test_no_link_removes_the_link_and_its_status():
    document, outcomes = reviewed(boat(), "N", "C")
    assert links_of(document) == [("the quay", "a harbour")]
    assert [mention.status for mention in document.mentions[5:]] == ["new", "bridging"]
    assert outcomes == {"removed": 1, Failure.UNUSABLE: 1}


def test_failures_change_nothing():
    assert reviewed(boat(), "refused", "?")[0].to_json() == boat().to_json()


def test_a_second_review_asks_only_what_the_first_left_open():
    document = Document.from_json(reviewed(boat(), "B", "refused")[0].to_json())
    assert [q.link.anaphor.text for q in Review([document]).questions.values()] == ["the quay"]


def test_a_link_into_the_context_can_stay_or_move_into_the_text():
    document = boat()
    document.bridging[0] = replace(
        document.bridging[0], antecedent=None, context_entity=9, antecedent_name="a yacht"
    )
    document = replace(document, context=Context("About a yacht.", {9: "a yacht"}))
    text = next(iter(Review([document]).questions.values())).text
    assert text.startswith("<background>About a yacht.</background>")
    assert 'A. "a yacht" (not marked)' in text
    stayed, moved = (reviewed(document, reply, "N")[0].bridging[0] for reply in "AC")
    assert (stayed.context_entity, stayed.antecedent) == (9, None)
    assert (moved.context_entity, moved.antecedent.text) == (None, "it")


def test_links_that_are_not_ours_to_judge_stay():
    document = boat()
    document.bridging[0].score = -3.0
    assert links_of(reviewed(document, "N")[0]) == [("The mast", "a harbour")]
    assert reviewed(Document("plain", [["Hi"]]))[0].bridging is None


@given(REPLIES, REPLIES, st.floats(0, 0.3))
def test_a_review_changes_only_links_and_their_statuses(first, second, threshold):
    original = boat()
    document, _ = reviewed(original, first, second, threshold=threshold)
    assert original.to_json() == boat().to_json()
    assert [(m.extent, m.entity) for m in document.mentions] == [
        (m.extent, m.entity) for m in original.mentions
    ]
    bridging = [mention for mention in document.mentions if mention.status == "bridging"]
    assert bridging == [link.anaphor for link in document.bridging]
    assert all(link.score >= threshold for link in document.bridging)


@given(st.lists(st.floats(0, 0.7), min_size=1, max_size=6), st.booleans(), st.data())
def test_scores_stay_chances_with_the_choice_first(scores, doubtful, data):
    chosen = data.draw(st.integers(0, len(scores) - 1))
    revised = revised_scores(scores, chosen, doubtful)
    assert revised[chosen] == pytest.approx(max(revised), abs=1e-6)
    assert min(revised) >= 0 and sum(revised) <= 1.00001
    assert can_reach(scores, max(revised[chosen], *scores) - 1e-6)
