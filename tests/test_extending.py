"""The package in `examples/extending`, and other ways to add a part."""

import json
import math
import os
import subprocess
import sys
import tomllib

import catalogue
import pytest
import torch
from allennlp.common import Registrable
from allennlp.models import Model

from bridging_plugin import BridgingError, Document, Mention, Resolver, registry
from bridging_plugin.core.settings import Labels
from bridging_plugin.formats import read_documents
from bridging_plugin.models.cascade import Cascade
from bridging_plugin.network.annotator import build
from bridging_plugin.network.archive import read_archive
from bridging_plugin.systems.constrained_mtl.settings import BridgingCosts
from tests.conftest import ROOT
from tests.test_resolver import links
from tests.tiny import cascade_config, encoder_block, learning, multitask_config

EXAMPLE = ROOT / "examples/extending"


@pytest.fixture(scope="module", autouse=True)
def my_parts(allennlp):
    """Registered for this module alone, in copies of the registries that hold our own parts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catalogue, "REGISTRY", dict(catalogue.REGISTRY))
        patch.setitem(Registrable._registry, Model, dict(Registrable._registry[Model]))
        patch.syspath_prepend(EXAMPLE)
        registry.include_package("my_parts")
        Model.register("cascade_with_a_weight")(CascadeWithAWeight)
        yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "my_parts"]:
        del sys.modules[name]
    assert "p6" not in registry.constraints.names()
    assert "nearby_cascade" not in [*registry.models.names(), *Model.list_available()]


@pytest.fixture(scope="module")
def data(fixtures):
    return fixtures / "gumbridge/dev"


@pytest.fixture(scope="module")
def archive(allennlp, tiny_encoder, data, tmp_path_factory):
    """The example's config, made small."""
    small = learning(multitask_config(tiny_encoder, data, epochs=1))
    overrides = {f"model.{key}": small["model"][key] for key in ("encoder", "context", "spans")}
    overrides |= {"train_data_path": str(data), "validation_data_path": None}
    overrides |= {key: small[key] for key in ("trainer", "data_loader")}
    run = tmp_path_factory.mktemp("extended") / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GUMBRIDGE_DIR", str(data.parent))
        options = ["-o", json.dumps(overrides), "--include-package", "my_parts"]
        allennlp("train", EXAMPLE / "config.jsonnet", "-s", run, *options)
    return run / "model.tar.gz"


def types(documents):
    return [m.attributes["entity_type"] for document in documents for m in document.mentions]


def test_the_head_and_the_loss_learn(archive, data):
    gold = list(read_documents(data))
    predicted = list(Resolver.load(archive).pipe(gold, gold_mentions=True))
    right = sum(map(str.__eq__, types(predicted), types(gold)))
    assert right > 0.8 * len(types(gold))
    found, wanted = (
        {(d.id, own) for d in side for own, _ in links(d)} for side in (predicted, gold)
    )
    assert len(found & wanted) > 0.5 * len(found | wanted)


def test_a_heads_metric_picks_the_epoch_and_is_evaluated(
    train, allennlp, tiny_encoder, data, tmp_path
):
    config = cascade_config(tiny_encoder, data, epochs=3)
    config["model"]["heads"] = {"entity_type": {}}
    config["data_loader"]["batch_size"] = 1
    config["trainer"]["validation_metric"] = "+entity_type_accuracy"
    archive = train(config, tmp_path / "run")
    epochs = [json.loads(own.read_text()) for own in sorted(archive.parent.glob("metrics_epoch*"))]
    by_epoch = [own["validation_entity_type_accuracy"] for own in epochs]
    assert epochs[-1]["best_epoch"] == by_epoch.index(max(by_epoch))
    assert 0 < epochs[-1]["training_entity_type_accuracy"] < 1

    allennlp("evaluate", archive, data, "--output-file", tmp_path / "scores.json")
    gold = list(read_documents(data))
    predicted = Resolver.load(archive).pipe(gold, gold_mentions=True)
    right = sum(map(str.__eq__, types(predicted), types(gold)))
    accuracy = json.loads((tmp_path / "scores.json").read_text())["entity_type_accuracy"]
    assert accuracy == pytest.approx(right / len(types(gold)))


def test_the_examples_constraints_on_words_and_syntax(tiny_encoder):
    sentences = [["Ana", "saw", "boats"], ["A", "boat", "sank"], ["The", "mast", "broke"]]
    tags = [["NNP", "VBD", "NNS"], ["DT", "NN", "VBD"], ["DT", "NN", "VBD"]]
    mentions = [Mention(2, 3), Mention(3, 5), Mention(6, 8)]
    document = Document("d", sentences, mentions=mentions, tags=tags)

    def decided(**gammas):
        block = {"type": "constrained_mtl", "encoder": encoder_block(tiny_encoder), "status": None}
        block |= {"pairs": {"candidates": 1}, "constraints": {"p5": 0, **gammas}}
        annotator = build(block, Labels())
        for scorer in (
            annotator.network.eval().pairs.bridging,
            annotator.network.pairs.coreference,
        ):
            scorer[-1].bias.data.fill_(50)
        (result,) = annotator.annotate([document])
        return [m.entity for m in result.mentions], [k.anaphor.text for k in result.bridging]

    assert decided() == ([0, 0, 0], ["A boat", "The mast"])
    assert decided(indefinite=100) == ([0, 1, 1], ["A boat", "The mast"])
    assert decided(same_lemma=100) == ([0, 0, 0], ["The mast"])


