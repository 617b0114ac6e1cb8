"""What an added constraint is shown, and what is kept from it."""

from dataclasses import replace
from importlib.util import find_spec

import catalogue
import pytest
import torch

from bridging_plugin import BridgingError, BridgingLink, Document, Mention, registry
from bridging_plugin.core.settings import Labels
from bridging_plugin.network.annotator import build
from bridging_plugin.parts import Syntax, Violation
from bridging_plugin.systems.rules import MissingParserError
from tests.tiny import encoder_block

SENTENCES = [["Ana", "saw", "the", "cafe\u0301", "of", "Ben"], ["The", "do\xadors", "creaked"]]
TAGS = [["NNP", "VBD", "DT", "NN", "IN", "NNP"], ["DT", "NNS", "VBD"]]
TREES = [
    "(S (NP (NNP Ana)) (VP (VBD saw) (NP (NP (DT the) (NN cafe)) (PP (IN of) (NP (NNP Ben))))))",
    "(S (NP (DT The) (NNS doors)) (VP (VBD creaked)))",
]
GERMAN = "Gestern hat sie endlich ein altes Boot gekauft , aber leider war der Mast schon kaputt"


def gold(**layers):
    """Its mentions are out of order, and one has a head and a function of the corpus's own."""
    doors = Mention(6, 8, 2, "bridging", head=6, attributes={"gram_fnc": "obj"})
    cafe = Mention(2, 6, 1, "new")
    mentions, links = [doors, Mention(0, 1, 0, "new"), cafe], [BridgingLink(doors, cafe)]
    return Document("d", SENTENCES, mentions=mentions, bridging=links, **layers)


@pytest.fixture
def model(tiny_encoder, monkeypatch):
    """Builds an annotator with one constraint, and gives the list of what that one `reads`."""
    monkeypatch.setattr(catalogue, "REGISTRY", dict(catalogue.REGISTRY))

    def make(reads, violation=("bridging", "dummy", None), **block):
        shown = []

        @registry.constraints.register("mine")
        def mine(seen):
            shown.append(reads(seen))
            return Violation(*violation)

        block |= {"type": "constrained_mtl", "encoder": encoder_block(tiny_encoder), "status": None}
        block |= {"constraints": {"mine": 1}, "context": {"lstm_size": 4, "lstm_layers": 1}}
        return build(block, Labels()), shown

    return make


def train_and_predict(annotator, document):
    with annotator.step(cached=True):
        annotator.loss([document])
    annotator.predict([document.unannotated(keep_mentions=True)])


def syntax(seen):
    return [phrase.syntax() for phrase in seen.phrases]


def test_words_need_no_parser_and_are_the_same_in_training_and_prediction(model, monkeypatch):
    monkeypatch.setattr("bridging_plugin.systems.rules.parser._load", None)
    annotator, shown = model(lambda s: [(p.before, p.tokens, p.after, p.head) for p in s.phrases])
    train_and_predict(annotator, gold())
    expected = [
        ((), ("Ana",), ("saw", "the", "café", "of", "Ben"), "Ana"),
        (("Ana", "saw"), ("the", "café", "of", "Ben"), (), "café"),
        ((), ("The", "doors"), ("creaked",), "doors"),
    ]
    assert shown == [expected, expected]


def test_other_languages_heads_use_no_english_word(model):
    annotator, shown = model(lambda s: [p.head for p in s.phrases], spans={"english_heads": False})
    words = ["as", "duas", "like", "casas", ",", "que", "vi"]
    annotator.predict([Document("d", [words], mentions=[Mention(0, 4), Mention(0, 7)])])
    assert shown == [["casas", "casas"]]


def test_gold_trees_are_shown_but_not_a_corpus_heads_or_attributes(model):
    annotator, shown = model(syntax)
    train_and_predict(annotator, gold(tags=TAGS, parses=TREES))
    assert shown[0] == shown[1]
    assert [(own.head, own.function) for own in shown[0][:2]] == [(0, "subject"), (1, "object")]
    doors = Syntax(("DT", "NNS"), ("the", "door"), ("", ""), 1, "subject", None, None, TREES[1])
    assert shown[0][2] == doors


@pytest.mark.skipif(find_spec("en_core_web_sm") is None, reason="en_core_web_sm is not installed")
def test_spacys_parse_is_the_same_from_the_cache(model):
    annotator, shown = model(syntax)
    train_and_predict(annotator, gold())
    assert shown[0] == shown[1]
    assert shown[0][2][3:] == (1, "subject", "nsubj", "creaked", None)


def test_no_gold_label_is_within_reach(model):
    annotator, shown = model(lambda seen: seen.text.document)
    annotator.loss([gold(extra={"answers": [2, 1]})])
    assert (shown[0].mentions, shown[0].bridging, shown[0].extra) == (None, None, {})


@pytest.mark.parametrize("count", [0, 1, 70])
def test_values_lie_in_their_rows_and_columns_in_every_block(model, count):
    annotator, shown = model(
        lambda seen: (
            seen.each_mention(lambda own: int(own.head)),
            seen.each_pair(lambda own, other: 100 * own.start + other.start),
        ),
        pairs={"candidates": 2},
    )
    words, mentions = list(map(str, range(70))), [Mention(n, n + 1) for n in range(count)]
    annotator.predict([Document("d", [words], mentions=mentions)])
    singles, pairs = (torch.cat(blocks).tolist() for blocks in zip(*shown, strict=True))
    distances = (1, 2) if count > 2 else (1,)
    assert singles == [[n] for n in range(count)]
    assert pairs == [[(101 * n - d) * (n >= d) for d in distances] for n in range(count)]


def test_a_missing_parser_is_named_with_its_remedy(model):
    annotator, _ = model(lambda seen: seen.phrases[0].syntax("xx_core_news_sm"))
    with pytest.raises(MissingParserError, match="python -m spacy download xx_core_news_sm"):
        annotator.loss([gold()])


@pytest.mark.parametrize("language", ["de", None])
def test_the_english_parser_is_refused_for_another_language(model, language):
    annotator, _ = model(syntax, language=language)
    with pytest.raises(MissingParserError, match="is in 'de'.*reads only English"):
        annotator.loss([replace(gold(), sentences=[GERMAN.split()], text="")])


@pytest.mark.parametrize(
    ("violation", "message"),
    [
        (("bridge", "dummy", None), "'mine' names the task 'bridge'"),
        (("bridging", "candidates", torch.ones(3)), r"shape \(3,\) for scores of shape \(3, 2\)"),
    ],
)
def test_a_bad_violation_names_its_constraint(model, violation, message):
    with pytest.raises(BridgingError, match=message):
        model(id, violation)[0].loss([gold()])
