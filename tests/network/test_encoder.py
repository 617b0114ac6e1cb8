import pytest
import torch
from safetensors.torch import save_file
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel, AutoTokenizer

from bridging_plugin.errors import BridgingError
from bridging_plugin.network.encoder import Encoder
from bridging_plugin.network.settings import EncoderSettings
from bridging_plugin.network.windows import word_pieces
from bridging_plugin.systems.constrained_mtl.settings import MultiTaskSettings
from tests.tiny import save_encoder

CPU = torch.device("cpu")


def encoder_of(folder, **changes):
    block = {"layers": [1], "window": 4, "left_context": 2, "right_context": 1} | changes
    return Encoder(EncoderSettings(name=str(folder), **block))


def cached_states(encoder, tokens, device, cached=True):
    with encoder.step(cached):
        return encoder.encode([tokens], device)[0]


def test_a_word_is_its_first_piece_in_the_window_that_holds_it(tiny_encoder):
    tokenizer, model = (c.from_pretrained(tiny_encoder) for c in (AutoTokenizer, AutoModel))

    def state(pieces, position):
        ids = tokenizer.convert_tokens_to_ids(["[CLS]", *pieces.split(), "[SEP]"])
        return model(torch.tensor([ids]), output_hidden_states=True).hidden_states[1][0, position]

    first, second = "a ##b c d ##e", "c d ##e ##f g h"
    expected = [
        state(first, 1),
        state(first, 3),
        state(first, 4),
        state(second, 5),
        state(second, 6),
    ]
    documents = [["z"], ["ab", "c", "def", "g", "h"], []]
    _, states, empty = encoder_of(tiny_encoder).encode(documents, CPU)
    assert_close(states[:, 0], torch.stack(expected))
    assert empty.shape == (0, 1, 32)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "distilbert"])
def test_texts_that_are_encoded_together_get_the_states_that_each_gets_alone(kind, tmp_path):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, vocab_size=150, initializer_range=0.2, **sizes)
    AutoModel.from_config(config).save_pretrained(save_encoder(tmp_path))
    encoder = encoder_of(tmp_path, layers=[1, 2], window=300)
    texts = [list(("kettle" * 60)[size:][:size]) for size in (9, 1, 30, 0, 4, 17, 60, 2, 41, 41)]
    texts.append(list("boats" * 55))
    assert_close(
        encoder.encode(texts, CPU),
        [encoder.encode([text], CPU)[0] for text in texts],
        atol=1e-4,
        rtol=0,
    )


def test_tokens_without_pieces_or_longer_than_a_window_keep_their_index(tiny_encoder):
    tokens = ["", "\u200b", "x" * 90, "\ud800", "end"]
    (states,) = encoder_of(tiny_encoder).encode([tokens], CPU)
    assert len(states) == 5
    assert states.isfinite().all()


def test_a_typed_special_token_stays_text(tiny_encoder):
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    (pieces,) = word_pieces(tokenizer, ["[SEP]"])
    assert tokenizer.convert_ids_to_tokens(pieces) == ["[", "s", "##e", "##p", "]"]


def test_the_cache_is_keyed_by_encoder_and_tokens(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path))
    encoder, other = encoder_of(tiny_encoder), encoder_of(save_encoder(tmp_path / "other", seed=1))
    deeper = encoder_of(tiny_encoder, layers=[2])
    for own, tokens in [(encoder, "ab"), (encoder, "ac"), (other, "ab"), (deeper, "ab")]:
        expected = own.encode([tokens], CPU)[0].half().float()
        assert_close(cached_states(own, tokens, CPU), expected)
    assert len(list((tmp_path / "states").iterdir())) == 4


def test_states_come_from_the_cache_only_when_that_is_asked_for(
    tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path))
    encoder = encoder_of(tiny_encoder)
    cached_states(encoder, "ab", CPU)
    (entry,) = (tmp_path / "states").iterdir()
    save_file({"1": torch.ones(2, 32)}, entry)
    assert_close(cached_states(encoder, "ab", CPU), torch.ones(2, 1, 32))
    exact = encoder.encode(["ab"], CPU)[0]
    assert_close(cached_states(encoder, "ab", CPU, cached=False), exact)
    for precision in (None, "float32"):
        assert_close(cached_states(encoder_of(tiny_encoder, cache=precision), "ab", CPU), exact)


def test_a_damaged_cache_entry_is_computed_again(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path))
    encoder = encoder_of(tiny_encoder)
    states = cached_states(encoder, ["a"], CPU)
    next((tmp_path / "states").iterdir()).write_bytes(b"cut")
    assert_close(cached_states(encoder, ["a"], CPU), states)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"layers": [3]}, "has 2 layers"), ({"window": 600}, "reads 510 word pieces at most")],
)
def test_settings_that_the_encoder_cannot_meet(tiny_encoder, changes, message):
    with pytest.raises(BridgingError, match=message):
        encoder_of(tiny_encoder, **changes)


def test_a_folder_that_is_no_encoder(tmp_path):
    with pytest.raises(BridgingError, match="cannot load the encoder .*--encoder"):
        encoder_of(tmp_path)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"pairs": {"canditates": 5}}, "model.pairs.canditates: Extra inputs"),
        ({"coreference": False, "decoding": {"method": "joint"}}, "needs the coreference task"),
        ({"format_version": 4}, "format version 4.*upgrade"),
    ],
)
def test_bad_settings_name_their_key(block, message):
    with pytest.raises(BridgingError, match=message):
        MultiTaskSettings.parse({"encoder": {"name": "any"}, **block})


def test_bfloat16_changes_states_a_little(tiny_encoder):
    encoder = encoder_of(tiny_encoder, layers=[1, 2])
    (single,) = encoder.encode([["the", "mast"]], CPU)
    encoder.use_bfloat16()
    (halved,) = encoder.encode([["the", "mast"]], CPU)
    assert 1e-4 < (halved - single).abs().max() < 0.1
    assert {part.dtype for part in (halved, *encoder.queries_and_keys(halved))} == {torch.float32}