def test_the_loss_on_a_worked_row():
    scores, gold = torch.tensor([[0.0, 1.0, -torch.inf]]), torch.tensor([[False, True, False]])
    loss = registry.losses.get("softmax_margin")(scores, gold, BridgingCosts(false_new=2))
    assert loss.item() == pytest.approx(math.log(math.e**2 + math.e) - 1)


def test_the_constraint_forbids_what_it_says(tiny_encoder, data):
    def nested_links(gamma):
        block = {"type": "constrained_mtl", "encoder": encoder_block(tiny_encoder), "status": None}
        block |= {"pairs": {"candidates": 1}, "constraints": {"p5": 0, "p6": gamma}}
        annotator = build(block, Labels())
        annotator.network.eval().pairs.bridging[-1].bias.data.fill_(50)
        given = [d.unannotated(keep_mentions=True) for d in read_documents(data.parent)]
        found = [link for document in annotator.annotate(given) for link in document.bridging]
        assert found
        return [link for link in found if link.anaphor.start < link.antecedent.end]

    assert nested_links(0) and not nested_links(100)


def test_prediction_finds_the_parts_by_flag_or_entry_point_and_never_by_archive(archive, tmp_path):
    site = tmp_path / "site"
    (info := site / "my_parts-1.0.dist-info").mkdir(parents=True)
    groups = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    (info / "METADATA").write_text("Name: my_parts\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "".join(f"[{group}]\n{k} = {v}\n" for group, own in groups.items() for k, v in own.items())
    )
    code = (
        "import sys; from bridging_plugin.cli.main import main;"
        f"command = ['predict', '--text', 'Ana saw a cabin.', '--model', {str(archive)!r}];"
        "print([main(command + own.split()) for own in sys.argv[1:]], 'allennlp' in sys.modules)"
    )

    def run(paths, *options):
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, *paths]))}
        command = [sys.executable, "-c", code, *options]
        return subprocess.run(command, cwd=EXAMPLE, env=variables, capture_output=True, text=True)

    by_flag = run([], "", "--include-package my_parts")
    assert by_flag.stdout.splitlines()[-1] == "[1, 0] False"
    assert "there is no constraint called 'indefinite'" in by_flag.stderr
    assert "--include-package" in by_flag.stderr
    assert run([site], "").stdout.splitlines() == [by_flag.stdout.splitlines()[0], "[0] False"]


def test_a_model_type_trains_from_a_base_with_a_head(train, data, tmp_path):
    release = ROOT / "tests/release/v1"
    config = cascade_config(release.parent / "encoder", data, epochs=1)
    config["model"] = {
        "type": "nearby_cascade",
        "base": str(release / "cascade.tar.gz"),
        "encoder": {"name": str(release.parent / "encoder")},
        "heads": {"entity_type": {}},
    }
    archive = train(config, tmp_path / "run")
    resolver = Resolver.load(archive, threshold=0)
    results = list(resolver.pipe(read_documents(data.parent), gold_mentions=True))
    reaches = {
        d.sentence_of_token[link.anaphor.start] - d.sentence_of_token[link.antecedent.start]
        for d in results
        for link in d.bridging
    }
    assert reaches == {0, 1}
    assert any("entity_type_head" in name for name in read_archive(archive).weights)


class CascadeWithAWeight(Cascade):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.weight = torch.nn.Parameter(torch.ones(3))


def test_a_type_that_only_allennlp_knows_with_its_regularizer_and_initializer(
    train, tiny_encoder, data, tmp_path
):
    config = cascade_config(tiny_encoder, data, epochs=1)
    config["trainer"]["optimizer"] = {"type": "sgd", "lr": 1e-3}
    config["model"] |= {
        "type": "cascade_with_a_weight",
        "initializer": {"regexes": [["^weight$", {"type": "constant", "val": 2}]]},
        "regularizer": {"regexes": [["^weight$", {"type": "l2", "alpha": 100}]]},
    }
    archive = train(config, tmp_path / "run")
    # One step: 2 - 0.001 * (100 * 2 * 2).
    assert read_archive(archive).weights["weight"].tolist() == pytest.approx([1.6] * 3)
    gold = next(read_documents(data))
    assert all(m.status for m in Resolver.load(archive)(gold, gold_mentions=True).mentions)


def test_an_initializer_reads_the_first_releases_weights(train, data, tmp_path):
    release = ROOT / "tests/release/v1"
    config = cascade_config(release.parent / "encoder", data, epochs=1)
    config["trainer"]["optimizer"] = {"type": "sgd", "lr": 0}
    source = {"type": "pretrained", "weights_file_path": str(release / "cascade.tar.gz")}
    config["model"]["initializer"] = {"regexes": [["members", source]]}
    weights = read_archive(train(config, tmp_path / "run")).weights
    for name, weight in read_archive(release / "cascade.tar.gz").weights.items():
        assert "members" not in name or torch.equal(weights[name], weight)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (
            {"constraints": {"p7": 1}},
            "no constraint called 'p7'. There are: p2, p4, p1, p3, p5, p6",
        ),
        ({"loss": {"kind": "hinge"}}, "no loss called 'hinge'"),
        ({"heads": {"entity_type": {"depth": 2}}}, "model.heads.entity_type: .*'depth'"),
        ({"type": "os.system"}, "no model type called 'os.system'"),
    ],
)
def test_an_unknown_name_is_an_error(tiny_encoder, block, message):
    known = {"type": "constrained_mtl", "encoder": encoder_block(tiny_encoder), "status": None}
    with pytest.raises(BridgingError, match=message):
        build(known | block, Labels())


def test_a_name_cannot_be_taken_twice():
    with pytest.raises(BridgingError, match="a constraint called 'p1' already"):
        registry.constraints.register("p1")(print)
