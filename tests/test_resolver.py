import inspect
import itertools
import pickle
import random
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bridging_plugin import BridgingError, Document, Mention, Resolver
from bridging_plugin.core.arguments import LOAD_OPTIONS
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents
from bridging_plugin.formats.jsonl import from_json, to_json
from tests.tiny import save_encoder


@pytest.fixture(scope="module")
def resolver(tiny_archive):
    return Resolver.load(tiny_archive)


@pytest.fixture(scope="module")
def gold(fixtures):
    return list(read_documents(fixtures / "gumbridge/dev"))


def links(document):
    return [(link.anaphor.extent, link.antecedent.extent) for link in document.bridging]


def assert_same(first, second):
    ours, theirs = (
        [replace(m, coreference_score=None) for m in d.mentions] for d in (first, second)
    )
    assert ours == theirs
    chances = [mention.coreference_score for mention in second.mentions]
    assert [m.coreference_score for m in first.mentions] == pytest.approx(chances, abs=1e-3)
    assert links(first) == links(second)
    scores = [link.score for link in second.bridging]
    assert [link.score for link in first.bridging] == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("text", ["", " \n", "Rain", "We saw the chur", "x" * 3000, "a " * 600])
def test_degenerate_texts_give_valid_documents(resolver, text):
    document = resolver(text)
    assert document.text == text
    assert "".join(document.tokens) == "".join(text.split())
    assert from_json(to_json(document), "text") == document
    assert document.bridging is not None


@settings(max_examples=15)
@given(st.data())
def test_spacing_changes_offsets_and_nothing_else(resolver, gold, data):
    clean = resolver(gold[0].text)
    gaps = st.sampled_from([" ", "  ", "\t", "\xa0", " \u200b"])
    text = "\ufeff" + "".join(token + data.draw(gaps) for token in clean.tokens) + "\r\n"
    result = resolver(text)
    assert links(result) == links(clean) != []
    for mention, expected in zip(result.mentions, clean.mentions, strict=True):
        assert text[mention.start_char : mention.end_char] == mention.text
        assert mention.text.replace("\u200b", "").split() == expected.text.split()


def test_a_batch_gives_what_single_calls_do(resolver, gold):
    texts = [gold[0], "", gold[1].text, "“Café” 😀", gold[1], gold[0].text * 3]
    for text, result in zip(texts, resolver.pipe(iter(texts)), strict=True):
        assert_same(result, resolver(text))


def test_the_size_of_a_block_changes_nothing(resolver, gold, monkeypatch):
    whole = resolver(gold[0])
    monkeypatch.setattr("bridging_plugin.systems.constrained_mtl.network.MENTIONS_PER_BLOCK", 3)
    monkeypatch.setattr("bridging_plugin.network.detector.SPANS_PER_BLOCK", 7)
    assert_same(resolver(gold[0]), whole)


def test_links_cross_the_encoders_windows(resolver, gold):
    result = resolver(gold[0])
    # The tiny encoder has a piece for each character, and 48 pieces to a window.
    gaps = [result.text[k.antecedent.end_char : k.anaphor.start_char] for k in result.bridging]
    assert max(len(gap.replace(" ", "")) for gap in gaps) > 48


@pytest.mark.parametrize("gold_mentions", [True, False])
def test_no_gold_label_reaches_a_prediction(resolver, fixtures, gold_mentions):
    document = next(read_documents(fixtures / "gumbridge/test"))
    generator = random.Random(0)
    mentions = [
        replace(m, entity=generator.randrange(3), status=generator.choice(["old", "bridging"]))
        for m in document.mentions
    ]
    scrambled = replace(document, mentions=mentions, bridging=[], split_antecedents=None)
    assert_same(*resolver.pipe([document, scrambled], gold_mentions=gold_mentions))


def test_gold_mentions_keep_their_order_and_unknown_keys(resolver):
    mentions = [Mention(2, 3, extra={"note": 1}), Mention(0, 2)]
    document = Document("d", [["a", "", "c"]], mentions=mentions, extra={"genre": "x"})
    result = resolver(document, gold_mentions=True)
    assert [(m.start, m.extra) for m in result.mentions] == [(2, {"note": 1}), (0, {})]
    assert (result.id, result.extra) == ("d", {"genre": "x"})
    assert mentions[0].status is None is not result.mentions[0].status


