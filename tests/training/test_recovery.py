"""Ctrl-C, at the worst moments, and then the command that is printed."""

import shlex
from pathlib import Path

import pytest
import torch

from bridging_plugin.network.archive import read_archive
from tests.tiny import multitask_config


@pytest.fixture(scope="module")
def config(tiny_encoder, fixtures):
    config = multitask_config(tiny_encoder, fixtures / "gumbridge/train", epochs=2)
    config["model"]["pairs"]["dropout"] = 0.3
    config["trainer"] |= {
        "moving_average": {"decay": 0.5},
        "checkpointer": {"save_every_num_batches": 2},
        "run_confidence_checks": False,
    }
    return config | {"data_loader": {"batch_size": 1, "shuffle": True}}


@pytest.fixture(scope="module")
def unbroken(train, config, tmp_path_factory):
    return read_archive(train(config, tmp_path_factory.mktemp("unbroken") / "run")).weights


@pytest.mark.parametrize(
    ("name", "count"), [("model_state_e1_b2", 1), ("training_state_e2_b0", 1), ("best", 2)]
)
def test_a_recovered_run_is_the_same_run(
    train, allennlp, config, unbroken, tmp_path, monkeypatch, name, count
):
    save, saved = torch.save, []

    def save_half(state, file):
        save(state, file)
        saved.append(Path(file).stem)
        if saved.count(name) == count:
            Path(file).write_bytes(Path(file).read_bytes()[:5000])
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="interrupted") as stop:
        patch.setattr(torch, "save", save_half)
        train(config, tmp_path / "my run", "--force", "-o", '{"trainer.patience": 5}')
    allennlp(*shlex.split(str(stop.value).splitlines()[-1])[1:])
    recovered = read_archive(tmp_path / "my run/model.tar.gz").weights
    assert all(recovered[name].equal(unbroken[name]) for name in unbroken)
