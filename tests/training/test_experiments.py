"""`cross-validate`, `tune` and `reproduce`, on the fixtures."""

import json
import os
import statistics
from dataclasses import replace

import pytest
from allennlp.data import DatasetReader

from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents, write_documents
from bridging_plugin.network.archive import read_archive
from bridging_plugin.systems.constrained_mtl.settings import MultiTaskSettings
from bridging_plugin.training import runs
from bridging_plugin.training.experiments import Run
from bridging_plugin.training.tune import search_space
from tests.tiny import multitask_config

CONFIG = "training_config/ablations/no_pretraining.jsonnet"


def results(folder, split="test"):
    return json.loads((folder / f"{split}-results.json").read_text())


def scored(capsys, fixtures, command, *arguments):
    gold = [fixtures / "isnotes", "--ontonotes", fixtures / "isnotes_ontonotes", "--json"]
    capsys.readouterr()
    assert main([command, *map(str, [*gold, *arguments])]) == 0
    return json.loads(capsys.readouterr().out)


def test_cross_validation_tests_each_document_once_and_resumes(
    allennlp, trained_folders, small, three_folds, fixtures, tmp_path, capsys
):
    command = ["cross-validate", CONFIG, "-s", tmp_path, "--seeds", 2, "-o"]
    allennlp(*command, json.dumps(small | three_folds))
    assert "| no_pretraining | " in capsys.readouterr().out
    gold = list(read_documents(fixtures / "isnotes", ontonotes=fixtures / "isnotes_ontonotes"))
    gold.sort(key=lambda document: document.id)
    accuracies = []
    for seed in (1, 2):
        right = []
        for fold in range(3):
            predicted = read_documents(tmp_path / f"seed-{seed}/fold-{fold}/test-predictions.jsonl")
            for own, other in zip(gold[fold::3], predicted, strict=True):
                assert own.id == other.id
                right += [
                    a.status == b.status for a, b in zip(own.mentions, other.mentions, strict=True)
                ]
        accuracies.append(statistics.mean(right))
    assert results(tmp_path)["mean"]["is_accuracy"] == pytest.approx(statistics.mean(accuracies))
    assert results(tmp_path)["deviation"]["is_accuracy"] == pytest.approx(
        statistics.stdev(accuracies)
    )
    row = scored(capsys, fixtures, "compare", tmp_path, tmp_path / "seed-2")["runs"][tmp_path.name]
    assert all(row[key] == results(tmp_path)[key] for key in ("mean", "deviation", "intervals"))
    first, second = (read_archive(tmp_path / f"seed-{n}/fold-1/model.tar.gz") for n in (1, 2))
    assert first.config["dataset_reader"]["folds"]["index"] == 1
    assert not first.weights["network.spans.width.weight"].equal(
        second.weights["network.spans.width.weight"]
    )

    # A kill leaves a folder without its mark.
    before, killed = results(tmp_path), tmp_path / "seed-2/fold-1"
    (killed / "done").unlink()
    trained_folders.clear()
    allennlp(*command, json.dumps(small | three_folds))
    assert (trained_folders, results(tmp_path)) == ([killed], before)

    with pytest.raises(SystemExit, match="holds a run with other settings"):
        allennlp(*command, json.dumps(small | three_folds | {"trainer.num_epochs": 2}))


def test_evaluate_scores_a_held_out_fold(
    allennlp, trained_folders, small, three_folds, fixtures, tmp_path, capsys
):
    allennlp(
        "cross-validate",
        "training_config/baselines/rules.jsonnet",
        "-s",
        tmp_path,
        "-o",
        json.dumps(three_folds),
    )
    folder, held_out = tmp_path / "seed-1/fold-1", tmp_path / "held-out.jsonl"
    ids = sorted(file.stem for file in (fixtures / "isnotes_ontonotes").rglob("*.gold_conll"))
    for options, part, wanted in [
        (["--split", "dev"], "dev", ids[2::3]),
        (["-o", '{"validation_dataset_reader.folds.part": "train"}'], "train", ids[0::3]),
        (["--predictions-output-file", held_out, "--batch-size", 2], "test", ids[1::3]),
    ]:
        capsys.readouterr()
        allennlp("evaluate", folder / "model.tar.gz", fixtures / "isnotes", *options)
        shown = json.loads(capsys.readouterr().out)
        assert (shown["fold"], shown["documents"]) == (f"{part} part of fold 1 of 3", wanted)
        assert shown["signature"].startswith("match:exact|")
    evaluated = [json.loads(line) for line in held_out.read_text().splitlines()]
    kept = (folder / "test-predictions.jsonl").read_text().splitlines()
    assert evaluated == [json.loads(line) for line in kept]
    assert all(link["rule"] for document in evaluated for link in document["bridging"])
    read_back = scored(capsys, fixtures, "score", held_out, "--only-predicted")
    assert read_back["resolution"]["f1"] == shown["resolution_f1"] > 0


