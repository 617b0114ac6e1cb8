import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.review.answers import Choice, Completion, Failure, read_answer
from tests.review.samples import completion


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("B", "B"),
        (" b.\n", "B"),
        ("B?", "B?"),
        ("**C**", "C"),
        ("<A>", "A"),
        ("Reply: D?", "D?"),
        ("The answer is (B).", "B"),
        ('B. "a boat"', "B"),
        ("<think>A is a person.</think>\nC", "C"),
        ("N", "N"),
        ("N?", "N"),
        ("No link.", "N"),
        ("", "unusable"),
        ("A mast is part of a boat", "unusable"),
        ("A or B", "unusable"),
        ("I cannot help with that.", "unusable"),
        ('A. "Ana"\nB. "a boat"\nN. no link', "unusable"),
        ('{"antecedent": 0, "score": 1}', "unusable"),
    ],
)
def test_replies(reply, answer):
    assert str(read_answer(reply)) == answer


@given(st.sampled_from(Failure) | st.builds(Choice, st.sampled_from("ABJ"), st.booleans()))
def test_a_stored_answer_reads_back(answer):
    assert read_answer(str(answer)) == answer


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        (completion("A"), Choice("A")),
        (completion(None, refusal="No."), Failure.REFUSED),
        (completion("", "content_filter"), Failure.REFUSED),
        (completion("Let me see.\nA", "length"), Failure.UNUSABLE),
        (completion(None), Failure.UNUSABLE),
        (completion("timed out"), Failure.UNUSABLE),
    ],
)
def test_completions(body, answer):
    assert Completion.model_validate(body).answer == answer
