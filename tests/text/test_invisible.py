import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.formats.jsonl import from_json
from bridging_plugin.text.tokenizer import tokenize

MARKS = [chr(code) for code in range(sys.maxunicode) if unicodedata.category(chr(code)) == "Cf"]
TEXT = 'Dr. Lee can\'t row (e.g. to St. Ives). "Why?" Ana asked.[1]\n\n1. A well-known mast\n- Two'


def without_marks(text):
    return "".join(character for character in text if unicodedata.category(character) != "Cf")


@given(st.lists(st.tuples(st.integers(0, len(TEXT)), st.sampled_from(MARKS)), max_size=40))
def test_marks_anywhere_change_no_token_or_sentence(insertions):
    text = TEXT
    for place, mark in sorted(insertions, reverse=True):
        text = text[:place] + mark + text[place:]
    marked, clean = tokenize(text), tokenize(TEXT)
    assert marked.text == text
    assert [list(map(without_marks, sentence)) for sentence in marked.sentences] == clean.sentences
    starts = [len(without_marks(text[:start])) for start, _ in marked.offsets]
    assert starts == [start for start, _ in clean.offsets]


def test_only_marks_inside_a_word_belong_to_it():
    every = "".join(MARKS)
    assert tokenize(f"{every}ca{every}t{every} {every}.").tokens == [f"ca{every}t", "."]


@pytest.mark.parametrize(("start", "end"), [(0, 10), (1, 9)])
def test_a_mention_given_by_characters_may_include_marks_at_its_edges(start, end):
    text = "\u200eThe roof\u200f leaked."
    mention = {"start_char": start, "end_char": end, "text": text[start:end]}
    (found,) = from_json({"text": text, "mentions": [mention]}, "d").mentions
    assert (found.start, found.end, found.text) == (0, 2, "The roof")
