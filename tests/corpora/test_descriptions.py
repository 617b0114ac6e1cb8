"""All that a corpus needs follows from its description."""

import json
import os
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

from bridging_plugin.corpora import CORPORA, Corpus
from bridging_plugin.formats import READABLE
from tests.conftest import ROOT

MODULE = """
from pathlib import Path

from bridging_plugin import Document
from bridging_plugin.corpora import Corpus

FABLES = Corpus(
    name="fables",
    format="fables",
    variable="FABLES_DIR",
    repository={repository!r},
    root="texts",
    files=("*.fable",),
)


def recognises(path):
    return any(path.glob("*.fable"))


def read(source, name):
    for file in Path(source.name).glob("*.fable"):
        yield Document(file.stem, [file.read_text().split()])
"""


@pytest.mark.parametrize("name", CORPORA)
def test_a_description_is_read_as_its_module_has_it(name):
    corpus = CORPORA[name]
    module = import_module(f"bridging_plugin.corpora.{corpus.module}")
    written = [value for value in vars(module).values() if isinstance(value, Corpus)]
    assert corpus._replace(module="") in written
    assert {other.name for other in written} <= CORPORA.keys()
    assert corpus.format in READABLE


def test_one_new_module_gives_a_download_a_variable_and_a_name(tmp_path):
    def run(*command, **variables):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)} | variables
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    unneeded = shutil.ignore_patterns("pretrained", "systems")
    for folder in ("bridging_plugin", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=unneeded)
    upstream = tmp_path / "upstream"
    (upstream / "texts").mkdir(parents=True)
    (upstream / "texts/fox.fable").write_text("A fox ran")
    git = ["git", "-C", upstream, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a fable"]):
        run(*git, *arguments)
    module = MODULE.format(repository=upstream.as_uri())
    (tmp_path / "bridging_plugin/corpora/fables.py").write_text(module)

    fetch = sys.executable, "-ES", "scripts/fetch_data.py", "--only", "fables"
    assert "which FABLES_DIR names" in run(*fetch, FABLES_DIR="upstream")
    assert "1 files in" in run(*fetch)
    main = "from bridging_plugin.cli.main import main; main()"
    for named in (["--from", "fables"], []):
        record = run(sys.executable, "-c", main, "convert", "data/fables", "--to", "jsonl", *named)
        assert json.loads(record)["sentences"] == [["A", "fox", "ran"]]
