"""Random documents, with nested, crossing and same-start mentions, through every writer."""

import io
import warnings
from itertools import accumulate
from unittest import mock

import pytest
import udapi
from hypothesis import given
from hypothesis import strategies as st

from bridging_plugin.core.document import (
    BridgingLink,
    Dependency,
    Document,
    Mention,
    NamedEntity,
    SplitAntecedent,
)
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents, write_documents

AWKWARD = [
    "boat",
    "a b",
    "\t",
    "x\ny",
    "|",
    "#",
    "(1)",
    "-",
    "*",
    "%20",
    "\\u{9}",
    "é😀",
    "a=b,c:d;e",
    "<script>",
    "Entity=(1)",
    "\u2028",
    " x ",
    "status",
    "Min",
    "+/@",
]
values = st.sampled_from(AWKWARD)
optional = st.none() | values


@st.composite
def documents(draw, discontinuous=True):
    """Mentions stay inside a sentence, and those of one entity nest or lie apart."""
    words = st.lists(values | st.sampled_from(["", "_"]), min_size=1, max_size=6)
    sentences = draw(st.lists(words, min_size=1, max_size=3))
    starts = [0, *accumulate(map(len, sentences))]
    mentions = {}
    for number in range(draw(st.integers(0, 8))):
        sentence = draw(st.integers(0, len(sentences) - 1))
        start = draw(st.integers(starts[sentence], starts[sentence + 1] - 1))
        end = draw(st.integers(start + 1, starts[sentence + 1]))
        mention = Mention(start, end, draw(st.integers(0, 2)), draw(optional), start)
        mention.minimal = draw(st.sampled_from([None, (start, start + 1)]))
        mention.attributes = draw(st.dictionaries(values, values, max_size=1))
        if discontinuous and end - start > 2 and draw(st.booleans()):
            mention.parts = ((start, start + 1), (start + 2, end))
        for other in mentions.values():
            crossing = (
                start < other.start < end < other.end or other.start < start < other.end < end
            )
            if other.entity == mention.entity and (crossing or other.parts or mention.parts):
                mention.entity = 10 + number
        mentions.setdefault((start, end), mention)
    ordered = [mentions[span] for span in sorted(mentions)]
    pairs = [(a, b) for a in ordered for b in ordered if a.entity != b.entity]
    chosen = draw(st.lists(st.sampled_from(pairs), max_size=4, unique_by=id)) if pairs else []
    types, scores = st.lists(values, max_size=2), st.sampled_from([None, 0.25, -1e-07])
    links = [BridgingLink(*pair, draw(types), draw(scores), rule=draw(optional)) for pair in chosen]
    for link in links:
        link.confirmed_by = draw(optional)
    return Document(
        draw(values),
        sentences,
        mentions=ordered,
        bridging=links,
        split_antecedents=[SplitAntecedent(a, [b]) for a, b in chosen[:1]],
        tags=[["NN", *(draw(values) for _ in sentence[1:])] for sentence in sentences],
        speakers=[[f"{draw(values)}!"] * len(sentence) for sentence in sentences],
    )


def written(documents, format):
    stream = io.StringIO()
    write_documents(documents, stream, format)
    return stream.getvalue()


@pytest.fixture(scope="module")
def again(tmp_path_factory):
    path = tmp_path_factory.mktemp("round_trips") / "file"

    def again(documents, format):
        path.write_text(written(documents, format), encoding="utf-8")
        return list(read_documents(path))

    return again


@pytest.mark.filterwarnings(
    "error::bridging_plugin.errors.BridgingWarning", "ignore:ua cannot hold crossing mentions"
)
@pytest.mark.parametrize("format", ["jsonl", "conllu", "ua"])
@given(document=documents())
def test_everything_comes_back(again, format, document):
    for copy in again([document, document], format):
        assert sorted(map(repr, copy.bridging)) == sorted(map(repr, document.bridging))
        copy.bridging = document.bridging
        assert copy == document


@pytest.mark.filterwarnings("ignore::bridging_plugin.errors.BridgingWarning")
@given(document=documents(discontinuous=False))
def test_conll_keeps_words_and_chains(again, document):
    [copy] = again([document], "conll")
    for layer in ("id", "sentences", "tags", "speakers"):
        assert getattr(copy, layer) == getattr(document, layer)
    assert [(m.extent, m.entity) for m in copy.mentions] == [
        (m.extent, m.entity) for m in document.mentions
    ]


@given(documents())
def test_udapi_finds_the_same_mentions_and_links(document):
    theirs = udapi.Document()
    with mock.patch("gc.collect"):  # Udapi collects after each read, which is slow beside PyTorch.
        theirs.from_conllu_string(written([document], "conllu"))
    position = {node: token for token, node in enumerate(theirs.nodes)}

    def tokens(mention):
        return [token for part in mention.extent for token in range(*part)]

    assert sorted(
        ([position[w] for w in m.words], m.entity.eid) for m in theirs.coref_mentions
    ) == sorted((tokens(m), f"d1.{m.entity}") for m in document.mentions)
    assert sorted(
        (position[m.words[0]], m.entity.eid, link.target.eid)
        for m in theirs.coref_mentions
        for link in m.bridging
    ) == sorted(
        (link.anaphor.start, f"d1.{link.anaphor.entity}", f"d1.{link.antecedent.entity}")
        for link in document.bridging
    )


@pytest.mark.parametrize("format", ["jsonl", "conllu", "ua"])
def test_spacing_syntax_and_unannotated_layers_come_back(again, format):
    spaced = Document(
        "spaced",
        [["Ana", "rowed", "."], ["Why", "?"]],
        " Ana\xa0 rowed.\r\n\r\nWhy\t? ",
        mentions=[Mention(0, 1, head=0)],
        lemmas=[["Ana", "row", "."], ["why", "?"]],
        dependencies=[
            [Dependency(1, "nsubj"), Dependency(None, "root"), Dependency(1, "punct")],
            [Dependency(None, "root"), Dependency(3, "punct")],
        ],
    )
    batch = [Document("empty", []), spaced, Document("bare", [["Hi"]]), Document("last", [])]
    if format == "conllu":
        batch = batch[1:-1]
    assert again(batch, format) == batch


def test_conll_keeps_nested_names_and_bracket_words(again):
    document = Document(
        "d#002",
        [["(", "Oslo", "Bank"]],
        mentions=[],
        tags=[["-LRB-", "NNP", "NNP"]],
        parses=["(TOP (-LRB- -LRB-) (NP (NNP Oslo) (NNP Bank)))"],
        named_entities=[NamedEntity(1, 2, "GPE"), NamedEntity(1, 3, "ORG (big)")],
    )
    assert again([document], "conll") == [document]


@pytest.mark.parametrize(
    ("format", "count", "example"),
    [("conll", 12, "bridging links"), ("conllu", 4, "parses"), ("ua", 4, "named entities")],
)
def test_each_lost_layer_gets_one_warning(fixtures, format, count, example):
    batch = list(read_documents(fixtures / "jsonl/version_1.jsonl")) * 2
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", BridgingWarning)
        written(batch, format)
    messages = [str(warning.message) for warning in caught]
    assert len(set(messages)) == len(messages) == count
    assert any(message.startswith(f"{format} cannot hold {example}: ") for message in messages)
