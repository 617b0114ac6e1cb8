import pytest
import spacy
from spacy.tokens import Doc

from bridging_plugin.integrations.spacy_component.component import to_document, words_of


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("en")


def sentences(doc):
    return ["|".join(words) for words in to_document(doc, words_of(doc)).sentences]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        (" \n\u200b ", []),
        ("  It rained.\tWe left.\n", ["It|rained|.", "We|left|."]),
        ("Ask Dr. Lee about\nthe boat.", ["Ask|Dr.|Lee|about|the|boat|."]),
        ("Boats\r\n\r\nAna has one", ["Boats", "Ana|has|one"]),
        ("a co-author", ["a|co|-|author"]),  # Our own tokenizer keeps `co-author` whole.
    ],
)
def test_without_boundaries_sentences_are_found(nlp, text, expected):
    assert sentences(nlp(text)) == expected


@pytest.mark.parametrize(
    ("gap", "starts", "expected"),
    [
        ("\n", [1, -1, -1, -1, -1, 1], ["It|rained|.|We", "left"]),
        ("\n", [1, -1, -1, 1, -1, -1], ["It|rained|.", "We|left"]),
        ("\n", [1, 1, 0, 0, 0, 0], ["It", "rained|.", "We|left"]),
        ("\n\n", [1, -1, -1, -1, -1, -1], ["It|rained|.", "We|left"]),
    ],
    ids=["given", "at white space", "partly given", "blank line"],
)
def test_the_pipelines_boundaries_come_first(nlp, gap, starts, expected):
    doc = Doc(nlp.vocab, words=["It", "rained", ".", gap, "We", "left"], sent_starts=starts)
    assert sentences(doc) == expected
