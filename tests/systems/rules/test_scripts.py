"""The script that builds the rules' data, and the one that reports their firings."""

import json
import runpy
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from bridging_plugin.core.document import BridgingLink
from bridging_plugin.systems.rules import RuleResolver


def load(path):
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[3] / path)))


@pytest.fixture(scope="module")
def builder():
    pytest.importorskip("nltk")
    return load("scripts/build_rule_data.py")


def test_root_log_likelihood(builder):
    # The table [[10, 90], [20, 880]], and then the same with its rows swapped.
    assert builder.root_log_likelihood(10, 100, 30, 1000) == pytest.approx(3.556545)
    assert builder.root_log_likelihood(20, 900, 30, 1000) == pytest.approx(-3.556545)


def test_connectivity_keeps_three_prepositions_and_no_negative_score(builder):
    paths = Counter(
        {
            ("door", "of", "house"): 9,
            ("door", "to", "shed"): 9,
            ("door", "into", "hall"): 9,
            ("door", "of", "town"): 1,
            ("door", "at", "night"): 2,
            ("man", "at", "town"): 30,
        }
    )
    found = {other for noun, other in builder.connectivity(paths) if noun == "door"}
    assert found == {"house", "shed", "hall"}


def test_prepositions_seen_once_do_not_crowd_out_a_frequent_one(builder):
    paths = Counter({("door", "of", "house"): 4, ("man", "of", "town"): 90})
    paths.update(("door", rare, "lock") for rare in ("behind", "between", "with"))
    assert ("door", "house") in builder.connectivity(paths)


def test_a_use_with_two_arguments_counts_once(builder, document):
    usage = builder.Usage()
    usage.add(document("her door of Acme//ORG | a door in houses | doors"))
    assert (usage.with_argument["door"], usage.uses["door"]) == (1, 3)
    assert usage.with_organisation == {"door": 1}
    assert usage.paths == {("door", "of", "ORG"): 1, ("door", "in", "house"): 1}


def test_a_held_out_document_is_not_counted_in_another_format(builder, tmp_path):
    text, held_out = tmp_path / "text", tmp_path / "dev"
    text.mkdir()
    held_out.mkdir()
    (held_out / "b.tsv").touch()
    records = [json.dumps({"id": name, "sentences": [["Rain"]]}) for name in "abc"]
    (text / "all.jsonl").write_text("\n".join(records))
    assert [document.id for document in builder.open_text([text], [held_out])] == ["a", "c"]


def test_the_report_tells_a_right_anaphor_from_a_right_link(document):
    benchmark = load("benchmarks/rule_firings.py")
    gold = document("[a car] in [Peru//GPE] | [the bumper] fell | [the king] saw [the mayor]")
    car, _, bumper, king, _ = gold.mentions
    gold = replace(gold, bridging=[BridgingLink(bumper, car), BridgingLink(king, car)])
    report = benchmark.report(benchmark.count_by_rule([gold], RuleResolver("bashi")))
    assert [" ".join(line.split()) for line in report.splitlines()[2:]] == [
        "| political_title | 2 | 1 | 0 | 50.0 | 0.0 |",
        "| meronym | 1 | 1 | 1 | 100.0 | 100.0 |",
        "| all rules | 3 | 2 | 1 | 66.7 | 33.3 |",
        "",
        "recognition: precision 66.7, recall 100.0, f1 80.0",
        "resolution: precision 33.3, recall 50.0, f1 40.0",
    ]
