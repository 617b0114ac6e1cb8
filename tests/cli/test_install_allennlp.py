import shlex
import subprocess
import sys

import pytest

from bridging_plugin.cli.main import main


@pytest.fixture
def pip(monkeypatch):
    """Stands in for pip: records its commands, and exits with `status`."""

    def run(command):
        run.commands.append(command)
        return subprocess.CompletedProcess(command, run.status)

    run.commands, run.status = [], 0
    monkeypatch.setattr(subprocess, "run", run)
    return run


def test_it_installs_the_real_dependencies_and_then_allennlp_alone(pip):
    assert main(["install-allennlp"]) == 0
    first, second = pip.commands
    assert first[:4] == second[:4] == [sys.executable, "-m", "pip", "install"]
    assert {"fairscale==0.4.13", "lmdb", "tqdm>=4.66"} <= set(first)
    assert not [word for word in first[4:] if word.startswith(("ray", "pytest", "bridging"))]
    assert "--no-deps" not in first
    assert second[-2:] == ["--no-deps", "allennlp==2.10.1"]


def test_a_dry_run_prints_what_a_real_one_runs(pip, capsys):
    main(["install-allennlp", "--dry-run"])
    assert pip.commands == []
    printed = list(map(shlex.split, capsys.readouterr().out.splitlines()))
    main(["install-allennlp"])
    assert printed == pip.commands


def test_it_stops_when_pip_fails(pip, capsys):
    pip.status = 1
    assert main(["install-allennlp"]) == 1
    assert len(pip.commands) == 1
    assert capsys.readouterr().err.startswith("bridging: error: pip failed")


def test_without_pip_it_names_the_remedy(pip, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pip", None)
    assert main(["install-allennlp"]) == 1
    assert pip.commands == []
    assert "-m ensurepip" in capsys.readouterr().err
