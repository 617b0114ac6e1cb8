"""The trainable encoder, on BERT's layout and on ModernBERT's."""

import shutil

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer, ModernBertConfig, ModernBertModel

from bridging_plugin import BridgingError, Resolver
from bridging_plugin.answers.names import add_heads_and_names
from bridging_plugin.formats import read_documents
from bridging_plugin.network.archive import read_archive
from bridging_plugin.network.encoder import Encoder
from bridging_plugin.network.settings import EncoderSettings
from tests.test_resolver import assert_same
from tests.tiny import cascade_config, encoder_block, multitask_config

CPU = torch.device("cpu")
TEXT = ["the", "mast", "was", "cracked"] * 5


@pytest.fixture(scope="module")
def modern_encoder(tiny_encoder, tmp_path_factory):
    folder = shutil.copytree(tiny_encoder, tmp_path_factory.mktemp("modern") / "encoder")
    config = ModernBertConfig(
        vocab_size=len(AutoTokenizer.from_pretrained(folder)),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
        local_attention=16,
        initializer_range=0.2,
        **dict.fromkeys(["pad_token_id", "eos_token_id", "bos_token_id"], 0),
        cls_token_id=2,
        sep_token_id=3,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        ModernBertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(params=["tiny_encoder", "modern_encoder"])
def folder(request):
    return request.getfixturevalue(request.param)


def encoder_of(folder, **changes):
    return Encoder(EncoderSettings(**encoder_block(folder) | {"cache": "float32"} | changes))


def states(encoder, cached=False):
    with encoder.step(cached):
        return encoder.encode([TEXT], CPU)[0]


@pytest.mark.parametrize("rank", [2, None])
def test_cached_hooked_and_merged_weights_give_the_same_states(folder, rank):
    trained, loaded = (encoder_of(folder, trainable={"layers": 1, "rank": rank}) for _ in "ab")
    frozen = states(encoder_of(folder))
    assert_close(states(trained, cached=True), frozen)

    for weight in trained.tuned.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    learned = states(trained, cached=True)
    assert_close(learned[:, 0], frozen[:, 0])
    assert (learned[:, 1] - frozen[:, 1]).abs().mean() > 0.01
    learned[:, :, 0].sum().backward()
    assert all(weight.grad is not None for weight in trained.tuned.parameters())

    loaded.tuned.load_state_dict(trained.tuned.state_dict())
    for encoder in (loaded, trained, loaded):  # The second merge must change nothing.
        encoder.tuned.merge()
        assert_close(states(encoder), learned, atol=1e-4, rtol=0)


def test_modernberts_attention_features_are_its_own_at_equal_positions(modern_encoder):
    model = AutoModel.from_pretrained(modern_encoder, attn_implementation="eager")
    ids = torch.tensor([[2, 5, 6, 7, 3]])
    output = model(ids, position_ids=0 * ids, output_attentions=True, output_hidden_states=True)
    layers = torch.stack(output.hidden_states[1:3], dim=2)[0]
    queries, keys = encoder_of(modern_encoder).queries_and_keys(layers)
    paid = (queries.transpose(0, 1) @ keys.permute(1, 2, 0)).softmax(2)
    assert_close(paid, output.attentions[1][0])


def test_mixed_precision_trains_close_to_single(tiny_encoder, monkeypatch):
    monkeypatch.setattr("bridging_plugin.network.encoder.has_bfloat16", lambda device: True)
    encoder = encoder_of(tiny_encoder, trainable={"layers": 1, "mixed_precision": True})
    mixed = states(encoder, cached=True)
    assert 1e-4 < (mixed - states(encoder)).abs().max() < 0.1
    mixed[:, :, 0].sum().backward()
    assert {weight.grad.dtype for weight in encoder.tuned.parameters()} == {torch.float32}


def test_more_layers_than_there_are(tiny_encoder):
    with pytest.raises(BridgingError, match="cannot train 3 layers .* it has 2"):
        encoder_of(tiny_encoder, trainable={"layers": 3})


@pytest.mark.parametrize(
    ("make_config", "encoder", "rank"),
    [
        (cascade_config, "modern_encoder", 2),
        (multitask_config, "tiny_encoder", 2),
        (cascade_config, "tiny_encoder", None),
    ],
)
def test_an_archive_holds_what_was_trained_and_predicts_as_the_model_does(
    make_config, encoder, rank, request, train, fixtures, tmp_path
):
    from allennlp.models import load_archive

    data = fixtures / "gumbridge/dev"
    config = make_config(request.getfixturevalue(encoder), data, epochs=8)
    config["model"]["encoder"]["trainable"] = {"layers": 1, "rank": rank}
    config["trainer"]["optimizer"]["parameter_groups"] = [[["[.]tuned[.]"], {"lr": 0.003}]]
    archive = train(config, tmp_path / "run")
    weights = read_archive(archive).weights
    tuned = {name.rpartition(".")[2]: w for name, w in weights.items() if ".tuned." in name}
    assert {name[0] for name in tuned} == {"2"}
    assert rank is None or all(weight.any() and 2 in weight.shape for weight in tuned.values())

    given = [document.unannotated(keep_mentions=True) for document in read_documents(data)]
    annotator = load_archive(archive).model.eval().annotator
    unmerged = map(add_heads_and_names, annotator.annotate(given))
    for pair in zip(unmerged, Resolver.load(archive).pipe(given, gold_mentions=True), strict=True):
        assert_same(*pair)
