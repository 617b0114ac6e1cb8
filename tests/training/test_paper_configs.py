import json
import shutil
from collections import Counter

import pytest
import torch
from allennlp.common import Params
from allennlp.common.params import with_overrides
from allennlp.common.plugins import import_plugins
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Model

from bridging_plugin import BridgingError, Resolver
from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents
from bridging_plugin.network.archive import read_archive
from bridging_plugin.resolver import SHIPPED
from bridging_plugin.systems.rules import MissingParserError, RuleResolver
from bridging_plugin.training.experiments import load_config
from bridging_plugin.training.runs import cached_run
from tests.conftest import ROOT

CONFIGS = ROOT / "training_config"
FULL = "lib/full_model.libsonnet"
CORPORA = ["isnotes", "bashi", "arrau", "arrau_open", "gumbridge"]

ABLATIONS = {
    "no_constraints": {"constraints": None},
    "hard_constraints": {"constraints.hard": True},
    "no_rule_loss": {"loss.weights.rule": 0},
    "no_rules": {"rules": None},
    "no_pretraining": {"initializer": None},
    "no_coreference": {"coreference": False},
    "no_status": {"status": None},
    **{f"no_p{n}": {f"constraints.p{n}": 0} for n in range(1, 6)},
}


def config(file, corpus="isnotes", overrides=None):
    return load_config(CONFIGS / file, json.dumps(overrides or {}), BRIDGING_CORPUS=corpus)


def pretraining(full):
    return full["model"]["initializer"]["regexes"][0][1]["config"]


def documents(block, path):
    import_plugins()
    return DatasetReader.from_params(Params(block)).documents(path)


@pytest.fixture
def real_folders(fixtures, tmp_path, monkeypatch):
    """The variables set, and an OntoNotes that, like the real one, overlaps every corpus."""
    train = tmp_path / "ontonotes/train/data/english"
    shutil.copytree(fixtures / "isnotes_ontonotes", train)
    held_out = [*read_documents(fixtures / "bashi"), *read_documents(fixtures / "arrau")]
    for name in [document.id.replace("arrau", "") for document in held_out] + ["wsj_9999"]:
        text = f"#begin document (nw/wsj/00/{name}); part 000\nd 0 0 Rain (0)\n\n#end document\n"
        (train / f"{name}.gold_conll").write_text(text)
    monkeypatch.setenv("ONTONOTES_DIR", str(tmp_path / "ontonotes"))
    for name in ("isnotes", "bashi", "arrau"):
        monkeypatch.setenv(f"{name.upper()}_DIR", str(fixtures / name))


@pytest.mark.parametrize(
    ("corpus", "rule", "cost", "p1", "kind", "epochs"),
    [
        ("isnotes", 0.5, 5, 0.5, "margin_likelihood", 150),
        ("bashi", 20, 10, 1, "margin_likelihood", 150),
        ("arrau", 20, 5, 0.5, "likelihood", 200),
    ],
)
def test_the_papers_values(real_folders, corpus, rule, cost, p1, kind, epochs):
    full = config(f"{corpus}.jsonnet")
    model, loss = full["model"], full["model"]["loss"]
    assert model["encoder"]["name"] == "google-bert/bert-large-cased"
    assert loss["weights"] == {"bridging": 1, "coreference": 1, "status": 1, "rule": rule}
    assert loss["bridging_costs"] == {"false_link": 0.1, "false_new": cost, "wrong_link": cost}
    assert [model["constraints"][f"p{n}"] for n in range(1, 6)] == [p1, 0.05, 0.5, 0.05, 1]
    assert (loss["kind"], loss["undersampling"] is None) == (kind, kind == "margin_likelihood")
    assert (full["trainer"]["num_epochs"], pretraining(full)["trainer"]["num_epochs"]) == (
        epochs,
        15,
    )
    assert (model["rules"]["rule_set"], full["notices"]) == (corpus, [])


