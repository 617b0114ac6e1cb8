from unicodedata import category

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.formats import read_documents
from bridging_plugin.text import tokenizer
from bridging_plugin.text.tokenizer import tokenize


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("", ""),
        ("a cafe\u0301. Rene\u0301's", "a cafe\u0301 . ¶ Rene\u0301 's"),
        (" \r\n\ufeff", ""),
        ("I don't think it’s Ana's, gonna say", "I do n't think it ’s Ana 's , gon na say"),
        ("a well-known non-profit e-mail", "a well - known non-profit e-mail"),
        ("in 1914–1918—or so (see 8):", "in 1914 – 1918 — or so ( see 8 ) :"),
        (
            "her id is #blessed at https://example.org/a-b",
            "her id is #blessed at https://example.org/a-b",
        ),
        ("Dr. Li paid $3.50. No. 7 won.", "Dr. Li paid $ 3.50 . ¶ No. 7 won ."),
        (
            '"Why?" he said. "Go!" Ana cried. "No." It sank.',
            '" Why ? " he said . ¶ " Go ! " Ana cried . ¶ " No . " ¶ It sank .',
        ),
        (
            "the U.S. Army left the U.S. The war ended",
            "the U.S. Army left the U.S. ¶ The war ended",
        ),
        ("J. Holt chose plan B. It failed", "J. Holt chose plan B . ¶ It failed"),
        ("It sank.[1][2] Nobody came", "It sank . [ 1 ] [ 2 ] ¶ Nobody came"),
        ("we left. then it rained... and rained", "we left . ¶ then it rained ... and rained"),
        ("A title\r\n \r\nThe old\r\nChurch\tfell", "A title ¶ The old Church fell"),
        ("a van(it wasn't cheap)and a car", "a van ( it was n't cheap ) and a car"),
        ('in the van."It was red," he said', 'in the van . ¶ " It was red , " he said'),
        ('"Get the van."It was red', '" Get the van . " ¶ It was red'),
        (
            "a pump!It broke.Why?I can't.Ana can",
            "a pump ! ¶ It broke . ¶ Why ? ¶ I ca n't . ¶ Ana can",
        ),
        ("on Yahoo!News, at a.org/x?Q=f(y)z", "on Yahoo ! News , at a.org/x?Q=f(y)z"),
        ("2 tsp. ground ginger and 4 oz. butter", "2 tsp. ground ginger and 4 oz. butter"),
        ("a 6 in. pan of 2 lbs. Come in. sit", "a 6 in. pan of 2 lbs . ¶ Come in . ¶ sit"),
        ("It stopped working.<br />The wand<BR>broke", "It stopped working . ¶ The wand broke"),
        ("<p>Good</p><p>Pros<br><br>light</p>", "Good ¶ Pros ¶ light"),
        ("<b>Ana</b>'s friend(s) left.</i>&nbsp;\x1b[32mWhy", "Ana 's friend(s) left . ¶ Why"),
        ("船来了。帆 is 红的！", "船 来 了 。 ¶ 帆 is 红 的 ！"),  # noqa: RUF001
        ("नाव आई। पाल फटा था।", "नाव आई । ¶ पाल फटा था ।"),
        ("Do this:\n1. Cut it\n2. Dry it\n- Rest", "Do this : ¶ 1. Cut it ¶ 2. Dry it ¶ - Rest"),
    ],
)
def test_words_and_sentences(written, expected):
    sentences = tokenize(written).sentences
    assert " ¶ ".join(map(" ".join, sentences)) == expected


@given(
    st.text(st.sampled_from(list("aB1 \n\r\t.?\"'’-—([]é😀\u200b\ufeff\xa0\u2028\0\x1c")))
    | st.text()
)
def test_offsets_are_exact_and_only_white_space_is_left_out(written):
    document = tokenize(written)
    assert document.text == written
    assert [written[start:end] for start, end in document.offsets] == document.tokens
    assert [c for c in "".join(document.tokens) if category(c) != "Cf"] == [
        c for c in written if not c.isspace() and category(c) != "Cf"
    ]
    assert all(document.tokens) and all(document.sentences)


def test_a_giant_run_is_one_token():
    assert [len(token) for token in tokenize("See " + "(" * 1_000_000 + " now").tokens] == [
        3,
        1_000_000,
        3,
    ]


def test_limits(monkeypatch):
    assert tokenizer.MAX_TOKENS >= 1_000_000
    monkeypatch.setattr(tokenizer, "MAX_TOKENS", 4)
    monkeypatch.setattr(tokenizer, "MAX_CHARACTERS", 20)
    assert len(tokenize("a, b!").tokens) == 4
    for written, limit in [
        ("a b c d e", "4 tokens"),
        ("a, b, c", "4 tokens"),
        ("a" * 21, "20 characters"),
    ]:
        with pytest.raises(InputError, match=f"more than {limit}; split it"):
            tokenize(written)


def test_a_lone_surrogate_is_refused():
    with pytest.raises(InputError, match="surrogate"):
        tokenize("cut \ud83d")


def test_a_file_keeps_its_line_endings(tmp_path):
    (tmp_path / "note.txt").write_bytes(b"\xef\xbb\xbfOne\r\n\r\nTwo")
    [document] = read_documents(tmp_path / "note.txt")
    assert (document.id, document.offsets) == ("note", [(0, 3), (7, 10)])


@pytest.mark.parametrize(("start", "end"), [(0, 10), (3, 6), (1, 6), (3, 10), (14, 17)])
def test_a_mention_beside_or_in_a_tag_keeps_its_characters_when_stored(start, end):
    written = "<b>Ana</b><br>sat"
    record = {"text": written, "mentions": [{"start_char": start, "end_char": end}]}
    document = Document.from_json(Document.from_json(record).to_json())
    assert (document.text, document.mentions[0].text) == (written, written[start:end])
