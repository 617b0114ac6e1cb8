import json
from pathlib import Path

import pytest

from bridging_plugin.cli.main import main

ROW = "\t_\t_\t_\t_\t_\t_\t_\t"
FILES = {
    "a.txt": "Ana rowed.",
    "b.csv": "text\nThe mast fell.\n",
    "c.jsonl": '{"id": "own", "text": "Hi"}\n',
    "e.conllu": f"1\tHi{ROW}_\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("d").mkdir()
    for name, content in FILES.items():
        Path("d", name).write_text(content)
    Path("link.txt").symlink_to("d/a.txt")


def contents():
    return {file.name: file.read_text() for file in Path("d").iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "predict d/a.txt -o d/a.txt",
        "predict d/b.csv -o d/../d/b.csv",
        "predict d/a.txt -o link.txt",
        "predict d/a.txt --model d/e.conllu -o d/e.conllu",
        "convert d/c.jsonl --to conll -o d/c.jsonl",
        "convert d/c.jsonl d/a.txt -o d/a.txt",
        "convert d -o d/a.txt",
        "convert d -o d/b.csv",
        "convert d -o d/c.jsonl",
        "convert d -o d/e.conllu",
    ],
)
def test_an_input_is_never_lost(command, capsys):
    assert main(command.split()) == 1
    assert "write to another file" in capsys.readouterr().err
    assert contents() == FILES


def test_nor_through_the_standard_streams(monkeypatch):
    with Path("d/a.txt").open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert main(["convert", "-", "-o", "d/a.txt"]) == 1
    with Path("d/c.jsonl").open("a") as stream, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", stream)
        assert main(["convert", "d/c.jsonl", "--to", "jsonl"]) == 1
    assert contents() == FILES


@pytest.mark.parametrize(("name", "text"), [("c.jsonl", '"own"'), ("e.conllu", "1\tHi")])
def test_in_place_is_fine_where_the_output_holds_the_input(name, text):
    assert main(["convert", f"d/{name}", "-o", f"d/{name}"]) == 0
    assert text in contents()[name] != FILES[name]


@pytest.mark.parametrize(
    ("name", "more"), [("c.jsonl", "{broken\n"), ("e.conllu", f"1.1\t_{ROW}Entity=(e1)\n")]
)
def test_but_not_if_something_is_left_out(name, more, capsys):
    Path("d", name).write_text(FILES[name] + more)
    assert main(["convert", f"d/{name}", "-o", f"d/{name}", "--skip-bad"]) == 1
    assert "would lose something" in capsys.readouterr().err
    assert contents()[name] == FILES[name] + more


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "txt", "conllu", "conll", "ua"])
def test_an_output_in_an_input_folder_is_the_same_twice(suffix):
    results = []
    for _ in range(2):
        assert main(["convert", "d", "-o", f"d/links.{suffix}"]) == 0
        results.append(contents())
    assert results[0] == results[1]


def test_lists_of_links_are_not_taken_for_texts(capsys):
    for name in ("d/links.csv", "d/links.txt"):
        main(["convert", "d", "-o", name])
    capsys.readouterr()
    main(["stats", "d", "--json"])
    output, messages = capsys.readouterr()
    assert json.loads(output)["documents"] == len(FILES)
    assert "(links.csv, links.txt)" in messages


@pytest.mark.parametrize("output", ["d/c.jsonl", "link.txt", "d/new.csv", "gold.jsonl"])
@pytest.mark.parametrize(
    "command",
    ["pairs d --to csv -o", "score d d -o", "review d --model judge --write-questions"],
)
def test_a_report_replaces_no_source_or_annotation_and_joins_no_source(
    annotated, command, output, capsys
):
    before = annotated()
    assert main([*command.split(), output]) == 1
    assert "write to another file" in capsys.readouterr().err
    assert (annotated(), contents()) == (before, FILES)


def linked(**link):
    mentions = [{"start": 0, "end": 1}, {"start": 1, "end": 2}]
    record = {"id": "a", "sentences": [["boat", "mast"]], "mentions": mentions}
    return json.dumps(record | {"bridging": [{"anaphor": 1, "antecedent": 0, **link}]}) + "\n"


