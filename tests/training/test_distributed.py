"""AllenNLP's distributed mode, with two CPU processes in place of two GPUs."""

import json
import socket
from dataclasses import replace

import pytest
from allennlp.data.data_loaders import SimpleDataLoader
from allennlp.models import load_archive
from allennlp.training.util import evaluate

from bridging_plugin.formats import read_documents, write_documents
from tests.tiny import multitask_config


def save(documents, file):
    with file.open("w", encoding="utf-8") as stream:
        write_documents(documents, stream, "jsonl")
    return str(file)


def figures_of_one_process(archive, path):
    archive.model.validates_on_cache = True  # Read the half-precision states, as training does.
    loader = SimpleDataLoader(list(archive.dataset_reader.read(path)), batch_size=1)
    loader.index_with(archive.model.vocab)
    return evaluate(archive.model, loader)


def test_two_workers_report_the_figures_of_one(
    train, tiny_encoder, fixtures, tmp_path, monkeypatch
):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))  # The loopback.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    cabin, school, *others = read_documents(fixtures / "gumbridge")
    # Only the mention detector learns from this one, so the other heads get no gradient.
    spans_only = replace(cabin.unannotated(keep_mentions=True), id="spans")
    # Workers take alternate documents, so an odd number gives the first one more.
    data = save([cabin, spans_only, school, cabin, school], tmp_path / "train.jsonl")
    paths = {
        "validation": save([others[0], school, cabin], tmp_path / "dev.jsonl"),
        "test": save([school, cabin, *others[:3]], tmp_path / "test.jsonl"),
    }
    config = multitask_config(tiny_encoder, data, epochs=20) | {
        "type": "checked",
        "corpora": {"GUMBRIDGE_DIR": str(tmp_path)},
        "notices": ["A notice."],
        "validation_data_path": paths["validation"],
        "test_data_path": paths["test"],
        "evaluate_on_test": True,
        "data_loader": {"batch_size": 1, "shuffle": False},
        "distributed": {"cuda_devices": [-1, -1]},
    }
    archive = load_archive(train(config, tmp_path / "run"))

    reported = json.loads((tmp_path / "run/metrics.json").read_text())
    for prefix, path in (("best_validation_", paths["validation"]), ("test_", paths["test"])):
        pooled = {k.removeprefix(prefix): v for k, v in reported.items() if k.startswith(prefix)}
        assert pooled == pytest.approx(figures_of_one_process(archive, path), rel=1e-4)
        for name in ("is_accuracy", "conll", "end_to_end_mentions_f1"):
            assert 0 < pooled[name] < 1