def test_a_failed_fold_is_reported_and_never_averaged_away(
    allennlp, trained_folders, small, three_folds, tmp_path, monkeypatch, capsys
):
    spawn = runs.train_in_child

    def fail_on_fold_one(config, folder, *rest):
        if folder.name == "fold-1":
            raise MemoryError("out of memory")
        spawn(config, folder, *rest)

    monkeypatch.setattr(runs, "train_in_child", fail_on_fold_one)
    with pytest.raises(SystemExit, match="(?s)1 runs failed.*out of memory"):
        allennlp("cross-validate", CONFIG, "-s", tmp_path, "-o", json.dumps(small | three_folds))
    assert "FAILED" in capsys.readouterr().out
    assert "mean" not in results(tmp_path)
    assert [failure["fold"] for failure in results(tmp_path)["failures"]] == [1]
    assert (tmp_path / "seed-1/fold-2/test-predictions.jsonl").exists()


def test_folds_run_alone_and_a_last_call_gathers_them(
    allennlp, trained_folders, three_folds, fixtures, tmp_path, capsys
):
    config = "training_config/baselines/rules.jsonnet"
    command = ["cross-validate", config, "-s", tmp_path, "-o", json.dumps(three_folds)]
    allennlp(*command, "--fold", 2)
    assert trained_folders == [tmp_path / "seed-1/fold-2"] and not list(tmp_path.glob("test-*"))
    assert main(["score", str(fixtures / "isnotes"), str(tmp_path)]) == 1
    assert "2 of 3 folds are unfinished" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="folds are 0 to 2"):
        allennlp(*command, "--fold", 3)
    with pytest.raises(SystemExit, match="fold-2 holds a run with other settings"):
        allennlp(*command[:-1], json.dumps(three_folds | {"model.rule_set": "bashi"}), "--fold", 0)
    for fold in (0, 1):
        allennlp(*command, "--fold", fold)
    allennlp(*command)
    assert [folder.name for folder in trained_folders] == ["fold-2", "fold-0", "fold-1"]
    whole = scored(capsys, fixtures, "score", tmp_path)
    assert results(tmp_path)["mean"]["resolution.f1"] == whole["resolution"]["f1"] > 0


