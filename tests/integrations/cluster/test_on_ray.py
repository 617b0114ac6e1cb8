"""The commands on a real cluster, which these tests start on the loopback and share."""

import json
import os
import secrets
import signal
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import pytest
import torch

from bridging_plugin import Resolver, Reviewer
from bridging_plugin.formats import read_documents
from bridging_plugin.integrations.cluster import prediction
from bridging_plugin.integrations.cluster.connection import LOCAL, connect
from tests.conftest import ROOT
from tests.mock_reviewer import KEY, review_server  # noqa: F401
from tests.training.conftest import small, trained_folders  # noqa: F401

CONFIG = "training_config/ablations/no_pretraining.jsonnet"


@pytest.fixture(scope="module", autouse=True)
def cluster():
    """With one thread everywhere, since the number of threads can change how sums are rounded."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # Or Ray saves one in the home folder.
        patch.setenv("BRIDGING_CORPUS", "arrau")
        patch.setenv("BRIDGING_REVIEW_KEY", KEY)
        patch.setenv("OMP_NUM_THREADS", "1")
        with connect(LOCAL):
            yield
    torch.set_num_threads(threads)


def test_the_cluster_stays_on_this_machine():
    import psutil  # Ray brings its own.

    processes = psutil.Process().children(recursive=True)
    commands = " ".join(word for process in processes for word in process.cmdline())
    assert "gcs_server" in commands
    assert "dashboard.py" not in commands  # It would ask the clouds' metadata addresses.
    sockets = [found for process in processes for found in process.net_connections("inet")]
    hosts = {ip_address(end.ip) for found in sockets for end in (found.laddr, found.raddr) if end}
    assert {(getattr(host, "ipv4_mapped", None) or host).is_loopback for host in hosts} == {True}


def test_a_killed_worker_loses_and_repeats_no_document(predict, texts, tmp_path, monkeypatch):
    log, out = tmp_path / "log", tmp_path / "out"

    class Mortal:
        """The first to annotate shard 2 is killed before it can reply."""

        def __init__(self, *arguments):
            self.worker = prediction.Worker(*arguments)  # The real one, in the worker's process.

        def __call__(self, batch):
            replies = self.worker(batch)
            for number in (prediction.unpack(own).number for own in batch[prediction.COLUMN]):
                with log.open("a") as file:
                    file.write(json.dumps([number, os.getpid()]) + "\n")
                if number == 2 and log.read_text().count("[2,") == 1:
                    os.kill(os.getpid(), signal.SIGKILL)
            return replies

    monkeypatch.setattr(prediction, "Worker", Mortal)
    inputs = texts, "--context-column", "genre", "--context-column", "id"
    assert predict(*inputs, "-o", out, "--ray", "--jobs", 2) == (0, "", "")

    numbers, processes = zip(*map(json.loads, log.read_text().splitlines()), strict=True)
    assert sorted(numbers) == [0, 1, 2, 2, 3, 4]
    assert len(set(processes)) > 1
    shards = [file.read_text() for file in sorted(out.glob("part-*"))]
    found = [json.loads(line) for shard in shards for line in shard.splitlines()]
    for link in (link for record in found for link in record["bridging"]):
        link["score"] = pytest.approx(link["score"], abs=1e-4)  # The workers' batches are larger.
    assert len(found) == 14
    assert all({"invented", r["id"]} <= set(r["given_context"]["text"].split()) for r in found)
    assert list(map(json.loads, predict(*inputs)[1].splitlines())) == found


def test_a_shard_whose_review_failed_keeps_its_links_and_is_made_again(
    review_server,  # noqa: F811
    predict,
    tmp_path,
    monkeypatch,
):
    import ray

    # The tiny model is sure of its links, so that by default there would be no question.
    monkeypatch.setattr("bridging_plugin.cli.models.Reviewer", partial(Reviewer, ask_below=1))
    v1 = ROOT / "tests/release/v1"
    model, encoder = v1 / "cascade.tar.gz", v1.parent / "encoder"
    text = "Omar rented a cabin with his sister. The door was stuck, so they pushed it."
    options = ["--text", text, "--model", model, "--encoder", encoder, "--threads", 1]
    options += ["--review-url", review_server.url, "--review-model", "judge"]

    def run():
        status, _, messages = predict(*options, "-o", tmp_path, "--ray")
        (document,) = read_documents(tmp_path)
        return status, messages, document

    review_server.status = 418  # Unlike 500, this is not tried again.
    status, messages, document = run()
    assert status == 1 and "status 418" in messages and "without an answer" in messages
    plain = Resolver.load(model, encoder=encoder)(text).bridging
    assert [k.anaphor.text for k in document.bridging] == [k.anaphor.text for k in plain] != []
    review_server.status = 200
    for _ in range(2):
        status, _, document = run()
        assert status == 0 and "judge" in json.dumps(document.to_json())
    assert review_server.keys == [f"Bearer {KEY}"] * 2
    logs = Path(ray._private.worker._global_node.get_logs_dir_path())
    files = [file for folder in (tmp_path, logs) for file in folder.rglob("*") if file.is_file()]
    assert not [file for file in files if KEY.encode() in file.read_bytes()]


def test_cross_validation_gives_the_results_of_one_process(
    allennlp,
    trained_folders,  # noqa: F811
    small,  # noqa: F811
    tmp_path,
):
    def results(folder, *more):
        options = ["--seeds", 2, "-o", json.dumps(small), "-s", folder, *more]
        allennlp("cross-validate", CONFIG, *options)
        return {file.relative_to(folder): file.read_text() for file in folder.rglob("test-*")}

    on_ray = results(tmp_path / "ray", "--ray")
    # Two seeds' predictions, each with its data's digest, and two summaries.
    assert (len(on_ray), trained_folders) == (6, [])
    assert on_ray == results(tmp_path / "here")
