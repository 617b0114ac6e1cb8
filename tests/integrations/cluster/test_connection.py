import os
import socket
import sys

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.errors import BridgingError
from bridging_plugin.integrations.cluster.connection import connect


def test_without_ray_there_is_one_message(monkeypatch, allennlp, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert main(["predict", "--text", "Rain.", "-o", str(tmp_path), "--ray"]) == 1
    errors = capsys.readouterr().err
    assert errors.startswith("bridging: error: --ray needs Ray")
    assert errors.count("\n") == 1
    config = "training_config/arrau.jsonnet"
    for command in (["cross-validate", config], ["tune", config], ["reproduce", "arrau"]):
        with pytest.raises(SystemExit, match="--ray needs Ray"):
            allennlp(*command, "-s", tmp_path, "--ray")


def test_an_untested_ray_starts_no_cluster_and_leaves_the_environment_alone(monkeypatch):
    import ray

    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("a cluster was started"))
    monkeypatch.setattr(
        "bridging_plugin.integrations.cluster.connection.version", lambda name: "2.99.0"
    )
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    before = dict(os.environ)
    with pytest.raises(BridgingError, match="Ray 2.99.0 .* pip install"), connect("local"):
        pass
    assert dict(os.environ) == before


def test_an_input_is_not_taken_for_an_address(capsys):
    with pytest.raises(SystemExit):
        main(["predict", "--ray", "texts/", "-o", "out"])
    assert "put --ray after it" in capsys.readouterr().err


def test_a_dead_address_is_one_line():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # Ours, and not listening.
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(BridgingError, match=f"^{address}: cannot join .*$"), connect(address):
            pass
