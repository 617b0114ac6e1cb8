import json

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.core.document import BridgingLink, Document, Mention, SplitAntecedent
from bridging_plugin.formats import write_documents


@pytest.fixture
def document():
    statuses = ["new", "bridging", "comparative", "mediated/bridging", "accessible", "bridging"]
    entities = [0, 1, 2, 1, 3, 4]
    m = [Mention(n, n + 1, *pair) for n, pair in enumerate(zip(entities, statuses, strict=True))]
    scored = [(1, 0, 0.5), (1, 2, 0.1), (2, 0, 0.49), (3, 0, 0.2), (4, 0, 0.2), (5, 0, None)]
    links = [BridgingLink(m[a], m[b], score=score) for a, b, score in scored]
    splits = [SplitAntecedent(m[4], m[:2])]
    return Document("d", [list("abcdef")], mentions=m, bridging=links, split_antecedents=splits)


def test_statuses_follow_the_links_that_remain(document):
    before = repr(document)
    kept = document.above(0.5)
    assert [(link.anaphor.text, link.score) for link in kept.bridging] == [("b", 0.5), ("f", None)]
    statuses = [mention.status for mention in kept.mentions]
    assert statuses == ["new", "bridging", "new", "old", "accessible", "bridging"]
    assert [m.text for m in kept.split_antecedents[0].antecedents] == ["a", "b"]
    assert repr(document) == before


def test_an_unannotated_layer_stays_so():
    assert Document("d", [["a"]]).above(0.5).bridging is None


def test_convert_takes_a_threshold(document, tmp_path, capsys):
    with (tmp_path / "a.jsonl").open("w") as stream:
        write_documents([document], stream, "jsonl")
    command = ["convert", str(tmp_path / "a.jsonl"), "--to", "jsonl", "--threshold"]
    assert main([*command, "0.3"]) == 0
    links = json.loads(capsys.readouterr().out)["bridging"]
    assert [link.get("score") for link in links] == [0.5, 0.49, None]
    with pytest.raises(SystemExit):
        main([*command, "30"])
