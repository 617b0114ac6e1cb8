"""What `allennlp` shows, and what it will not overwrite."""

import json
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from bridging_plugin.cli.main import main
from tests.conftest import ROOT
from tests.tiny import multitask_config

V1 = ROOT / "tests/release/v1"


def test_training_shows_progress_and_results_and_logs_the_rest(
    train, allennlp, tiny_encoder, fixtures, tmp_path, capsys
):
    config = multitask_config(tiny_encoder, fixtures / "gumbridge/dev", epochs=2)
    train({**config, "type": "checked", "notices": ["MIND THIS"]}, tmp_path / "run")
    shown = "".join(capsys.readouterr())
    log = (tmp_path / "run/out.log").read_text()
    for wanted in ("MIND THIS", "Epoch 1/1, training_loss ", "best_epoch: ", "model.tar.gz"):
        assert wanted in shown
    for noise in ("trainer.num_epochs = 2", "memory usage", "100%"):
        assert noise in log and noise not in shown

    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    tasks = ("antecedent", "bridging", "coreference", "mention", "rule", "status")
    assert all(f", {task} " in shown for task in tasks)
    for stage in ("training", "validation"):
        total = sum(metrics[f"{stage}_loss_{task}"] for task in tasks)
        assert total == pytest.approx(metrics[f"{stage}_loss"], rel=1e-4)
    training = ElementTree.parse(tmp_path / "run/curves.svg").find(".//{*}polyline")
    heights = [float(point.split(",")[1]) for point in training.get("points").split()]
    assert len(heights) == 2 and heights[0] < heights[1]  # The loss falls.

    evaluate, predict = map(shlex.split, shown.partition("Next:\n")[2].splitlines()[:2])
    allennlp(*evaluate[1:])
    assert len(json.loads(capsys.readouterr().out)["documents"]) == 2
    assert predict[:3] == ["allennlp", "predict", str(tmp_path / "run/model.tar.gz")]


@pytest.mark.parametrize(
    "source", ["demo.txt", "text", "gumbridge/dev", "notes.md", "rows.csv", "about.jsonl"]
)
def test_predict_reads_what_bridging_does(allennlp, tiny_archive, fixtures, tmp_path, source):
    (tmp_path / "notes.md").write_text("# Boats\n\nAna bought a *boat*. The mast fell.\n")
    (tmp_path / "about.jsonl").write_text('{"text": "The lid broke.", "context": "a kettle"}\n')
    (tmp_path / "rows.csv").write_text("stars,text\n5,Ana rowed.\n1,The mast fell.\n")
    path = tmp_path / source if (tmp_path / source).exists() else fixtures / source
    ours, theirs = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    options = ("--output-file", theirs, "--silent", "--batch-size", 9)
    allennlp("predict", tiny_archive, path, *options)
    assert main(["predict", str(path), "--model", str(tiny_archive), "-o", str(ours)]) == 0
    first, second = (list(map(json.loads, f.read_text().splitlines())) for f in (ours, theirs))
    assert first and first == second


def test_a_package_that_is_not_on_the_path_is_one_line(allennlp):
    with pytest.raises(SystemExit, match=r"^allennlp: error: cannot include .*'my_lost'.*it$"):
        allennlp("evaluate", V1 / "cascade.tar.gz", "data", "--include-package", "my_lost")


@pytest.mark.parametrize(
    ("source", "output"), [("a.txt", "a.txt"), ("a.txt", "model.tar.gz"), (".", "links.jsonl")]
)
@pytest.mark.parametrize("reader", [[], ["--use-dataset-reader"]])
def test_predict_does_not_replace_or_join_an_input(allennlp, tmp_path, source, output, reader):
    archive = shutil.copy(V1 / "cascade.tar.gz", tmp_path / "model.tar.gz")
    (tmp_path / "a.txt").write_text("Ana rowed.")
    options = (*reader, "--output-file", tmp_path / output)
    with pytest.raises(SystemExit, match="write to another file"):
        allennlp("predict", archive, tmp_path / source, *options)
    assert (tmp_path / "a.txt").read_text() == "Ana rowed."