def test_real_child_processes_in_parallel(allennlp, small, tmp_path, monkeypatch):
    monkeypatch.setenv("BRIDGING_CORPUS", "arrau")
    (tmp_path / "own_reader.py").write_text(
        "from bridging_plugin.dataset_readers.documents import DocumentReader\n"
        "from allennlp.data import DatasetReader\n"
        "DatasetReader.register('own_reader')(DocumentReader)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    options = ["--seeds", 2, "--jobs", 2, "--include-package", "own_reader", "-o"]
    overrides = json.dumps(small | {"dataset_reader.type": "own_reader"})
    try:
        allennlp("cross-validate", CONFIG, "-s", tmp_path, *options, overrides)
    finally:
        DatasetReader._registry[DatasetReader].pop("own_reader", None)
    assert list(results(tmp_path)["seeds"]) == ["1", "2"]
    assert "Epoch 0/0" in (tmp_path / "seed-2/fold-0.log").read_text()


@pytest.mark.parametrize(
    ("corpus", "tables"), [("arrau", [2, 3, 4]), ("isnotes", [2]), ("bashi", [2])]
)
def test_reproduce(allennlp, trained_folders, small, three_folds, tmp_path, capsys, corpus, tables):
    overrides = json.dumps(small | ({} if corpus == "arrau" else three_folds))
    allennlp(
        "reproduce", corpus, "--tables", *tables, "--seeds", 1, "-s", tmp_path, "-o", overrides
    )
    assert "USES THE INVENTED FIXTURES" in capsys.readouterr().out
    found = results(tmp_path)
    assert [len(found[f"table_{number}"]) for number in tables] == [5, 8, 6][: len(tables)]
    rows = {name: row["mean"] for name, row in found["table_2"].items()}
    assert [name for name in rows if "is_accuracy" in rows[name]] == ["Full model"]
    assert "conll" not in rows["Rules"]
    assert rows["Hybrid"]["conll"] == rows["Y&P-MTL"]["conll"]
    assert rows["Hybrid"]["resolution.recall"] >= rows["Rules"]["resolution.recall"] > 0
    if 3 in tables:
        assert "status.old.f1" not in found["table_3"]["No IS task"]["mean"]
        assert "coreference_recognition.f1" not in found["table_3"]["No coreference task"]["mean"]
        assert "status.old.f1" in found["table_3"]["No coreference task"]["mean"]


def test_tuning_scores_dev_only_and_resumes_an_interrupted_trial(
    allennlp, trained_folders, small, tmp_path, monkeypatch, capsys
):
    command = ["tune", CONFIG, "-s", tmp_path, "--trials", 3, "--folds", 1, "-o", json.dumps(small)]
    spawn, interrupted = runs.train_in_child, []

    def stop_in_second_trial(config, folder, *rest):
        if "trial-1" in folder.parts and not interrupted:
            interrupted.append(config)
            raise KeyboardInterrupt
        spawn(config, folder, *rest)

    monkeypatch.setattr(runs, "train_in_child", stop_in_second_trial)
    with pytest.raises(SystemExit, match="interrupted"):
        allennlp(*command)
    capsys.readouterr()
    allennlp(*command)
    output = capsys.readouterr().out  # Runs in this process log to it too.
    best = json.loads(output[output.rindex('{\n  "trial"') :])
    assert [folder.parts[-3] for folder in trained_folders] == ["trial-0", "trial-1", "trial-2"]
    tried = [
        json.loads((folder / "config.json").read_text())["model"] for folder in trained_folders
    ]
    assert tried[0]["loss"]["bridging_costs"] == {
        "false_link": 0.1,
        "false_new": 5,
        "wrong_link": 5,
    }
    assert tried[0] != tried[1] == interrupted[0]["model"] != tried[2]
    assert json.loads((tmp_path / "best.json").read_text())["model"] == tried[best["trial"]]
    assert not list(tmp_path.rglob("test-*"))


def test_each_fold_is_tuned_on_its_own_dev_documents(
    allennlp, trained_folders, small, three_folds, tmp_path, monkeypatch
):
    def execute(run, threads):
        """Fold 0 is right only in trial 0, and fold 1 only in trial 1."""
        is_right = f"trial-{run.fold}" in run.folder.parts
        run.predict_with(lambda _: [d if is_right else replace(d, bridging=[]) for d in run.gold()])
        tried[run.folder.parts[-3], run.fold] = run.config["model"]

    tried, overrides = {}, json.dumps(small | three_folds)
    with monkeypatch.context() as patch:
        patch.setattr(Run, "execute", execute)
        allennlp("tune", CONFIG, "-s", tmp_path, "--trials", 2, "--folds", 2, "-o", overrides)
    allennlp("cross-validate", tmp_path / "best.json", "-s", tmp_path / "final")
    used = [json.loads((own / "config.json").read_text())["model"] for own in trained_folders]
    assert used == [tried["trial-0", 0], tried["trial-1", 1], tried["trial-0", 0]]
    assert used[0] != used[1]


def test_resuming_notices_a_corrected_corpus(
    allennlp, trained_folders, tiny_encoder, fixtures, tmp_path
):
    documents = list(read_documents(fixtures / "gumbridge/dev"))
    training, test = tmp_path / "train.jsonl", tmp_path / "test.jsonl"
    for file in (training, test):
        write_documents(documents[:1], file, "jsonl")
    config = multitask_config(tiny_encoder, training, 1) | {"test_data_path": str(test)}
    (tmp_path / "config.json").write_text(json.dumps(config))
    command = ["cross-validate", tmp_path / "config.json", "-s", tmp_path / "runs"]
    allennlp(*command)

    write_documents([replace(documents[1], id=documents[0].id)], test, "jsonl")
    allennlp(*command)
    (folder,) = trained_folders
    (predicted,) = read_documents(folder / "test-predictions.jsonl")
    assert predicted.tokens == documents[1].tokens

    write_documents([replace(documents[0], bridging=[])], training, "jsonl")
    with pytest.raises(SystemExit, match="data that has since changed"):
        allennlp(*command)


def test_the_search_leaves_out_what_has_no_effect():
    def space(**block):
        return search_space(MultiTaskSettings.parse({"encoder": {"name": "any"}, **block}))

    assert len(space(rules={"rule_set": "bashi"})) == 4 + 3 + 3 + 2 + 5
    assert set(space(status=None, loss={"kind": "likelihood"})) == {
        "loss.weights.bridging",
        "loss.weights.coreference",
        "constraints.p5",
    }
    assert "constraints.p3" not in space(constraints={"p3": 0})
