"""What `allennlp` shows, and what it will not overwrite."""

import shutil

import pytest

from tests.conftest import ROOT
from tests.tiny import multitask_config

V1 = ROOT / "tests/release/v1"


def test_training_shows_progress_and_results_and_logs_the_rest(
    train, tiny_encoder, fixtures, tmp_path, capsys
):
    config = multitask_config(tiny_encoder, fixtures / "gumbridge/dev", epochs=2)
    train({**config, "type": "checked", "notices": ["MIND THIS"]}, tmp_path / "run")
    shown = "".join(capsys.readouterr())
    log = (tmp_path / "run/out.log").read_text()
    for wanted in ("MIND THIS", "Epoch 1/1, training_loss ", "best_epoch: ", "model.tar.gz"):
        assert wanted in shown
    for noise in ("trainer.num_epochs = 2", "memory usage", "100%"):
        assert noise in log and noise not in shown


@pytest.mark.parametrize(
    ("source", "output"), [("a.txt", "a.txt"), ("a.txt", "model.tar.gz"), (".", "links.jsonl")]
)
def test_predict_does_not_replace_or_join_an_input(allennlp, tmp_path, source, output):
    archive = shutil.copy(V1 / "cascade.tar.gz", tmp_path / "model.tar.gz")
    (tmp_path / "a.txt").write_text("Ana rowed.")
    options = ("--use-dataset-reader", "--output-file", tmp_path / output)
    with pytest.raises(SystemExit, match="write to another file"):
        allennlp("predict", archive, tmp_path / source, *options)
    assert (tmp_path / "a.txt").read_text() == "Ana rowed."
