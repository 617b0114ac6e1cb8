"""Every model type, and the README's commands, on the second of two pretended GPUs."""

import json

import pytest
import torch

from bridging_plugin import registry
from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.network.archive import rewrite_archive
from bridging_plugin.network.encoder import has_bfloat16
from bridging_plugin.resolver import SHIPPED
from tests.conftest import ROOT
from tests.gpus import DeviceError, two_gpus
from tests.release.pin import NEED_SYNTAX, NETWORKS, kinds, load
from tests.tiny import encoder_block, every_model_type

PINNED = ROOT / "tests/release/v2"
KINDS = kinds(PINNED)


@pytest.fixture
def gpus():
    with two_gpus() as pretence:
        yield pretence


@pytest.fixture(scope="module")
def fast(tmp_path_factory):
    """A tiny `fast`, with adapters as the shipped one has."""
    archive = tmp_path_factory.mktemp("fast") / "model.tar.gz"
    encoder = {"name": str(PINNED.parent / "encoder")}
    rewrite_archive(PINNED / "cascade.tar.gz", archive, encoder=encoder, language="en")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(SHIPPED, "fast", archive)
        yield


@pytest.mark.parametrize(
    "operation",
    [
        lambda own: own + torch.ones(2),
        lambda own: own @ torch.ones(2, device="cuda:0"),
        lambda own: torch.stack([own.sum(), torch.tensor(1.0)]),
        lambda own: torch.ones(2)[own.long()],
        lambda own: torch.nn.Linear(2, 2)(own[None]),
        lambda own: torch.zeros(()).add_(own.sum()),
        lambda own: (2 * own).numpy(),
        lambda own: torch.nn.LSTM(2, 2).to(own.device).eval()(own[None])[0].sum().backward(),
    ],
)
def test_the_pretence_refuses_what_cuda_does(operation, gpus):
    own = torch.ones(2).to("cuda:1")
    assert (own[torch.tensor([0])] * torch.tensor(3)).cpu().numpy() == [3]
    with pytest.raises(DeviceError):
        operation(own)


def test_every_registered_type_is_covered(tiny_encoder, fixtures):
    ours = [n for n in registry.models.names() if "systems" in registry.models.get(n).__module__]
    assert sorted(ours) == sorted(every_model_type(tiny_encoder, fixtures, 1)) == KINDS


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_predicts_on_a_gpu_what_it_does_on_the_cpu(kind):
    documents = [
        document
        for document in read_documents(PINNED / "documents.jsonl")
        if document.mentions and (document.parses or kind not in NEED_SYNTAX)
    ][:2]

    def results(device):
        resolver = load(PINNED, kind, device=device)
        found = list(resolver.pipe(documents)) if kind in NETWORKS else []
        return found + list(resolver.pipe(documents, gold_mentions=True))

    with two_gpus() as gpus:
        on_gpu = results("cuda:1")
    assert gpus.used == {1}
    assert on_gpu == results("cpu") != []


@pytest.mark.parametrize("kind", KINDS)
def test_allennlp_trains_evaluates_and_predicts(
    kind, train, allennlp, tiny_encoder, fixtures, tmp_path, gpus
):
    config = every_model_type(tiny_encoder, fixtures, epochs=1)[kind]
    if kind not in NEED_SYNTAX:  # The others are fitted on the CPU.
        config["trainer"] |= {"cuda_device": 1, "grad_norm": 1.0}
    archive = train(config, tmp_path / "run")
    assert gpus.used == (set() if kind in NEED_SYNTAX else {1})

    data = fixtures / "bashi" if kind in NEED_SYNTAX else config["train_data_path"]
    assert main(["convert", str(data), "-o", str(given := tmp_path / "given.jsonl")]) == 0
    output = ("--cuda-device", 1, "--output-file", tmp_path / "out")
    reader = json.dumps({"dataset_reader": {"type": "bridging_documents"}})
    allennlp("evaluate", archive, given, *output, "-o", reader)
    assert gpus.used == {1}
    keep = json.dumps({"gold_mentions": True})
    allennlp("predict", archive, given, *output, "--predictor-args", keep, "--silent")
    counts = [[len(d.mentions) for d in read_documents(f, "jsonl")] for f in (given, output[-1])]
    assert counts[0] == counts[1]


