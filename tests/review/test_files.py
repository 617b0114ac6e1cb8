"""`bridging review` through the Batch API's files, and the benchmark that reads their answers."""

import json
import runpy
from pathlib import Path

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.review import batch
from tests.conftest import ROOT
from tests.review.samples import boat, links_of, only_passage, reply, result, save

ID = only_passage(boat()).id
ANSWERS = result(ID, reply("Q2 N", "Q1 B"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in.jsonl", boat())


def read(answers, *options):
    Path("a.jsonl").write_bytes(answers if isinstance(answers, bytes) else answers.encode())
    return main(["review", "in.jsonl", "--read-answers", "a.jsonl", "-o", "out.jsonl", *options])


def output():
    return next(read_documents("out.jsonl"))


def test_questions_are_batch_requests_and_a_repeated_document_is_asked_once(capsys):
    save(Path("in.jsonl"), boat(), boat("again"))
    options = ["--model", "m", "--parameters", '{"temperature": 0}']
    assert main(["review", "in.jsonl", "--write-questions", "q.jsonl", *options]) == 0
    lines = [json.loads(line) for line in Path("q.jsonl").read_text().splitlines()]
    assert [(line["custom_id"], line["method"], line["url"]) for line in lines] == [
        (ID, "POST", "/v1/chat/completions")
    ]
    body = lines[0]["body"]
    assert (body["model"], body["temperature"]) == ("m", 0)
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    assert "Questions: 2.\nRequests: 1, in about " in capsys.readouterr().err


@pytest.mark.parametrize("answers", [ANSWERS, "\ufeff" + ANSWERS.replace("\n", "\r\n\r\n")])
def test_answers_are_read(answers, capsys):
    assert read(answers) == 0
    assert links_of(output()) == [("The mast", "it")]
    assert output().bridging[0].chosen_by == "judge-1"
    assert "1 changed, 1 doubted. Links left out: 1." in capsys.readouterr().err


@pytest.mark.parametrize("limit", ["MOST_REQUESTS", "MOST_BYTES"])
def test_a_batch_past_a_limit_is_split(limit, monkeypatch, capsys):
    save(Path("in.jsonl"), *(boat(owner=f"Ana{number}") for number in range(5)))
    command = ["review", "in.jsonl", "--model", "m", "--write-questions"]
    assert main([*command, "whole.jsonl"]) == 0
    whole = Path("whole.jsonl").read_text()
    monkeypatch.setattr(batch, limit, 2 if limit == "MOST_REQUESTS" else len(whole) // 2)
    assert main([*command, "q.jsonl"]) == main([*command, "q.jsonl"]) == 0
    parts = [Path(name).read_text() for name in ("q.jsonl", "q-2.jsonl", "q-3.jsonl")]
    assert ([part.count("\n") for part in parts], "".join(parts)) == ([2, 2, 1], whole)
    assert "q.jsonl to q-3.jsonl" in capsys.readouterr().err


def test_errors_gaps_and_strangers_are_counted(capsys):
    save(Path("in.jsonl"), boat(), boat(owner="Eva"))
    expired = {"custom_id": ID, "response": None, "error": {"code": "batch_expired"}}
    assert read(json.dumps(expired) + "\n" + result("other", "Q1 A")) == 1
    assert output().to_json() == boat().to_json()
    messages = capsys.readouterr().err
    assert "batch_expired" in messages and "2 failed, 2 unanswered" in messages
    assert "other passages, passed over: 1" in messages


def test_a_second_file_fills_gaps_and_its_failures_undo_nothing(capsys):
    Path("b.jsonl").write_text(result(ID, "Q1 A", status=500) + result(ID, "Q2 A"))
    assert read(ANSWERS, "--read-answers", "b.jsonl", "--threshold", "0") == 0
    assert links_of(output()) == [("The mast", "it"), ("the quay", "it")]
    assert "contradict an earlier one, and replace it: 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (ANSWERS + '{"custom_id": "x", "resp', "a.jsonl:2: not a line of a batch's results"),
        ('{"custom_id": "x", "body": {}}', "a.jsonl:1: there is no 'response' or 'error'"),
        (ANSWERS.encode("utf-16"), "a.jsonl:1: this is not UTF-8"),
        (result("other", "A"), "no answer to any of these questions"),
        (result("940cb964da663264", "A"), "a.jsonl:1: this answers a request about a single link"),
    ],
)
def test_a_bad_file_of_answers_leaves_the_output_whole(answers, message, capsys):
    Path("out.jsonl").write_text("earlier")
    assert read(answers) == 1
    assert message in capsys.readouterr().err
    assert Path("out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model m --write-questions in.jsonl", "is an input too"),
        ("--model m --write-questions a.jsonl", "holds a batch's results"),
        ("--read-answers a.jsonl -o a.jsonl", "is an input too"),
        ("--write-questions q.jsonl", "name the language model"),
        ("--model m --write-questions q.jsonl -o out.jsonl", "writes no documents"),
    ],
)
def test_refusals(options, message, capsys):
    Path("a.jsonl").write_text(ANSWERS)
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert main(["review", "in.jsonl", *options.split()]) == 1
    assert message in capsys.readouterr().err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_links_without_alternatives_are_pointed_out(capsys):
    document = boat()
    document.bridging[0].alternatives = document.bridging[1].alternatives = None
    assert main(["review", save(Path("in.jsonl"), document), "--dry-run"]) == 0
    assert "confirmed or doubted; predict with" in capsys.readouterr().err


def test_the_benchmark_records_spans_recomputes_a_gain_and_owns_up_to_gaps(monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    benchmark = runpy.run_path(str(ROOT / "benchmarks/review.py"))["main"]
    gold, kept = boat(), ["--answers", "kept.tsv"]
    gold.bridging[0].antecedent = gold.mentions[1]
    save(Path("gold.jsonl"), gold)
    Path("a.txt").write_text(f"{ID}\nQ1 B\n")
    benchmark(["record", "in.jsonl", "a.txt", *kept])
    assert "lacks a usable answer to 2" in capsys.readouterr().out

    Path("b.txt").write_text(f"{ID}\nQ2 B?\n")
    benchmark(["record", "in.jsonl", "a.txt", "b.txt", "--labeller", "judge", *kept])
    lines = Path("kept.tsv").read_text().splitlines()
    assert lines[0] == "# Model-labelled by judge."
    assert lines[-1] == "boat\tbridging\t12-14>7-8 15-17>9-11?"

    benchmark(["score", "gold.jsonl", "in.jsonl", "--own-threshold", "0.1", *kept])
    rows = capsys.readouterr().out.splitlines()
    row = next(row for row in rows if row.startswith("Reviewed, at 0.1 "))
    assert row.split()[-5:] == ["2", "2", "100.0", "100.0", "+50.0"]
