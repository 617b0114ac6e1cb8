"""What `--dry-run`, and the start of an experiment, say that training will take."""

import itertools
import json
import re
import shutil
import signal
from types import SimpleNamespace

import pytest
import torch
from allennlp.common.util import install_sigterm_handler

from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.network.archive import read_archive
from bridging_plugin.training import estimates
from bridging_plugin.training.experiments import Experiment
from tests.tiny import cascade_config, every_model_type, multitask_config

ISNOTES = "training_config/isnotes.jsonnet"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A fresh one. Sizes are shown in bytes, and times in seconds."""
    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(estimates, "_size", str)
    monkeypatch.setattr(estimates, "_duration", "{:.3f}".format)
    return tmp_path / "cache"


@pytest.fixture
def dry_run(train, tmp_path, capsys):
    def run(config):
        capsys.readouterr()
        train(config, tmp_path / "planned", "--dry-run")
        return capsys.readouterr().out

    return run


def figure(text, name):
    return float(re.search(rf"(?m)^ *{name}:? +([\d.]+)", text)[1])


def stored(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("make", "changes"),
    [
        (multitask_config, {"cache": "float32"}),
        (cascade_config, {"trainable": {"layers": 1, "rank": 2}}),
    ],
)
def test_the_disk_is_what_training_adds(
    make, changes, dry_run, train, cache, tiny_encoder, fixtures, tmp_path
):
    config = make(tiny_encoder, fixtures / "gumbridge/dev", 1)
    config["model"]["encoder"] |= changes
    plan = dry_run(config)
    tokens = sum(len(document.tokens) for document in read_documents(fixtures / "gumbridge/dev"))
    assert f"Documents: 2 for training ({tokens} tokens), 2 for validation" in plan
    assert stored(cache) == 0 and not (tmp_path / "planned").exists()
    train(config, tmp_path / "run")
    assert figure(plan, "Cache") == pytest.approx(stored(cache / "states"), rel=0.05)

    lost = max((cache / "states").iterdir())
    size = lost.stat().st_size
    lost.unlink()
    assert 0 < size - figure(dry_run(config), "Cache") < 300  # The file's header.


def test_too_little_disk_is_said(dry_run, cache, tiny_encoder, fixtures, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    config = multitask_config(tiny_encoder, fixtures / "gumbridge/dev", 1)
    assert "the cache will not fit" in dry_run(config)
    config["model"]["encoder"]["cache"] = None
    assert "will not fit" not in dry_run(config)


@pytest.mark.parametrize("kind", ["pseudo_sentence_is", "rule_based", "rules_svm"])
def test_other_kinds_of_training(kind, dry_run, cache, tiny_encoder, fixtures):
    plan = dry_run(every_model_type(tiny_encoder, fixtures, 1)[kind])
    assert figure(plan, "Cache") == 0
    assert ("  Training" in plan) == (kind != "rule_based")


@pytest.mark.parametrize("status", [None, "new"])
def test_a_sample_that_cannot_be_fitted_alone(status, dry_run, tiny_encoder, fixtures, tmp_path):
    config = every_model_type(tiny_encoder, fixtures, 1)["rules_svm"]
    documents = list(read_documents(fixtures / "isnotes", ontonotes=fixtures / "isnotes_ontonotes"))
    for own in documents[1:]:
        for mention in own.mentions:
            mention.status = status
    write_documents(documents, data := tmp_path / "few_statuses.jsonl", "jsonl")
    config |= {"dataset_reader": {"type": "bridging_documents"}, "train_data_path": str(data)}
    assert "Documents: 10 for training" in dry_run(config)


def test_a_first_stage_is_timed_on_the_runs_device_and_not_trained(
    dry_run, cache, tiny_encoder, fixtures, monkeypatch
):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    first, second = (cascade_config(tiny_encoder, fixtures / "gumbridge/dev", 1) for _ in range(2))
    second["model"]["base"], second["trainer"]["cuda_device"] = first, -1
    plan = dry_run(second | {"type": "checked"})
    assert "  Pre-training " in plan and "this machine's CPU\n" in plan
    assert not list((cache / "pretraining").iterdir())


def test_kill_during_an_estimate_ends_the_command(
    allennlp, trained_folders, three_folds, tmp_path, monkeypatch, request
):
    usual = signal.getsignal(signal.SIGTERM)
    request.addfinalizer(lambda: signal.signal(signal.SIGTERM, usual))
    install_sigterm_handler()  # As the `allennlp` program does.
    monkeypatch.setattr(estimates.Estimate, "add", lambda *_: signal.raise_signal(signal.SIGTERM))
    config, overrides = "training_config/baselines/rules.jsonnet", json.dumps(three_folds)
    with pytest.raises(SystemExit, match="interrupted; the same command goes on"):
        allennlp("cross-validate", config, "-s", tmp_path, "-o", overrides)
    assert not trained_folders


def test_time_grows_with_runs_and_epochs_but_shared_work_counts_once(
    allennlp, trained_folders, cache, small, three_folds, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(estimates, "_clock", itertools.count(step=0.5).__next__)
    monkeypatch.setattr(estimates.time, "process_time", lambda: 0)

    def plan(command, epochs, *options):
        overrides = json.dumps(small | three_folds | {"trainer.num_epochs": epochs})
        allennlp(command, ISNOTES, "-s", tmp_path / "runs", "-o", overrides, "--dry-run", *options)
        return capsys.readouterr().out

    few, many = plan("cross-validate", 1), plan("tune", 5, "--trials", 2, "--seeds", 2)
    assert "for 3 runs" in few and "for 12 runs" in many and "for pre-training" in few
    for name, times in {"Cache": 1, "Encoding": 1, "Pre-training": 1, "Validation": 20}.items():
        assert figure(many, name) == pytest.approx(times * figure(few, name), rel=0.01)
    assert figure(many, "Training") == pytest.approx(20 * figure(few, "Training"), rel=0.01)
    assert not trained_folders and not (tmp_path / "runs").exists()


def test_an_estimate_changes_no_result(
    allennlp, trained_folders, cache, small, three_folds, tmp_path, monkeypatch, capsys
):
    def weights(name):
        overrides = json.dumps(small | three_folds)
        allennlp("cross-validate", ISNOTES, "-s", tmp_path / name, "-o", overrides, "--fold", 1)
        return read_archive(tmp_path / name / "seed-1/fold-1/model.tar.gz").weights

    first = weights("first")
    assert "  Pre-training " in capsys.readouterr().err
    shutil.rmtree(cache)
    monkeypatch.setattr(Experiment, "estimate", lambda *_: None)
    assert all(own.equal(first[name]) for name, own in weights("second").items())