@pytest.fixture
def annotated():
    Path("answers").touch()
    Path("gold.jsonl").write_text(linked())
    Path("guess.jsonl").write_text(linked(score=0.3))
    Path("kept.jsonl").write_text(linked(score=0.3, confirmed_by="person"))
    assert main(["convert", "gold.jsonl", "-o", "gold.conllu"]) == 0
    return lambda: {file.name: file.read_text() for file in Path().glob("*.*")}


@pytest.mark.parametrize(
    "command",
    [
        "predict gold.jsonl -o gold.jsonl",
        "predict gold.conllu --gold-mentions -o gold.conllu",
        "predict guess.jsonl -o guess.jsonl",
        "predict d/a.txt -o gold.jsonl",
        "predict d/a.txt -o gold.conllu",
        "predict gold.jsonl -o kept.jsonl",
        "convert guess.jsonl --threshold 0.5 -o guess.jsonl",
        "convert guess.jsonl -o gold.jsonl",
        "convert kept.jsonl --to csv -o gold.jsonl",
        "review guess.jsonl --read-answers answers -o guess.jsonl",
        "review guess.jsonl --read-answers answers -o kept.jsonl",
    ],
)
def test_annotation_is_never_lost(annotated, command, capsys):
    before = annotated()
    assert main(command.split()) == 1
    assert "annotation" in capsys.readouterr().err
    assert annotated() == before


@pytest.mark.parametrize(
    "command",
    [
        "convert guess.jsonl --threshold 0.2 -o guess.jsonl",
        "convert kept.jsonl --threshold 0.5 -o kept.jsonl",
        "convert kept.jsonl -o gold.jsonl",
        "convert gold.jsonl -o guess.jsonl",
    ],
)
def test_but_it_may_be_rewritten_or_corrected(annotated, command):
    assert main(command.split()) == 0
    assert len(json.loads(annotated()[command.split()[-1]])["bridging"]) == 1


def test_a_format_that_drops_annotation_must_be_named(annotated, capsys):
    assert main(["convert", "gold.jsonl", "-o", "x.conll"]) == 1
    assert "cannot hold bridging links" in capsys.readouterr().err
    assert "x.conll" not in annotated()
    assert main(["convert", "gold.jsonl", "--to", "conll", "-o", "x.conll"]) == 0
    assert "warning: conll cannot hold bridging links" in capsys.readouterr().err


def chain(links=(), keys=None, **mention):
    """A line with two coreferent mentions."""
    mentions = [
        {"start": at, "end": at + 1, "entity": 0} | {k: v(at) for k, v in mention.items()}
        for at in (0, 1)
    ]
    record = {"sentences": [["Ana", "herself"]], "mentions": mentions, "bridging": list(links)}
    return json.dumps(record | (keys or {})) + "\n"


SCORED = [{"anaphor": 1, "antecedent": 0, "score": 0.5}]
GUESSED = {"head": int, "head_guessed": lambda _: True}


@pytest.mark.parametrize(
    ("stored", "is_a_persons"),
    [
        (chain(), True),
        (chain(keys={"split_antecedents": []}, head=int), True),
        (chain(SCORED, **GUESSED) + chain(), True),
        (chain(**GUESSED), False),
        (chain(coreference_score=lambda _: 0.5), False),
        (chain(head=int), False),  # Predicted for given mentions with heads.
        (chain() + chain(SCORED), False),  # Version 1 guessed no heads.
    ],
)
def test_coreference_without_links_is_kept_unless_a_model_made_it(stored, is_a_persons, capsys):
    Path("old.jsonl").write_text(stored)
    assert main(["convert", "d/c.jsonl", "-o", "old.jsonl"]) == is_a_persons
    assert ("holds a person's annotation" in capsys.readouterr().err) == is_a_persons
    assert (Path("old.jsonl").read_text() == stored) == is_a_persons


@pytest.mark.parametrize(("new", "status"), [(chain(), 0), (chain() + chain(SCORED), 1)])
def test_a_persons_coreference_makes_way_only_for_a_persons(new, status):
    Path("old.jsonl").write_text(chain())
    Path("new.jsonl").write_text(new)
    assert main(["convert", "new.jsonl", "-o", "old.jsonl"]) == status


def test_the_link_table_says_that_it_lacks_a_records_keys(capsys):
    Path("new.jsonl").write_text(chain(SCORED, {"product": "K7"}))
    assert main(["convert", "new.jsonl", "-o", "links.csv"]) == 0
    assert "cannot hold a record's own keys: join them by document_id" in capsys.readouterr().err
