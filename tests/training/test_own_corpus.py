"""`own_corpus.jsonnet`, on an invented German corpus."""

import json

import pytest
from allennlp.common import Params
from allennlp.data import DatasetReader

from bridging_plugin import Resolver
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.network.archive import read_archive
from tests.conftest import ROOT
from tests.tiny import encoder_block

pytestmark = pytest.mark.filterwarnings("ignore::bridging_plugin.errors.BridgingWarning")

TEXT = "Anna kaufte gestern endlich ein Boot . Leider war es alt , und der Mast war schon kaputt ."
SPANS = [(0, 1), (4, 6), (9, 10), (13, 15)]
DERIVED, NONE = ["new", "new", "old", "bridging"], [None] * 4


def record(statuses=NONE, entities=(0, 1, 1, 2), types=(), **changes):
    mentions = [
        {"start": start, "end": end, "entity": entity, "status": status}
        for (start, end), entity, status in zip(SPANS, entities, statuses, strict=True)
    ]
    links = [{"anaphor": 3, "antecedent": 1, "types": list(types)}]
    return {"sentences": [TEXT.split()], "mentions": mentions, "bridging": links} | changes


def save(folder, *records):
    lines = (json.dumps({"id": f"d{n}", **own}) + "\n" for n, own in enumerate(records))
    (folder / "korpus.jsonl").write_text("".join(lines))
    return str(folder / "korpus.jsonl")


def read(path):
    reader = DatasetReader.from_params(
        Params({"type": "bridging_documents", "derive_statuses": True})
    )
    return [[m.status for m in document.mentions] for document in reader.documents(path)]


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([record()], [DERIVED]),
        ([record(types=["comparison-time"])], [[*DERIVED[:3], "comparative"]]),
        ([record(entities=NONE)], [["other", "other", "other", "bridging"]]),
        ([record(["old", None, None, None]), record()], [["old", *DERIVED[1:]], DERIVED]),
        ([record(["accessible", *NONE[1:]]), record()], [["accessible", *NONE[1:]], NONE]),
        ([record(), record(entities=NONE), record(bridging=None)], [DERIVED, NONE, NONE]),
    ],
)
def test_which_statuses_are_derived(allennlp, tmp_path, records, expected):
    assert read(save(tmp_path, *records)) == expected


def test_derived_and_missing_statuses_are_counted(allennlp, tmp_path):
    with pytest.warns(BridgingWarning) as caught:
        read(save(tmp_path, record(["new", None, None, None]), record(bridging=None)))
    derived, missing = (str(own.message) for own in caught)
    assert "3 of 8 mentions are derived from links and chains: 1 new, 1 old, 1 bridging" in derived
    assert "4 of 8 mentions have no status" in missing


@pytest.fixture
def run(allennlp, tiny_encoder, tmp_path):
    def train(own, fields="folds:: 3"):
        (config := tmp_path / "german.jsonnet").write_text(
            f"(import '{ROOT}/training_config/own_corpus.jsonnet') "
            f"{{ local data = '{save(tmp_path, *[own] * 3)}', data:: data, {fields} }}"
        )
        small = {"model.encoder": encoder_block(tiny_encoder), "trainer.num_epochs": 1}
        allennlp("train", config, "-s", tmp_path / "run", "-o", json.dumps(small))
        return tmp_path / "run/model.tar.gz"

    return train


def test_it_trains_evaluates_and_predicts_without_anything_english(run, allennlp, tmp_path):
    archive = run(record(["new", None, None, None]))
    block = read_archive(archive).config["model"]
    assert (block["language"], block["rules"], block["spans"]["english_heads"]) == ("de", None, 0)
    allennlp("evaluate", archive, tmp_path / "korpus.jsonl", "--output-file", tmp_path / "scores")
    scores = json.loads((tmp_path / "scores").read_text())
    assert (scores["documents"], scores["derived_statuses"]) == (["d0"], 0.75)
    resolver = Resolver.load(archive)
    assert resolver(TEXT).not_annotated is None
    assert "'en'" in resolver("She bought a boat, but the mast was already broken.").not_annotated


@pytest.mark.parametrize(
    ("own", "coreference", "roles"),
    [
        (record(["neu", "neu", "alt", "indirekt"]), True, (["indirekt"], "alt")),
        (record(["mediated", "new", "old", "mediated"]), True, ([], "old")),
        (record([*NONE[1:], "indirekt"], entities=NONE), False, None),
        (record(entities=NONE), False, (["bridging"], "old")),
    ],
)
def test_the_model_fits_the_layers_of_the_corpus(run, own, coreference, roles):
    archive = run(own, "dev:: data")
    block = read_archive(archive).config["model"]
    status = block["status"] and (block["status"]["bridging_labels"], block["status"]["old_label"])
    assert (block["coreference"], status) == (coreference, roles)
    assert Resolver.load(archive)(TEXT).not_annotated is None


@pytest.mark.parametrize(
    ("own", "fields", "message"),
    [
        (record(bridging=[]), "folds:: 3", "korpus.jsonl: .* have no bridging links"),
        (record(), "folds:: 3, language:: 'fr'", r"language is 'fr', .* another \(de\)"),
    ],
)
def test_a_corpus_that_cannot_train_the_model_is_refused(run, own, fields, message):
    with pytest.raises(SystemExit, match=message):
        run(own, fields)
