import pytest

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.scoring import pair_documents


def corpus(ids, name="file", words="A boat sank"):
    return [Document(x, [words.split()], place=f"{name}:{n}") for n, x in enumerate(ids, 1)]


def test_documents_pair_by_id_in_gold_order():
    groups = pair_documents(corpus("xyz", "g"), corpus("zxy", "a"), corpus("yzx", "b"))
    assert [" ".join(document.place for document in group) for group in groups] == [
        "g:1 a:2 b:3",
        "g:2 a:3 b:1",
        "g:3 a:1 b:2",
    ]


def test_sentence_boundaries_may_differ():
    split = Document("x", [["A", "boat"], ["sank"]])
    assert next(pair_documents(corpus("x"), [split]))[1] is split


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        ("xyz", "x", "g:2: gold document 'y' is missing from the predictions$"),
        ("xy", "xq", "'y' is missing from the predictions; the first unpaired id there is 'q'"),
        ("x", "xy", "p:2: document 'y' is not among the gold"),
        ("x", "yx", "p:1: document 'y' is not among the gold"),
        ("xyx", "xy", "g:3: document 'x' occurs twice, first at g:1"),
        ("xy", "xyx", "p:3: document 'x' occurs twice, first at p:1"),
        ("", "", "no gold documents"),
    ],
)
def test_different_documents(gold, predicted, message):
    with pytest.raises(InputError, match=message):
        list(pair_documents(corpus(gold, "g"), corpus(predicted, "p")))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("A ship sunk", r"p:1: document 'x': token 1 \(after 'A'\) is 'boat' in gold but 'ship'"),
        ("A bo at sunk", "token 2 .* is 'sank' in gold but 'sunk' in .* 3 and 4 tokens"),
        ("A boat", "token 2 .* is 'sank' in gold but the end of the document in"),
        ("A boat sank .", "token 3 .* is the end of the document in gold but '.' in"),
    ],
)
def test_different_texts(words, message):
    with pytest.raises(InputError, match=message):
        list(pair_documents(corpus("x"), corpus("x", "p", words)))
