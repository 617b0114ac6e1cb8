"""The format that docs/formats.md adds. Registering lasts for a process, so each test has one."""

import re
import subprocess
import sys

import pytest

from tests.conftest import ROOT

BRIDGING = "import sys; from bridging_plugin.cli.main import main; sys.exit(main())"


@pytest.fixture
def run(tmp_path):
    page = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    code = re.search(r"Save this as `one_a_line.py`.*?```\w*\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "one_a_line.py").write_text(code)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.TOK").write_text("Ana rowed .\r\nWhy ?\n")

    def run(*arguments, script=BRIDGING):
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_names_and_extensions_work_wherever_the_flag_stands(run, tmp_path):
    flag = ("--include-package", "one_a_line")
    assert run("convert", "in", "-o", "b.tok", *flag).stderr == ""
    assert (tmp_path / "b.tok").read_text() == "Ana rowed .\nWhy ?\n"
    done = run("convert", "b.tok", "--from", "tokens", "--to", "jsonl", *flag)
    assert '"id": "b"' in done.stdout and '[["Ana", "rowed", "."], ["Why", "?"]]' in done.stdout
    assert "invalid choice: 'tokens'" in run("convert", "in", "--to", "tokens").stderr


def test_python_needs_only_the_import(run):
    script = """import sys
from bridging_plugin.formats import read_documents, write_documents
import one_a_line
write_documents(read_documents("in/a.TOK"), sys.stdout, "tokens")"""
    assert run(script=script).stdout == "Ana rowed .\nWhy ?\n"


def test_faults_are_one_line(run, tmp_path):
    (tmp_path / "in/a.TOK").write_bytes(b"Fine\ncaf\xe9\n")
    (tmp_path / "clash.py").write_text(
        (tmp_path / "one_a_line.py").read_text().replace('"tokens"', '"csv"')
    )
    for package, message in [
        ("one_a_line", "in/a.TOK:2: this is not UTF-8 text"),
        ("absent", "cannot include the package 'absent'"),
        ("clash", "there is a format called 'csv' already"),
    ]:
        done = run("stats", "in", "--include-package", package)
        assert done.stderr.startswith(f"bridging: error: {message}")
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
