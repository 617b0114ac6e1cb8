import json

import pytest

from bridging_plugin.errors import BridgingWarning
from bridging_plugin.formats import read_documents

ROW = "\t_\t_\t_\t_\t_\t_\t_\t"


def read(file, content):
    file.write_text(content)
    with pytest.warns(BridgingWarning, match=f"{file.name}:1: .* given twice is kept once: 2 here"):
        (document,) = read_documents(file)
    return document


def test_conllu(tmp_path):
    relations = "Bridge=e1<e2:part,e1<e2:other|SplitAnte=e1<e2,e1<e2"
    rows = f"1\tvan{ROW}Entity=(e1)\n2\tdoor{ROW}Entity=(e2)|{relations}\n"
    document = read(tmp_path / "a.conllu", rows)
    assert [link.types for link in document.bridging] == [["part", "other"]]
    assert [m.text for m in document.split_antecedents[0].antecedents] == ["van"]


def test_json_keeps_links_that_say_different_things(tmp_path):
    record = {
        "sentences": [["van", "door"]],
        "mentions": [{"start": 0, "end": 1}, {"start": 1, "end": 2}],
        "bridging": [{"anaphor": 1, "antecedent": 0, "rule": rule} for rule in "aab"],
        "split_antecedents": [{"anaphor": 1, "antecedents": [0]}] * 2,
    }
    document = read(tmp_path / "a.jsonl", json.dumps(record))
    assert [link.rule for link in document.bridging] == ["a", "b"]
    assert len(document.split_antecedents) == 1
