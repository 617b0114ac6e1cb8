"""Broken and unusual copies of an encoder. The hub is a cache folder that the test fills."""

import json
import shutil

import pytest
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, LongformerConfig, LongformerModel, PreTrainedTokenizerFast

from bridging_plugin.errors import BridgingError
from bridging_plugin.network.hub import cached_commit, fingerprint, load_transformer
from bridging_plugin.network.migrations import migrate_config
from bridging_plugin.network.windows import word_pieces
from tests.tiny import save_encoder

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def copy(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "encoder")


@pytest.fixture
def commits(tiny_encoder, tmp_path, monkeypatch):
    """The offline cache of `some/encoder`, whose main branch has moved from OLD to NEW."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository = tmp_path / "models--some--encoder"
    shutil.copytree(tiny_encoder, repository / "snapshots" / OLD)
    save_encoder(repository / "snapshots" / NEW, seed=1)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(NEW)
    return repository / "snapshots"


def print_of(name, **options):
    return fingerprint(*load_transformer(str(name), **options))


def test_the_recorded_commit_is_loaded_and_failing_that_the_main_branch(commits):
    assert cached_commit("some/encoder") == NEW
    assert print_of("some/encoder", revision=OLD) == print_of(commits / OLD)
    assert print_of("some/encoder", revision="c" * 40) == print_of(commits / NEW)
    (commits / NEW / "model.safetensors").unlink()  # As after a broken download of the new one.
    assert print_of("some/encoder", revision=OLD) == print_of(commits / OLD)


def test_a_cache_without_the_tokenizer_is_completed_or_named(commits, monkeypatch):
    (commits / NEW / "tokenizer.json").unlink()
    with pytest.raises(BridgingError, match="vocabulary is missing.*network"):
        load_transformer("some/encoder")

    read = AutoConfig.from_pretrained

    def download_the_rest(*arguments, **options):
        if not options["local_files_only"]:
            shutil.copy(commits / OLD / "tokenizer.json", commits / NEW)
        return read(*arguments, **options)

    monkeypatch.setattr(AutoConfig, "from_pretrained", download_the_rest)
    assert load_transformer("some/encoder")[0].tokenize("ab") == ["a", "##b"]


def test_a_checkpoint_with_other_keys_is_refused(copy):
    file = copy / "model.safetensors"
    save_file({f"wrapper.{name}": weight for name, weight in load_file(file).items()}, file)
    with pytest.raises(BridgingError, match="lacks 37 of its weights"):
        load_transformer(str(copy))


def test_a_cased_vocabulary_keeps_its_case_unless_told_otherwise(copy):
    def read(**options):
        return load_transformer(str(copy), **options)[0].tokenize("A")

    for file in copy.glob("tokenizer*"):
        file.unlink()
    (copy / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nA\n")
    assert (read(), read(lower_case=True)) == (["A"], ["a"])
    # An earlier archive was trained on lower case, and must go on reading it.
    earlier = {"model": {"type": "cascade", "format_version": 2, "encoder": {}}}
    assert read(lower_case=migrate_config(earlier)["model"]["encoder"]["lower_case"]) == ["a"]
    (copy / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    assert read() == ["a"]


def test_an_encoders_own_code_is_neither_run_nor_offered(copy, monkeypatch, tmp_path):
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (copy / "config.json").write_text(json.dumps(config))
    monkeypatch.setattr("builtins.input", lambda prompt: "yes")
    with pytest.raises(BridgingError, match="custom code"):
        load_transformer(str(copy))
    assert not (tmp_path / "ran").exists()


def test_sentencepiece_gives_the_pieces_of_the_running_text():
    spelt = ["<unk>", "▁", "▁is", "▁it", "▁.", "▁n", "n", "'", "t", "."]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in spelt], unk_id=0))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>")
    pieces = word_pieces(tokenizer, ["it", "is", "n't", "."])
    assert sum(pieces, []) == tokenizer("it isn't.")["input_ids"] == [3, 2, 6, 7, 8, 9]


def test_a_longformer_can_be_cut(copy):
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    config = LongformerConfig(num_hidden_layers=2, attention_window=[4, 4], vocab_size=150, **sizes)
    LongformerModel(config).save_pretrained(copy)
    assert len(load_transformer(str(copy), depth=1)[1].encoder.layer) == 1


def test_an_encoder_that_cannot_be_built_is_not_blamed_on_the_network(commits):
    file = commits / NEW / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"num_attention_heads": 5}))
    with pytest.raises(BridgingError, match="not a multiple.*Choose an encoder"):
        load_transformer("some/encoder")


def test_loading_prints_nothing(copy, capfd):
    load_transformer(str(copy))
    assert capfd.readouterr() == ("", "")
