import json
import tarfile

import pytest
import torch
from allennlp.common import Registrable
from allennlp.training.callbacks import TrainerCallback

from bridging_plugin import Resolver, registry
from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.network.archive import read_archive, read_members
from tests.tiny import learning, multitask_config


class Stop(TrainerCallback):
    armed = False

    def on_batch(self, trainer, inputs, outputs, metrics, epoch, *_, **__):
        if self.armed and epoch == 2:
            raise KeyboardInterrupt


def evaluate(allennlp, capsys, *arguments):
    capsys.readouterr()
    allennlp("evaluate", *arguments)
    return json.loads(capsys.readouterr().out)


@pytest.fixture(scope="module")
def trained(train, tiny_encoder, fixtures, tmp_path_factory):
    config = learning(multitask_config(tiny_encoder, fixtures / "gumbridge/dev", epochs=1))
    return train(config, tmp_path_factory.mktemp("multitask") / "run")


def test_the_model_learns_two_documents_and_reloads(trained, fixtures, allennlp, capsys):
    metrics = evaluate(allennlp, capsys, trained, fixtures / "gumbridge/dev")
    for name in ("recognition_f1", "resolution_f1", "is_accuracy", "conll", "is_old_f1"):
        assert metrics[name] > 0.7 and metrics[f"end_to_end_{name}"] > 0.7, name
    assert metrics["end_to_end_mentions_f1"] > 0.8


@pytest.mark.parametrize(("prefix", "options"), [("", ["--gold-mentions"]), ("end_to_end_", [])])
def test_evaluate_reports_what_predict_and_score_do(
    tiny_archive, fixtures, allennlp, capsys, tmp_path, monkeypatch, prefix, options
):
    gold, predicted = str(fixtures / "gumbridge"), str(tmp_path / "predicted.jsonl")
    metrics = evaluate(allennlp, capsys, tiny_archive, gold)
    assert main(["predict", gold, "--model", str(tiny_archive), "-o", predicted, *options]) == 0
    assert main(["score", gold, predicted, "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert 0 < scores["resolution"]["f1"] < 1
    assert metrics[f"{prefix}resolution_f1"] == pytest.approx(scores["resolution"]["f1"])
    assert metrics[f"{prefix}is_accuracy"] == pytest.approx(scores["is_accuracy"])
    assert metrics[f"{prefix}conll"] == pytest.approx(scores["conll"])


def test_the_max_margin_loss_learns_them_too(
    train, tiny_encoder, fixtures, tmp_path, allennlp, capsys
):
    data = fixtures / "gumbridge/dev"
    config = learning(multitask_config(tiny_encoder, data, epochs=1))
    config["model"] |= {"mention_detector": None, "loss": {"kind": "max_margin"}, "decoding": {}}
    assert evaluate(allennlp, capsys, train(config, tmp_path / "run"), data)["resolution_f1"] > 0.7


@pytest.mark.parametrize(("warmup", "warns"), [(0, True), (100, False)])
def test_training_reports_tied_rows_and_warns_under_the_hinge(
    train, tiny_encoder, fixtures, tmp_path, warmup, warns
):
    config = multitask_config(tiny_encoder, fixtures / "gumbridge/dev", epochs=1)
    config["model"] |= {
        "constraints": None,
        "loss": {"kind": "max_margin", "warmup": warmup},
        "initializer": {"regexes": [["pairs[.]bridging", "zero"]]},
    }
    archive = train(config, tmp_path / "run")
    assert json.loads((tmp_path / "run/metrics.json").read_text())["training_tied_rows"] == 1
    assert ("tied for 100% of the anaphors" in (tmp_path / "run/out.log").read_text()) == warns
    assert Resolver.load(archive)("Ana bought a boat.").bridging is not None


def test_the_archive_stores_every_setting(trained):
    block = read_members(trained)[0]["model"]
    assert (block["pairs"]["candidates"], block["decoding"]["threshold"]) == (150, 0.5)
    assert registry.models.get("constrained_mtl").Settings.completed(block) == block


def test_the_archive_holds_trained_weights_and_no_path(trained, tiny_encoder, fixtures):
    config, _, weights = read_archive(trained)
    assert config["model"]["format_version"] == 3
    assert not any("embeddings" in name for name in weights)
    with tarfile.open(trained) as archive:
        assert {member.uname for member in archive} == {""}
        content = b"".join(archive.extractfile(member).read() for member in archive)
    assert bytes(tiny_encoder.parent) not in content
    assert bytes(fixtures) not in content


def test_a_recovered_run_ends_with_the_weights_of_an_unbroken_one(
    train, tiny_encoder, fixtures, tmp_path, monkeypatch
):
    config = multitask_config(tiny_encoder, fixtures / "gumbridge/dev", epochs=5)
    monkeypatch.setitem(Registrable._registry[TrainerCallback], "stop_in_third_epoch", (Stop, None))
    config["trainer"] |= {"moving_average": {}, "callbacks": ["stop_in_third_epoch"]}
    unbroken = read_archive(train(config, tmp_path / "unbroken")).weights
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="interrupted"):
        patch.setattr(Stop, "armed", True)
        train(config, tmp_path / "broken")
    recovered = read_archive(train(config, tmp_path / "broken", "--recover")).weights
    torch.testing.assert_close(recovered, unbroken)


@pytest.mark.parametrize(
    "kind", ["max_margin", "margin_likelihood", "likelihood", "joint_likelihood"]
)
def test_awkward_and_partly_annotated_documents_train(train, tiny_encoder, tmp_path, kind):
    def mention(start, **labels):
        return {"start": start, "end": start + 1, **labels}

    records = [
        {"text": "", "mentions": [], "bridging": []},
        {"text": "Rain.", "mentions": [], "bridging": []},
        {"text": "Rain.", "mentions": [mention(0, entity=0, status="new")], "bridging": []},
        {"sentences": [["a", "b"]], "mentions": [mention(0), mention(1)]},
        {
            "sentences": [["", "\u200b"], ["x" * 200]],
            "mentions": [mention(0, status="new"), mention(1), mention(2, status="bridging")],
            "bridging": [{"anaphor": 2, "antecedent": 0}],
        },
    ]
    data = tmp_path / "data.jsonl"
    data.write_text("".join(json.dumps(record) + "\n" for record in records))
    config = multitask_config(tiny_encoder, data, epochs=2)
    config["model"]["loss"]["kind"], config["data_loader"]["batch_size"] = kind, 1
    archive = train(config, tmp_path / "run")
    assert all(weights.isfinite().all() for weights in read_archive(archive).weights.values())
    results = Resolver.load(archive).pipe(read_documents(data), gold_mentions=True)
    assert [len(result.mentions) for result in results] == [0, 0, 1, 2, 3]


def test_training_without_mentions_names_the_line(train, tiny_encoder, tmp_path):
    data = tmp_path / "data.jsonl"
    data.write_text('{"text": "Rain."}\n')
    config = multitask_config(tiny_encoder, data, epochs=1)
    config["model"]["status"] = None
    with pytest.raises(SystemExit, match="data.jsonl:1: document .* has no mentions"):
        train(config, tmp_path / "run")
