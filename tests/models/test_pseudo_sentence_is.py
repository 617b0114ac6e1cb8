import json
import random
import shutil
import tarfile
from dataclasses import replace

import pytest
from allennlp.models import load_archive

from bridging_plugin import Resolver
from bridging_plugin.cli.main import main as bridging
from bridging_plugin.core.document import Document
from bridging_plugin.dataset_readers.documents import Folds
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents
from bridging_plugin.formats.jsonl import to_json
from bridging_plugin.training.experiments import load_config, plan
from tests.conftest import ROOT

CONFIGS = ROOT / "training_config"


@pytest.fixture(scope="module")
def gold(fixtures):
    return list(read_documents(fixtures / "gumbridge/train"))


@pytest.fixture(scope="module")
def archive(allennlp, tiny_encoder, fixtures, tmp_path_factory):
    """Overfitted on the GUMBridge fixtures, with an encoder that is deleted afterwards."""
    folder = tmp_path_factory.mktemp("classifier")
    encoder = shutil.copytree(tiny_encoder, folder / "encoder")
    overrides = {"model.encoder": str(encoder), "trainer.num_epochs": 25}
    overrides |= {"trainer.optimizer.lr": 0.01, "data_loader.batch_size": 16}
    overrides |= {"validation_data_path": None, "trainer.checkpointer": None}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GUMBRIDGE_DIR", str(fixtures / "gumbridge"))
        config = CONFIGS / "is_gumbridge.jsonnet"
        allennlp("train", config, "-s", folder / "run", "-o", json.dumps(overrides))
    shutil.rmtree(encoder)
    return folder / "run/model.tar.gz"


def statuses(documents):
    return [mention.status for document in documents for mention in document.mentions]


def predict(archive, documents):
    return list(Resolver.load(archive).pipe(documents, gold_mentions=True))


def test_it_learns_and_evaluate_scores_what_is_predicted(archive, gold, allennlp, fixtures, capsys):
    pairs = list(zip(statuses(gold), statuses(predict(archive, gold)), strict=True))
    accuracy = sum(answer == guess for answer, guess in pairs) / len(pairs)
    assert accuracy > 0.9
    allennlp("evaluate", archive, fixtures / "gumbridge/train")
    metrics = json.loads(capsys.readouterr().out)
    assert metrics["is_accuracy"] == pytest.approx(accuracy)
    assert "is_bridging_f1" in metrics and "resolution_f1" not in metrics


def test_scrambled_gold_labels_change_nothing(archive, gold):
    generator = random.Random(0)

    def scrambled(document):
        mentions = [
            replace(m, entity=generator.randrange(3), status=generator.choice(["old", "new"]))
            for m in document.mentions
        ]
        return replace(document, mentions=mentions, bridging=None, split_antecedents=None)

    # Straight to the annotator: `Resolver` would take the labels out first.
    annotator = load_archive(archive).model.annotator
    others = list(map(scrambled, gold))
    assert list(annotator.chunks(others)) == list(annotator.chunks(gold))
    assert statuses(predict(archive, others)) == statuses(predict(archive, gold))


def test_results_line_up_across_chunks_and_empty_documents(archive, gold, monkeypatch):
    documents = [gold[0], Document("empty", [], mentions=[]), gold[1]]
    alone = [predict(archive, [document])[0] for document in documents]
    monkeypatch.setattr("bridging_plugin.systems.pseudo_sentence.annotator.PIECES_AT_ONCE", 100)
    assert predict(archive, documents) == alone
    assert all(document.bridging is None for document in alone)


def test_the_archive_holds_no_path(archive):
    with tarfile.open(archive) as members:
        for member in members:
            assert bytes(archive.parents[2]) not in members.extractfile(member).read()


def test_every_way_of_predicting_agrees(archive, gold, allennlp, tmp_path):
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text(json.dumps(to_json(gold[0])))
    options = ["--predictor-args", '{"gold_mentions": true}', "--output-file", output]
    allennlp("predict", archive, source, "--silent", *options)
    expected = to_json(predict(archive, gold[:1])[0])
    assert json.loads(output.read_text()) == expected

    output.unlink()
    options = ["--model", str(archive), "--gold-mentions", "-o", str(output)]
    assert bridging(["predict", str(source), *options]) == 0
    assert json.loads(output.read_text()) == expected


def test_on_plain_text_another_model_finds_the_mentions(archive, gold, monkeypatch):
    class Finder:
        network = None

        def predict(self, documents):
            return gold[:1]

    resolver, expected = Resolver.load(archive), predict(archive, gold[:1])
    monkeypatch.setattr(Resolver, "load", lambda device: Resolver(Finder()))
    with pytest.warns(BridgingWarning, match="`fast` finds the mentions"):
        assert [resolver(gold[0].text)] == expected


