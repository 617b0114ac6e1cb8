import json

from bridging_plugin.cli.main import main


def test_json(fixtures, capsys):
    assert main(["stats", "--json", str(fixtures / "gumbridge/dev")]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "documents": 2,
        "sentences": 6,
        "tokens": 25 + 22,
        "mentions": 9 + 8,
        "entities": 7 + 6,
        "anaphors": 4,
        "links": 4,
        "split_antecedents": 1,
        "status": {
            "new": 7,
            "old": 4,
            "bridging": 3,
            "aggregate": 1,
            "accessible": 1,
            "comparative": 1,
        },
        "link_types": {"entity-meronomy": 2, "comparison-relative": 1, "entity-associative": 1},
    }


def test_an_anaphor_with_two_antecedents_counts_once(tmp_path, capsys):
    record = {
        "sentences": [["a", "b", "c"]],
        "mentions": [{"start": token, "end": token + 1, "status": "new"} for token in range(3)],
        "bridging": [{"anaphor": 2, "antecedent": 0}, {"anaphor": 2, "antecedent": 1}],
    }
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    assert main(["stats", str(tmp_path / "a.jsonl")]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert rows[4:7] == [["entities", "0"], ["anaphors", "1"], ["links", "2"]]
    assert rows[-2:] == [["mentions", "by", "status"], ["new", "3"]]


def test_a_warning_that_many_files_give_is_shown_once(tmp_path, capsys):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("A boat. The mast.")
        marks = "T1\tMention 0 6\tA boat\nT2\tMention 8 16\tThe mast\nR1\tPartOf Arg1:T2 Arg2:T1\n"
        (tmp_path / f"{name}.ann").write_text(marks)
    assert main(["stats", str(tmp_path), "--from", "brat"]) == 0
    assert capsys.readouterr().err.count("the relation 'PartOf' is taken for") == 1
