"""The baselines and the earlier classifiers' configs, from `allennlp train` to the table."""

import json
import re
import subprocess
import sys

import pytest
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model, load_archive

from bridging_plugin import Resolver
from bridging_plugin.core.document import Document, Mention
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.formats import read_documents
from bridging_plugin.network.archive import read_archive
from bridging_plugin.training.experiments import load_config
from bridging_plugin.training.information_status import fit_and_label, surface_features
from tests.conftest import ROOT

TRAINED = ("collective", "cascade_collective", "incremental_lstm", "rules_svm")
TWO_FOLDS = {"dataset_reader.folds.count": 2, "validation_dataset_reader.folds.count": 2}


def config(name, corpus, **overrides):
    file = ROOT / f"training_config/is_baselines/{name}.jsonnet"
    return load_config(file, json.dumps(overrides), BRIDGING_CORPUS=corpus)


def test_all_four_train_and_then_predict_without_the_training_libraries(
    allennlp, trained_folders, fixtures, tmp_path, capsys
):
    overrides = json.dumps({"incremental_lstm.model.buckets": 512})
    systems = (*TRAINED, "majority")
    allennlp("is-compare", "switchboard", "--systems", *systems, "-s", tmp_path, "-o", overrides)
    printed = capsys.readouterr().out
    assert "INVENTED FIXTURES" in printed
    assert re.search(r"Mentions +\| " + r" +\| ".join(systems), printed)
    results = json.loads((tmp_path / "test-results.json").read_text())
    assert all(
        results[name]["is_accuracy"] > results["majority"]["is_accuracy"] for name in TRAINED
    )
    archives = [folder / "model.tar.gz" for folder in trained_folders]
    assert [read_archive(archive).config["model"]["type"] for archive in archives] == list(TRAINED)

    program = """
import sys
sys.modules.update(allennlp=None, sklearn=None)
from bridging_plugin import Document, Mention, Resolver
given = Document("d", [["I", "left"]], tags=[["PRP", "VBD"]], mentions=[Mention(0, 1)])
for archive in sys.argv[1:]:
    print(Resolver.load(archive)(given, gold_mentions=True).mentions[0].status)
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program, *archives], cwd=ROOT, text=True
    )
    assert output.split() == ["old/general"] * 4


def test_folds_are_joined_and_a_failed_system_costs_only_its_column(
    allennlp, trained_folders, tmp_path, capsys
):
    overrides = json.dumps(TWO_FOLDS | {"local.model.cost": -1})
    systems = ("local", "rules_svm", "majority")
    with pytest.raises(SystemExit, match=r"(?s)2 runs failed.*model\.cost"):
        allennlp("is-compare", "isnotes", "--systems", *systems, "-s", tmp_path, "-o", overrides)
    assert "FAILED: local" in capsys.readouterr().out
    results = json.loads((tmp_path / "test-results.json").read_text())
    assert results["rules_svm"]["documents"] == results["majority"]["documents"] == 10


def test_allennlp_scores_an_archive_as_training_did(allennlp, train, fixtures, tmp_path):
    own = config("cascade_collective", "switchboard")
    own["validation_data_path"] = own["train_data_path"]
    archive = train(own, tmp_path / "run")
    allennlp("evaluate", archive, own["train_data_path"], "--output-file", tmp_path / "out.json")
    trained = json.loads((tmp_path / "run/metrics.json").read_text())
    evaluated = json.loads((tmp_path / "out.json").read_text())
    assert evaluated["is_accuracy"] == trained["best_validation_is_accuracy"] > 0


@pytest.mark.parametrize(
    ("name", "trainer", "message"),
    [
        ("incremental_lstm", {"type": "fit"}, "only for collective"),
        ("rules_svm", {"optimizer": "adam", "num_epochs": 1}, "set trainer.type to fit"),
    ],
)
def test_the_wrong_trainer_is_refused(train, tmp_path, name, trainer, message):
    with pytest.raises(SystemExit, match=message):
        train(config(name, "switchboard") | {"trainer": trainer}, tmp_path / "run")


def test_word_vectors_stay_fixed_and_travel_in_the_archive(train, fixtures, tmp_path):
    file = tmp_path / "vectors.txt"
    file.write_bytes("\ufeffI 1 2\r\ni 5 5\r\nunseen 3 4\r\n\r\n".encode())
    own = config("incremental_lstm", "switchboard", **{"trainer.num_epochs": 1})
    own["model"] |= {"word_size": 2, "buckets": 64, "word_vectors": str(file)}
    archive = train(own, tmp_path / "run")
    file.unlink()
    resolver = Resolver.load(archive)
    vectors = load_archive(archive).model.network.word_vectors
    assert vectors([["i"], ["unseen"]]).tolist() == [[1, 2], [3, 4]]
    dialogue = next(read_documents(fixtures / "switchboard"))
    assert all(mention.status for mention in resolver(dialogue, gold_mentions=True).mentions)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b"", "no word vectors"),
        (b"a 1 2\nb 1\n", r"txt:2: this word has 1 values, but model.word_size is 2"),
        (b"2 2\na 1 nan\n", "txt:2: .* not a finite number"),
        (b"a\xff 1 2\n", "cannot read"),
    ],
)
def test_bad_word_vectors_are_refused(tmp_path, content, message):
    file = tmp_path / "vectors.txt"
    if content is not None:
        file.write_bytes(content)
    block = {"type": "incremental_lstm", "word_size": 2, "word_vectors": str(file)}
    vocabulary = Vocabulary(tokens_to_add={"status_labels": ["new", "old"]})
    with pytest.raises(InputError, match=message):
        Model.from_params(Params(block), vocab=vocabulary)


def story(noun, statuses=("new", "new", "old")):
    """The noun is old when it comes again in the second sentence."""
    mentions = [Mention(start, start + 1) for start in (0, 2, 3)]
    for mention, status in zip(mentions, statuses, strict=True):
        mention.status = status
    return Document(noun, [[noun, "met", f"{noun}kin"], [noun, "left"]], mentions=mentions)


def test_features_stop_at_the_sentences_edge():
    _, second, third = surface_features(story("Ana"))
    assert (second["before"], second["after"], second["overlap"]) == ("met", "", "no no")
    assert third == {
        "overlap": "yes yes",
        "first": "ana",
        "head": "ana",
        "before": "",
        "after": "left",
        "overlap, first": "yes yes ana",
        "overlap, length": "yes yes 1",
        "overlap, capital": "yes yes True",
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [("majority", ["new", "new", "new"]), ("logistic_regression", ["new", "new", "old"])],
)
def test_labels_come_from_the_training_data_alone(name, expected):
    held_out = [story("Eve", ("old", "old", "bridging")), Document("empty", [], mentions=[])]
    labelled, empty = fit_and_label(name, list(map(story, "ABCDEFGH")), held_out)
    assert [mention.status for mention in labelled.mentions] == expected
    assert empty.mentions == []
    assert held_out[0].mentions[0].status == "old"


def test_data_without_statuses_is_refused():
    with pytest.raises(BridgingError, match="at least two information statuses"):
        fit_and_label("majority", [story("Ana", [None] * 3)], [])


def test_the_command_scores_every_fold(allennlp, tmp_path, capsys):
    allennlp("is-baselines", "training_config/is_isnotes.jsonnet", "-s", tmp_path)
    assert "INVENTED FIXTURES" in capsys.readouterr().out
    results = json.loads((tmp_path / "test-results.json").read_text())
    for name in ("majority", "logistic_regression"):
        files = (tmp_path / name).glob("seed-1/fold-*/test-predictions.jsonl")
        assert len({document.id for file in files for document in read_documents(file)}) == 10
        assert results[name]["seeds"]["1"]["documents"] == 10