def test_the_demo_takes_the_first_gpu_unasked(fast, fixtures, tmp_path, gpus):
    threads = ["--threads", str(torch.get_num_threads())]
    output = tmp_path / "demo.jsonl"
    assert main(["predict", str(fixtures / "demo.txt"), "-o", str(output), *threads]) == 0
    assert gpus.used == {0}
    assert next(iter(read_documents(output))).mentions


@pytest.mark.filterwarnings("ignore:this model has no mention detector")
@pytest.mark.parametrize(("device", "used"), [("cpu", set()), ("cuda:1", {1})])
def test_the_mention_finder_runs_where_the_model_does(fast, device, used, gpus):
    assert load(PINNED, "pseudo_sentence_is", device=device)("Ana bought a boat.").mentions
    assert gpus.used == used


def test_the_papers_config_with_its_rules_and_constraints(
    allennlp, tiny_encoder, fixtures, tmp_path, gpus, monkeypatch
):
    from bridging_plugin.training import runs

    stages = []

    def here(config, folder, *_):
        stages.append(runs._child_variables.get())
        config = config | {"trainer": config["trainer"] | {"cuda_device": 1, "num_epochs": 1}}
        (file := tmp_path / "first.json").write_text(json.dumps(config))
        allennlp("train", file, "-s", folder)

    monkeypatch.setenv("BRIDGING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    monkeypatch.setattr(runs, "train_in_child", here)
    small = {
        "model.encoder": encoder_block(tiny_encoder),
        "model.context": {"lstm_size": 4, "lstm_layers": 2},
        "model.pairs": {"hidden_size": 4},
        "trainer.num_epochs": 1,
        "trainer.cuda_device": 1,
    }
    run = ("-s", tmp_path / "run", "--include-package", "bridging_plugin")
    allennlp("train", "training_config/isnotes.jsonnet", *run, "-o", json.dumps(small))
    assert stages == [{"CUDA_VISIBLE_DEVICES": "7"}]
    assert gpus.used == {1}


@pytest.mark.parametrize(("device", "used"), [(-1, set()), (1, {1})])
def test_adaptation_stays_on_its_device(
    fast, device, used, allennlp, fixtures, tmp_path, monkeypatch, gpus
):
    monkeypatch.setenv("BRIDGING_DATA", str(fixtures / "gumbridge/dev"))
    overrides = json.dumps({"trainer.cuda_device": device, "trainer.num_epochs": 1})
    allennlp("train", "training_config/adapt.jsonnet", "-s", tmp_path / "run", "-o", overrides)
    assert gpus.used == used


@pytest.mark.parametrize(("device", "used"), [(-1, set()), (1, {1})])
def test_a_fold_is_predicted_on_its_device(
    fast, device, used, fixtures, tmp_path, monkeypatch, gpus
):
    from bridging_plugin.training.experiments import Run

    monkeypatch.setattr("bridging_plugin.training.runs.train", lambda *_: SHIPPED["fast"])
    config = {"dataset_reader": {"type": "gumbridge"}, "trainer": {"cuda_device": device}}
    config["validation_data_path"] = str(fixtures / "gumbridge/dev")
    run = Run(config, tmp_path, 1, 0, "dev")
    run.execute(None)
    assert (run.error, gpus.used) == (None, used)


def test_bfloat16_is_asked_of_the_chosen_gpu(monkeypatch):
    current = [0]

    def select(index):
        before, current[0] = current[0], index
        return before

    monkeypatch.setattr(torch.cuda, "_exchange_device", select)
    monkeypatch.setattr(torch.cuda, "_maybe_exchange_device", select)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: current == [1])
    assert [has_bfloat16(torch.device("cuda", n)) for n in (0, 1)] == [False, True]