@pytest.mark.parametrize(
    ("file", "corpus"),
    [
        ("gumbridge_news.jsonnet", "isnotes"),
        ("baselines/mm_mtl.jsonnet", "gumbridge"),
        ("baselines/mm_mtl.jsonnet", "arrau_open"),
    ],
)
def test_the_costs_are_soft_margins_from_the_first_epoch(real_folders, file, corpus):
    loss = config(file, corpus)["model"]["loss"]
    assert (loss["kind"], loss.get("warmup", 0)) == ("margin_likelihood", 0)


@pytest.mark.parametrize("corpus", CORPORA)
def test_each_ablation_changes_only_what_it_says(corpus, tmp_path):
    assert {file.stem for file in (CONFIGS / "ablations").iterdir()} == set(ABLATIONS)
    # Jsonnet is slow to start, so it evaluates them all at once.
    files = [FULL, *(f"ablations/{name}.jsonnet" for name in ABLATIONS)]
    imports = ", ".join(f"import {json.dumps(str(CONFIGS / file))}" for file in files)
    (tmp_path / "all.jsonnet").write_text(f"{{ configs: [{imports}] }}")
    full, *others = config(tmp_path / "all.jsonnet", corpus)["configs"]
    for ablated, changes in zip(others, ABLATIONS.values(), strict=True):
        assert ablated["model"] == with_overrides(full["model"], changes) != full["model"]
        # Which folders are checked follows from the model.
        assert ablated | {key: full[key] for key in ("model", "corpora")} == full


def test_the_open_arrau_config_has_the_papers_setting_and_needs_no_licensed_corpus(monkeypatch):
    monkeypatch.setenv("ARRAU_OPEN_DIR", "mine")
    full, paper = config("arrau_open.jsonnet"), config("arrau.jsonnet")
    for key in ("loss", "rules", "constraints", "decoding"):
        assert full["model"][key] == paper["model"][key]
    assert full["corpora"] == {"ARRAU_OPEN_DIR": "mine", "LITBANK_DIR": "data/litbank"}
    assert "test_data_path" not in full


def model_of(file, small, train):
    """Untrained, and with the same weights in the layers that two configs share."""
    vocabulary = Vocabulary()
    vocabulary.add_tokens_to_namespace(
        sorted({m.status for d in train for m in d.mentions}), "status_labels"
    )
    block = config(file, overrides=small)["model"] | {"initializer": None}
    model = Model.from_params(Params(block), vocab=vocabulary).eval()
    for name, parameter in model.named_parameters():
        parameter.data.normal_(0, 0.5, generator=torch.Generator().manual_seed(sum(name.encode())))
    return model


@pytest.fixture(scope="module")
def isnotes(fixtures):
    import_plugins()
    return list(read_documents(fixtures / "isnotes", ontonotes=fixtures / "isnotes_ontonotes"))


def loss_terms(file, small, documents):
    """The unweighted terms, and their weighted total, with the same weights for every config."""
    model = model_of(file, small, documents)
    network, terms, total = model.network, Counter(), 0
    losses = network.losses

    def counted(*arguments):
        found = losses(*arguments)
        terms.update({name: term.item() for name, term in found.items()})
        return found

    network.losses = counted
    network.pairs.coreference[-1].bias.data.fill_(20)
    # Untrained, the IS head favours one class; let it favour each that the constraints name.
    for label in ("old", "bridging", "new"):
        favoured = torch.tensor([own == label for own in network.status.labels])
        network.status.layers[-1].bias.data = 50.0 * favoured
        total += model.annotator.loss(documents).item()
    return terms, total


@pytest.mark.parametrize(
    ("ablation", "rule_weight", "changed"),
    [
        ("no_rule_loss", 0, set()),
        ("no_p1", 0.5, {"bridging"}),
        ("no_p2", 0.5, {"coreference"}),
        ("no_p3", 0.5, {"bridging"}),
        ("no_p4", 0.5, {"coreference", "bridging"}),  # P5 reads the scores that P4 changes.
        ("no_p5", 0.5, {"bridging"}),
        ("no_constraints", 0.5, {"coreference", "bridging"}),
    ],
)
def test_an_ablation_changes_the_terms_of_equation_11_that_it_should(
    small, isnotes, ablation, rule_weight, changed
):
    full, _ = loss_terms(FULL, small, isnotes[:7])
    terms, total = loss_terms(f"ablations/{ablation}.jsonnet", small, isnotes[:7])
    assert {name for name in full if terms[name] != pytest.approx(full[name], rel=1e-5)} == changed
    tasks = terms["bridging"] + terms["coreference"] + terms["status"]
    assert terms["rule"] > 0
    assert total == pytest.approx(tasks + rule_weight * terms["rule"], rel=1e-5)


