import json

import pytest

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats import read_documents
from bridging_plugin.training.status_baselines import fit_and_label, surface_features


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
