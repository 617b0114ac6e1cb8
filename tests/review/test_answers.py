import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.review.answers import Answers, Failure, read_response
from tests.review.samples import boat, completion, only_passage, reply

PASSAGE = only_passage(boat())
BOTH = {1: ("B", False), 2: ("A", True)}
JSON = reply("Q1 B", "Q2 A?")


def choices(content, **message):
    return Answers().updated(PASSAGE, read_response(200, completion(content, **message))).choices


@pytest.mark.parametrize(
    "content",
    [
        JSON,
        f"Here you are:\n```json\n{JSON}\n```\nI hope that helps.",
        f"<think>Perhaps {reply('Q1 C')}\nQ2 B\n</think>\n{JSON}",
        f"Q1 C\n</think>{JSON}",
        [{"type": "thinking", "thinking": []}, {"type": "text", "text": JSON}],
        json.dumps({"Q1": "B", "Q2": "A?"}),
        json.dumps(["Q1 B", "Q2 A?"]),
        "Q1 B\r\nQ2 A?\r\n",
        "```\n- **Q1**: b.\n2. A ?\n```",
    ],
)
def test_the_forms_of_a_reply(content):
    assert choices(content) == BOTH


@pytest.mark.parametrize(
    "first",
    [
        "Q1 A. is wrong, so the answer is B",
        "Q1 A boat",
        "Q1 H",
        "Q1 X",
        "Q1 A or B",
        "Q7 A",
        1,
        None,
    ],
)
def test_a_bad_entry_costs_only_its_own_question(first):
    assert choices(reply(first, "Q2 N")) == choices(f"{first}\nQ2 N") == {2: ("N", False)}


def test_entries_that_contradict_each_other_are_no_answer():
    assert choices(reply("Q1 A", "Q1 B", "Q2 N", "Q2 N")) == {2: ("N", False)}


def test_unfinished_thoughts_are_no_answer():
    assert choices("<think>\nQ1 A\nQ2 B\n", finish_reason="length") == {}


@given(st.sampled_from([JSON, "Q1 B\nQ2 A?\n"]), st.integers(0, len(JSON)))
def test_a_cut_reply_is_never_misread(whole, length):
    assert choices(whole[:length], finish_reason="length").items() <= BOTH.items()


def test_a_cut_reply_keeps_its_whole_entries():
    assert choices(JSON[:-4], finish_reason="length") == {1: BOTH[1]}


@pytest.mark.parametrize(
    "body",
    [
        completion(JSON, finish_reason="content_filter"),
        completion([{"type": "refusal", "refusal": "No."}]),
        {"choices": [{"finish_reason": "content_filter"}]},
    ],
)
def test_refusals(body):
    assert read_response(200, body).failure is Failure.REFUSED


@given(st.text())
def test_any_text_can_be_read(text):
    assert choices(text).keys() <= {1, 2}