def test_hybrid_keeps_every_rule_link_and_yp_mtl_for_the_rest(small, isnotes):
    def links(annotated):
        return {
            (d.id, k.anaphor.extent): (k.antecedent.extent, k.rule)
            for d in annotated
            for k in d.bridging
        }

    rules = Resolver(
        Model.from_params(
            Params(config("baselines/rules.jsonnet")["model"]), vocab=Vocabulary()
        ).annotator
    )
    by_rule = links(rules.pipe(isnotes, gold_mentions=True))
    assert len(by_rule) == sum(len(RuleResolver("isnotes").resolve(d)) for d in isnotes) > 0
    models = [
        model_of(f"baselines/{name}.jsonnet", small, isnotes) for name in ("yp_mtl", "hybrid")
    ]
    for model in models:
        model.network.pairs.bridging[-1].bias.data.fill_(99)
    learned, hybrid = (links(model(isnotes)["documents"]) for model in models)
    assert hybrid == learned | by_rule != by_rule


@pytest.mark.parametrize("corpus", ["isnotes", "bashi", "arrau"])
def test_no_held_out_document_reaches_pretraining(real_folders, fixtures, corpus):
    stage = pretraining(config(f"{corpus}.jsonnet"))
    seen = {
        d.id.split("/")[-1] for d in documents(stage["dataset_reader"], stage["train_data_path"])
    }
    arrau = fixtures / "arrau" / ("RST_DTreeBank/train" if corpus == "arrau" else "")
    assert seen == {"wsj_9999", *(d.id.replace("arrau", "") for d in read_documents(arrau))}


def test_without_bashi_a_notice_says_that_it_was_not_excluded(real_folders, monkeypatch):
    monkeypatch.delenv("BASHI_DIR")
    (notice,) = config("isnotes.jsonnet")["notices"]
    assert "BASHI's documents were not excluded" in notice


@pytest.mark.parametrize("variable", ["ISNOTES_DIR", "ONTONOTES_DIR"])
@pytest.mark.parametrize("fault", ["unset", "absent", "empty"])
def test_a_missing_or_wrong_corpus_is_named(
    real_folders, allennlp, tmp_path, monkeypatch, variable, fault
):
    (tmp_path / "empty").mkdir()
    monkeypatch.setenv(variable, "" if fault == "unset" else str(tmp_path / fault))
    with pytest.raises(
        SystemExit, match=f"^allennlp: error: ({variable} is not set|.*Set {variable})"
    ):
        allennlp("train", CONFIGS / "isnotes.jsonnet", "-s", tmp_path / "run")


def test_pretrained_weights_arrive_and_serve_every_fold(
    allennlp, trained_folders, small, tmp_path, monkeypatch
):
    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("bridging_plugin.patches.commands.RUNS", tmp_path / "runs")
    frozen = small | {"trainer.optimizer.lr": 0}
    allennlp("train", "training_config/isnotes.jsonnet", "-o", json.dumps(frozen))
    (run,) = (tmp_path / "runs").iterdir()
    other_fold = json.dumps(frozen | {"dataset_reader.folds.index": 1})
    allennlp("train", "training_config/isnotes.jsonnet", "-o", other_fold, "-s", tmp_path / "next")
    (stage_one,) = trained_folders
    assert (tmp_path / "next/out.log").read_text().count(
        "\nTHIS RUN USES THE INVENTED FIXTURES"
    ) == 2

    pretrained, tuned = (read_archive(f / "model.tar.gz").weights for f in (stage_one, run))
    differing = {n for n in pretrained if not torch.equal(pretrained[n], tuned[n])}
    assert {name.split(".")[2] for name in differing} == {"bridging"}
    assert not torch.equal(pretrained["network.mix.weights"], torch.zeros(2))

    monkeypatch.setenv("BRIDGING_PRETRAINED", str(stage_one / "model.tar.gz"))
    allennlp(
        "train", "training_config/isnotes.jsonnet", "-o", json.dumps(frozen), "-s", tmp_path / "two"
    )
    alone = read_archive(tmp_path / "two/model.tar.gz").weights
    assert torch.equal(alone["network.mix.weights"], pretrained["network.mix.weights"])


