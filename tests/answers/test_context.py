"""A context, from the resolver to every writer and the scorer."""

import json
import warnings
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import pytest

from bridging_plugin import BridgingError, BridgingLink, Document, Mention, Resolver
from bridging_plugin.answers.context import joined
from bridging_plugin.core.document import Alternative
from bridging_plugin.formats import WRITABLE, read_documents, write_documents
from bridging_plugin.scoring import ScoreSettings, analyze_errors
from bridging_plugin.scoring.counts import judge_anaphors
from bridging_plugin.scoring.matching import Matching
from bridging_plugin.systems.rules.lexicon import singular

REVIEW = "The lid broke. I hate it. The handle is hot."


def predict(documents):
    """Finds "it" and each article with its noun. All are "it", or parts of the first mention."""
    for document in documents:
        words = [token.lower() for token in document.tokens]
        spans = [(n, n + 2) for n, word in enumerate(words) if word in ("a", "the")]
        spans += [(n, n + 1) for n, word in enumerate(words) if word == "it"]
        given = document.mentions and [(m.start, m.end) for m in document.mentions]
        mentions = [
            Mention(start, end, 0 if words[start] == "it" else number)
            for number, (start, end) in enumerate(sorted(given or spans))
        ]
        links = [
            BridgingLink(own, mentions[0], ["part"], 0.9, alternatives=[Alternative(before, 0.1)])
            for before, own in pairwise(mentions)
            if own.entity
        ]
        yield replace(document, mentions=mentions, bridging=links)


@pytest.fixture
def resolver():
    annotator = SimpleNamespace(network=None, language=None, finds_mentions=True, predict=predict)
    return Resolver(annotator)


@pytest.fixture
def review(resolver):
    return resolver(REVIEW, context="a kettle")


def names(document):
    return [link.antecedent_name for link in document.bridging]


def test_offsets_are_the_callers_and_a_link_stays_in_the_text_if_it_can(review):
    assert review.text == REVIEW
    assert [(m.start, m.start_char, m.text) for m in review.mentions] == [
        (0, 0, "The lid"),
        (6, 22, "it"),
        (8, 26, "The handle"),
    ]
    lid, handle = review.bridging
    assert (lid.antecedent, lid.alternatives, handle.antecedent.text) == (None, [], "it")
    assert names(review) == ["a kettle", "a kettle"]
    assert review.explicit_text() == (
        "The lid [of the kettle] broke. I hate it [the kettle]. The handle [of the kettle] is hot."
    )


def test_each_text_may_have_its_own(resolver):
    contexts = ["kettle", None, " ", "We sell a pot cheaply."]
    found = [names(document)[0] for document in resolver.pipe([REVIEW] * 4, context=contexts)]
    assert found == ["kettle", "The lid", "The lid", "a pot"]
    assert [d.text for d in resolver.pipe(["", "Hi"], context="a pot")] == ["", "Hi"]


@pytest.mark.parametrize(
    ("context", "message"),
    [
        (["a"], "contexts end after 1"),
        (["a"] * 3, "texts end after 2"),
        (["a", float("nan")], "position 1.*not float"),
        ("x" * 5001, "over 5,000 characters"),
        ("\udcff", "not UTF-8"),
    ],
    ids=range(5),
)
def test_bad_contexts_are_refused(resolver, context, message):
    with pytest.raises(BridgingError, match=message):
        list(resolver.pipe([REVIEW] * 2, context=context))


@pytest.mark.parametrize(
    ("cells", "context"),
    [
        ({"Product": "Brew K7", "Category": "Home > Desk Lamps"}, "the Brew K7 desk lamp"),
        ({"Product": "Zephyr Buds", "Type": "HEADPHONES"}, "the Zephyr Buds headphones"),
        ({"Product": "Brew Kettle", "Kind": "Kettles"}, "the Brew Kettle"),
        ({"Product": "Acme Inc.", "Kind": "LED TVs"}, "the Acme Inc. LED TV"),
        ({"a": "Brew", "b": "a kettle"}, "the Brew kettle"),
        ({"a": "Brew K7", "b": "Kettle"}, "Brew K7 Kettle"),
        ({"Product": "Kettle", "Name": "Brew"}, "Brew Kettle"),
        ({"Product": "kettle", "Type": "K7"}, "the K7 kettle"),
        ({"Product": "Zephyr Buds", "Kind": " "}, "Zephyr Buds"),
        ({"Product": "", "Kind": "Batteries"}, "the battery"),
        ({"Product": "", "Kind": ""}, ""),
        ({"Kind": "pan", "About": "It is\nof steel."}, "Here is the pan. It is of steel."),
    ],
)
def test_columns_make_one_context_in_either_order(cells, context):
    assert joined(cells, singular) == joined(dict(reversed(cells.items())), singular) == context


def test_names_keep_their_order():
    cells = {"Kind": "Pans", "Brand": "Acme", "Model": "K7"}
    assert joined(cells, singular) == "the Acme K7 pan"
    assert joined(cells | {"Kind": ""}, singular) == "Acme K7"


def test_given_mentions_layers_and_markup_stay(resolver, tmp_path):
    (tmp_path / "a.md").write_text("The **lid** broke")
    words = next(read_documents(tmp_path / "a.md"))
    layers = {"tags": [["DT", "NN", "VBD"]], "speakers": [["Ana"] * 3], "extra": {"a": 1}}
    given = replace(words, mentions=[Mention(1, 2)], **layers)
    result = resolver(given, gold_mentions=True, context="a kettle")
    assert [(m.text, m.start_char) for m in result.mentions] == [("lid", 6)]
    assert names(result) == ["a kettle"]
    assert {name: getattr(result, name) for name in layers} == layers


def test_json_holds_it_all_and_can_be_predicted_again(resolver, review):
    stored = Document.from_json(json.dumps(review.to_json()))
    assert stored == review == resolver(stored)
    assert resolver(stored, context="").context is None


@pytest.mark.parametrize("format", list(WRITABLE))
def test_every_writer_shows_the_context_or_says_that_it_cannot(review, format, tmp_path):
    with warnings.catch_warnings(record=True, action="always") as caught:
        write_documents([review], tmp_path / "out", format)
    written = "".join(file.read_text() for file in tmp_path.rglob("*") if file.is_file())
    assert "kettle" in written or any("context" in str(w.message) for w in caught)


def test_the_table_gives_the_context_no_offsets(review):
    row = review.link_records()[0]
    assert (row["antecedent"], row["antecedent_start_char"]) == ("a kettle", None)


def test_a_link_into_the_context_is_right_only_if_gold_has_that_name(resolver, review):
    def resolved(gold):
        return judge_anaphors(Matching(gold, review, ScoreSettings()))[0].resolved

    other = resolver(REVIEW, context="a pot")
    assert resolved(review) and not resolved(other)
    (case,) = analyze_errors([(other, review)], examples=1)["wrong_antecedent"]["examples"]
    assert case["predicted_antecedent"]["text"] == "a kettle"


@pytest.mark.parametrize("record", ["{", b"\xff", "[]", {"text": 5}])
def test_a_bad_record_raises_our_error(record):
    with pytest.raises(BridgingError):
        Document.from_json(record)