def test_refusals(resolver):
    with pytest.raises(BridgingError, match="2,000,001 tokens, and the limit is 2,000,000"):
        resolver(Document("d", [["a"] * 2_000_001]))
    with pytest.raises(BridgingError, match="has no mentions"):
        resolver("Rain.", gold_mentions=True)
    with pytest.raises(TypeError, match="not bytes"):
        resolver(b"Rain.")
    with pytest.raises(TypeError, match="many texts"):
        next(resolver.pipe("Rain."))


def test_another_encoder_is_refused(tiny_archive, tmp_path):
    with pytest.raises(BridgingError, match="not the encoder that this model was trained on"):
        Resolver.load(tiny_archive, encoder=save_encoder(tmp_path, seed=1))


def test_an_archive_moves_to_another_machine_with_its_encoder(
    tiny_archive, resolver, gold, tmp_path, monkeypatch
):
    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path / "cache"))
    with pytest.raises(BridgingError, match="local folder .*--encoder"):
        Resolver.load(tiny_archive)
    moved = Resolver.load(tiny_archive, encoder=save_encoder(tmp_path / "copy"))
    assert_same(moved(gold[0]), resolver(gold[0]))


def test_loading_leaves_the_random_generator_alone(tiny_archive):
    before = torch.get_rng_state()
    Resolver.load(tiny_archive)("Rain.")
    assert torch.equal(torch.get_rng_state(), before)


def test_prediction_needs_no_allennlp_and_sets_up_no_logging(tiny_archive):
    program = """
import logging, sys
import bridging_plugin
assert "torch" not in sys.modules
sys.modules["allennlp"] = None
print(bridging_plugin.Resolver.load(sys.argv[1])("It rains.").tokens, logging.root.handlers)
"""
    result = subprocess.run(
        [sys.executable, "-c", program, tiny_archive], capture_output=True, text=True
    )
    assert (result.stdout, result.stderr) == ("['It', 'rains', '.'] []\n", "")


def test_a_value_that_is_no_text_is_named_after_the_results_before_it(resolver):
    results = resolver.pipe(["Rain fell.", float("nan")])
    assert next(results).text == "Rain fell."
    with pytest.raises(BridgingError, match="position 1: expected a str or a Document, not float"):
        next(results)


def test_a_resolver_that_has_run_can_be_pickled(tiny_archive, gold):
    resolver = Resolver.load(tiny_archive, threshold=0.9)
    expected = resolver(gold[0])
    assert_same(pickle.loads(pickle.dumps(resolver))(gold[0]), expected)


def test_accents_and_invisible_marks_change_no_match_and_no_score(resolver, gold):
    clean = [[word.replace("cabin", "cabín") for word in words] for words in gold[0].sentences]
    spellings = itertools.cycle(["cabi\u0301n", "ca\u00adbín", "\u200ecabín"])
    typed = [[next(spellings) if word == "cabín" else word for word in words] for words in clean]
    expected, result = resolver.pipe(Document("d", own + own) for own in (clean, typed))
    assert result.sentences == typed + typed
    assert all(m.text == result.text_of(m.start, m.end) for m in result.mentions)
    assert [m.entity for m in result.mentions] == [m.entity for m in expected.mentions]
    assert [k.score for k in result.bridging] == [k.score for k in expected.bridging] != []


def test_bfloat16_gives_the_links_that_the_model_is_sure_of(
    tiny_archive, resolver, gold, monkeypatch
):
    monkeypatch.setattr("bridging_plugin.resolver.has_bfloat16", lambda device: False)
    with pytest.warns(BridgingWarning, match="no bfloat16 of its own"):
        halved = Resolver.load(tiny_archive, precision="bfloat16", device="cpu")
    assert links(halved(gold[0])) == links(resolver(gold[0]))
    with pytest.raises(BridgingError, match="use float32 or bfloat16"):
        Resolver.load(tiny_archive, precision="int8")


def test_the_commands_and_integrations_know_every_argument_of_load():
    assert [*LOAD_OPTIONS, "reviewer"] == list(inspect.signature(Resolver.load).parameters)