def test_plain_text_without_a_detector_or_a_parser(
    allennlp, small, tiny_archive, fixtures, tmp_path, monkeypatch
):
    overrides = small | {"model.rules.parser": "no_such_parser"}
    allennlp(
        "train",
        CONFIGS / "ablations/no_pretraining.jsonnet",
        "-o",
        json.dumps(overrides),
        "-s",
        tmp_path / "run",
    )
    monkeypatch.setitem(SHIPPED, "fast", tiny_archive)
    gold = list(read_documents(fixtures / "gumbridge/dev"))
    with (
        pytest.warns(BridgingWarning, match="`fast` finds the mentions"),
        pytest.raises(MissingParserError, match="no_such_parser.*spacy download"),
    ):
        Resolver.load(tmp_path / "run/model.tar.gz")(gold[0].text)


def test_an_unknown_corpus_is_named():
    names = "arrau, arrau_open, bashi, gumbridge, isnotes"
    with pytest.raises(RuntimeError, match=f"BRIDGING_CORPUS is gum; use one of {names}"):
        config(FULL, "gum")


def test_training_needs_the_parser(small, fixtures):
    model = model_of(
        FULL,
        small | {"model.rules.parser": "no_such_parser"},
        gold := list(read_documents(fixtures / "gumbridge/train")),
    )
    with pytest.raises(BridgingError, match="spacy download"):
        model.train()(gold)


def test_stage_ones_adapters_are_carried_over(
    allennlp, trained_folders, small, tmp_path, monkeypatch
):
    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path / "cache"))
    encoder = small["model.encoder"] | {"trainable": {"layers": 1, "rank": 2}}
    frozen = json.dumps(small | {"model.encoder": encoder, "trainer.optimizer.lr": 0})
    allennlp("train", CONFIGS / "isnotes.jsonnet", "-o", frozen, "-s", tmp_path / "run")
    archives = [folder / "model.tar.gz" for folder in (*trained_folders, tmp_path / "run")]
    first, second = (read_archive(archive).weights for archive in archives)
    adapters = [name for name in first if name.startswith("network.tuned.")]
    assert adapters and all(first[n].any() and first[n].equal(second[n]) for n in adapters)

    monkeypatch.setenv("BRIDGING_PRETRAINED", str(archives[0]))
    with pytest.raises(SystemExit, match="has a tuned encoder"):
        allennlp(
            "train", CONFIGS / "isnotes.jsonnet", "-o", json.dumps(small), "-s", tmp_path / "b"
        )


def test_a_tuned_encoders_rate_serves_stage_one_too(tmp_path):
    groups = [[["[.]tuned[.]"], {"lr": 1e-5}]]
    (tmp_path / "own.jsonnet").write_text(
        f"(import {json.dumps(str(CONFIGS / 'isnotes.jsonnet'))})"
        f"{{ trainer+: {{ optimizer+: {{ parameter_groups: {json.dumps(groups)} }} }} }}"
    )
    optimizer = pretraining(config(tmp_path / "own.jsonnet"))["trainer"]["optimizer"]
    assert optimizer["parameter_groups"] == groups


def test_isnotes_own_articles_are_not_enough_to_pretrain(fixtures, monkeypatch):
    monkeypatch.setenv("ISNOTES_DIR", str(fixtures / "isnotes"))
    monkeypatch.setenv("ONTONOTES_DIR", str(fixtures / "isnotes_ontonotes"))
    stage = pretraining(config("isnotes.jsonnet"))
    with pytest.raises(BridgingError, match="the rest of OntoNotes.*no_pretraining.jsonnet"):
        cached_run(stage)
