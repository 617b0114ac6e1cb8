"""`bridging review` through the Batch API's files, and the benchmark that reads their answers."""

import json
import runpy
from pathlib import Path

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.review.revision import Review
from tests.conftest import ROOT
from tests.review.samples import boat, links_of, result, save

MAST, QUAY = Review([boat()]).questions
ANSWERS = result(QUAY, "N") + result(MAST, "B")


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
        (name, "POST", "/v1/chat/completions") for name in (MAST, QUAY)
    ]
    body = lines[0]["body"]
    assert (body["model"], body["temperature"]) == ("m", 0)
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    assert "Links: 4. Questions: 2.\nTo ask: 2, in about " in capsys.readouterr().err


@pytest.mark.parametrize("answers", [ANSWERS, "\ufeff" + ANSWERS.replace("\n", "\r\n\r\n")])
def test_answers_in_any_order(answers, capsys):
    assert read(answers) == 0
    assert links_of(output()) == [("The mast", "it")]
    assert output().bridging[0].chosen_by == "judge-1"
    assert "0 confirmed, 1 changed, 1 removed" in capsys.readouterr().err


def test_errors_gaps_and_strangers_are_counted(capsys):
    expired = {"custom_id": MAST, "response": None, "error": {"code": "batch_expired"}}
    assert read(json.dumps(expired) + "\n" + result("other", "A")) == 0
    assert output().to_json() == boat().to_json()
    messages = capsys.readouterr().err
    assert "1 failed, 1 unanswered" in messages
    assert "other questions, passed over: 1" in messages


def test_a_second_file_fills_gaps_and_its_failures_undo_nothing(capsys):
    Path("b.jsonl").write_text(result(MAST, "A", status=500) + result(QUAY, "A"))
    assert read(ANSWERS, "--read-answers", "b.jsonl") == 0
    assert links_of(output()) == [("The mast", "it"), ("the quay", "it")]
    assert "contradict an earlier one, and replace it: 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (ANSWERS + '{"custom_id": "x", "resp', "a.jsonl:3: not a line of a batch's results"),
        ('{"custom_id": "x", "body": {}}', "a.jsonl:1: there is no 'response' or 'error'"),
        (ANSWERS.encode("utf-16"), "a.jsonl:1: this is not UTF-8"),
        (result("other", "A"), "no answer to any of these questions"),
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
    document.bridging[0].alternatives = None
    assert main(["review", save(Path("in.jsonl"), document), "--dry-run"]) == 0
    assert "kept or removed: 1; predict with --alternatives" in capsys.readouterr().err


def test_the_benchmark_recomputes_a_gain_and_owns_up_to_gaps(capsys):
    benchmark = runpy.run_path(str(ROOT / "benchmarks/review.py"))["main"]
    gold = boat()
    gold.bridging[0].antecedent = gold.mentions[1]
    save(Path("gold.jsonl"), gold)
    Path("a.jsonl").write_text(result(MAST, "B") + result(QUAY, "B"))
    arguments = ["gold.jsonl", "in.jsonl", "--answers", "kept.tsv", "--own-threshold", "0.1"]
    benchmark([*arguments, "--record", "a.jsonl"])
    report = capsys.readouterr().out
    assert report.splitlines()[-1].split()[-5:] == ["2", "2", "100.0", "100.0", "+50.0"]
    assert "INCOMPLETE" not in report

    header, *rows = Path("kept.tsv").read_text().splitlines()
    assert header.startswith("# Model-labelled by judge-1.")
    assert sorted(rows) == sorted([f"{MAST}\tB", f"{QUAY}\tB"])
    Path("kept.tsv").write_text(f"{QUAY}\tB\n")
    benchmark(arguments)
    assert "INCOMPLETE: 1 lack an answer" in capsys.readouterr().out
