import string

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import BertTokenizer

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.errors import BridgingError
from bridging_plugin.systems.pseudo_sentence.inputs import OVERLAP_TOKENS, PseudoSentences
from bridging_plugin.systems.pseudo_sentence.settings import ClassifierSettings, InputSettings

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "##s", *string.ascii_lowercase]
PIECES += ["ana", "bought", "boat", "the", "mast", "broke", "she", "sold"]
TOKENIZER = BertTokenizer({piece: index for index, piece in enumerate(PIECES)})
STORY = "Ana bought a boat . | The masts broke . | She sold the boat ."
LETTERS = "a b c d e f g h j k l m"


def windows(text, spans, **settings):
    sentences = [sentence.split() for sentence in text.split("|")]
    mentions = [span if isinstance(span, Mention) else Mention(*span) for span in spans]
    inputs = PseudoSentences(
        Document("d", sentences, mentions=mentions), TOKENIZER, InputSettings(**settings)
    )
    return inputs[len(spans) - 1]


def spelled(text, *spans, **settings):
    """The last span's windows, with `pre_overlap1=no` shortened to `1=no`."""
    return [
        " ".join(
            PIECES[piece] if piece >= 0 else OVERLAP_TOKENS[-1 - piece].removeprefix("pre_overlap")
            for piece in window.pieces
        )
        for window in windows(text, spans, **settings)
    ]


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ((5, 7), "[CLS] 1=no 2=no the mast ##s broke . [SEP] the mast ##s [SEP]"),
        ((9, 10), "[CLS] 1=NA 2=NA she sold the boat . [SEP] she [SEP]"),
        ((11, 13), "[CLS] 1=no 2=yes she sold the boat . [SEP] the boat [SEP]"),
        (
            (7, 10),
            "[CLS] 1=no 2=no the mast ##s broke . she sold the boat . [SEP] broke . she [SEP]",
        ),
        (
            Mention(9, 13, parts=((9, 10), (12, 13))),
            "[CLS] 1=no 2=no she sold the boat . [SEP] she boat [SEP]",
        ),
    ],
)
def test_worked_examples(span, expected):
    assert spelled(STORY, (2, 4), span) == [expected]


def test_segments_and_words():
    (window,) = windows(STORY, [(5, 7)])
    assert window.first_segment == 9
    assert window.words == (-1, -1, -1, 5, 6, 6, 7, 8, -1, 5, 6, 6, -1)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"mention": False}, "1=no 2=yes she sold the boat . [SEP]"),
        ({"sentence": False}, "1=no 2=yes [SEP] the boat"),
        ({"overlap": False}, "she sold the boat . [SEP] the boat"),
        ({"overlap": False, "sentence": False}, "[SEP] the boat"),
        (
            {"previous_sentences": 1},
            "1=no 2=yes the mast ##s broke . she sold the boat . [SEP] the boat",
        ),
        (
            {"previous_sentences": 7, "overlap": False},
            "ana bought a boat . the mast ##s broke . she sold the boat . [SEP] the boat",
        ),
    ],
)
def test_ablations_and_wider_contexts(settings, expected):
    assert spelled(STORY, (2, 4), (11, 13), **settings) == [f"[CLS] {expected} [SEP]"]


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ((0, 1), "a b c d e [SEP] a"),
        ((6, 7), "e f g h j [SEP] g"),
        ((11, 12), "h j k l m [SEP] m"),
        ((4, 8), "e f [SEP] e f g h"),
        ((1, 11), "[SEP] b c d e f g"),
    ],
)
def test_overflow_is_cut_from_the_sentence_first(span, expected):
    assert spelled(LETTERS, span, max_length=11) == [f"[CLS] 1=no 2=no {expected} [SEP]"]


def test_all_previous_text_slides_back_and_never_reads_a_later_sentence():
    settings = {"overlap": False, "previous_sentences": "all", "max_length": 8, "stride": 3}
    assert spelled("a b c d | e f g h j | k l", (8, 9), **settings) == [
        "[CLS] f g h j [SEP] j [SEP]",
        "[CLS] c d e f [SEP] j [SEP]",
        "[CLS] a b c d [SEP] j [SEP]",
    ]


def test_a_typed_separator_is_text():
    (window,) = windows("a [SEP] b", [(0, 3)])
    assert window.pieces.count(TOKENIZER.sep_token_id) == 2


@given(
    st.data(),
    st.lists(st.sampled_from(["a", "masts", "boat", "\u200b"]), min_size=1, max_size=30),
    st.integers(8, 24),
    st.integers(1, 30),
)
def test_windows_fit_and_cover_all_previous_text(data, words, max_length, stride):
    start = data.draw(st.integers(0, len(words) - 1))
    settings = {"max_length": max_length, "stride": stride, "previous_sentences": "all"}
    found = windows(" ".join(words), [(start, start + 1)], **settings)
    assert all(len(window.pieces) <= max_length for window in found)
    assert all(set(window.words[window.first_segment : -1]) == {start} for window in found)
    seen = {word for window in found for word in window.words[: window.first_segment]}
    assert seen >= set(range(start + 1))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"overlap": False, "sentence": False, "mention": False}, "keep at least one"),
        ({"sentence": False, "previous_sentences": 1}, "needs sentence: true"),
        ({"max_length": 5}, "model.input.max_length"),
    ],
)
def test_senseless_settings_are_refused(parts, message):
    with pytest.raises(BridgingError, match=message):
        ClassifierSettings.parse({"encoder": "any", "input": parts})