def test_attention_command(archive, gold, allennlp, fixtures, capsys, tmp_path):
    allennlp("attention", archive, fixtures / "gumbridge/train", "--top", 3, "--json")
    top = json.loads(capsys.readouterr().out)
    assert list(top) == sorted(set(statuses(gold)))
    for scores in top.values():
        assert list(scores.values()) == sorted(scores.values(), reverse=True)
        assert len(scores) == 3

    allennlp("attention", archive, fixtures / "gumbridge/train", "--top", 3)
    rows = [line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()]
    assert rows == [[status, ", ".join(scores)] for status, scores in top.items()]

    (tmp_path / "d.jsonl").write_text('{"text": "No mentions."}')
    overrides = '{"dataset_reader.type": "bridging_documents"}'
    with pytest.raises(SystemExit, match="no mention here has an information status"):
        allennlp("attention", archive, tmp_path / "d.jsonl", "-o", overrides)


@pytest.mark.parametrize(
    ("config", "corpus", "label"),
    [
        ("is_isnotes", "", "bridging"),
        ("is_switchboard", "", "old/ident"),
        ("is_ablations/all_previous", "switchboard", "med/part"),
    ],
)
def test_configs_train_on_the_fixtures(
    config, corpus, label, allennlp, tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setenv("BRIDGING_CORPUS", corpus)
    overrides = {"model.encoder": str(tiny_encoder), "model.input.max_length": 24}
    allennlp("train", CONFIGS / f"{config}.jsonnet", "-s", tmp_path, "-o", json.dumps(overrides))
    assert label in load_archive(tmp_path / "model.tar.gz").model.annotator.network.labels


def test_training_on_whole_documents_is_refused(allennlp, tiny_encoder, tmp_path):
    overrides = json.dumps({"model.encoder": str(tiny_encoder), "data_loader.type": "simple"})
    with pytest.raises(SystemExit, match="set data_loader.type to mentions"):
        allennlp("train", CONFIGS / "is_isnotes.jsonnet", "-s", tmp_path, "-o", overrides)


@pytest.mark.parametrize(
    ("name", "variables", "size"),
    [
        ("is_isnotes", {"ISNOTES_DIR": "a", "ONTONOTES_DIR": "b"}, "large"),
        ("is_switchboard", {"SWITCHBOARD_DIR": "a", "BRIDGING_IS_SIZE": "base"}, "base"),
        ("is_ablations/full", {"BRIDGING_CORPUS": "gumbridge", "BRIDGING_IS_SIZE": "base"}, "base"),
    ],
)
def test_real_runs_use_the_papers_settings(name, variables, size):
    config = load_config(CONFIGS / f"{name}.jsonnet", **variables)
    assert config["model"]["encoder"] == f"google-bert/bert-{size}-cased"
    assert config["model"]["input"] == {"max_length": 128}
    assert config["data_loader"] == {"type": "mentions", "batch_size": 32}
    assert (config["trainer"]["num_epochs"], config["trainer"]["optimizer"]["lr"]) == (3, 3e-5)
    assert not config["notices"]


def test_the_papers_splits(tmp_path):
    isnotes = plan(load_config(CONFIGS / "is_isnotes.jsonnet"), tmp_path, 1, "test")
    assert len({document.id for run in isnotes for document in run.gold()}) == len(isnotes) == 10
    assert not any("validation_data_path" in run.config for run in isnotes)

    (run,) = plan(load_config(CONFIGS / "is_switchboard.jsonnet"), tmp_path, 1, "test")
    train, test = (
        Folds(**run.config[reader]["split"]).select(map(str, range(147)))
        for reader in ("dataset_reader", "validation_dataset_reader")
    )
    assert (len(train), len(test), len(train | test)) == (117, 30, 147)


@pytest.mark.parametrize("corpus", ["isnotes", "switchboard", "gumbridge"])
def test_an_ablation_changes_only_its_part(corpus):
    full = load_config(CONFIGS / "is_ablations/full.jsonnet", BRIDGING_CORPUS=corpus)
    assert full["dataset_reader"]["type"] == corpus
    for name, change in {
        "no_mention": {"mention": False},
        "no_sentence": {"sentence": False},
        "no_overlap": {"overlap": False},
        "mention_only": {"sentence": False, "overlap": False},
        "previous_1": {"previous_sentences": 1, "max_length": 192},
        "previous_2": {"previous_sentences": 2, "max_length": 256},
    }.items():
        model = {**full["model"], "input": full["model"]["input"] | change}
        config = load_config(CONFIGS / f"is_ablations/{name}.jsonnet", BRIDGING_CORPUS=corpus)
        assert config == {**full, "model": model}
