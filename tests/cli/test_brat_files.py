"""brat's folders, as an editor or another command meets them."""

import json

import pytest

from bridging_plugin.cli.main import main
from tests.review.samples import boat, save


@pytest.fixture
def folder(tmp_path):
    predicted = save(tmp_path / "predicted.jsonl", boat())
    assert main(["convert", predicted, "--to", "brat", "-o", str(tmp_path / "brat")]) == 0
    return tmp_path / "brat"


def test_an_editors_final_newline_confirms_no_link(folder, capsys):
    with (folder / "boat.txt").open("a") as file:
        file.write("\n")
    assert main(["convert", str(folder), "--to", "jsonl"]) == 0
    links = json.loads(capsys.readouterr().out)["bridging"]
    assert [(link["score"], link.get("confirmed_by")) for link in links] == [
        (0.25, None),
        (0.15, None),
    ]


def test_an_annotation_file_is_not_replaced_by_another_format(folder):
    annotation, source = folder / "boat.ann", folder.with_name("predicted.jsonl")
    before = annotation.read_bytes()
    assert main(["convert", str(source), "--to", "jsonl", "-o", str(annotation)]) == 1
    assert annotation.read_bytes() == before
