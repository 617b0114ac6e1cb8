import json

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.integrations.cluster import shards


@pytest.fixture
def predict(tiny_archive, capfd, monkeypatch):
    """Runs `bridging predict`, and returns the status, the output and the errors."""
    monkeypatch.setattr(shards, "BATCHES_PER_SHARD", 1)
    monkeypatch.setattr("bridging_plugin.resolver.DOCUMENTS_PER_BATCH", 3)

    def run(*arguments):
        capfd.readouterr()
        status = main(["predict", "--model", str(tiny_archive), *map(str, arguments)])
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def texts(fixtures, tmp_path):
    """A folder of 14 documents in two files, which make five shards. Some share an id."""
    folder = tmp_path / "texts"
    folder.mkdir()
    lines = [
        json.dumps({"id": document.id, "text": document.text, "genre": "invented"}) + "\n"
        for document in read_documents(fixtures / "gumbridge")
    ]
    (folder / "a.jsonl").write_text("".join(lines))
    (folder / "b.jsonl").write_text("".join(lines[:6]))
    return folder
