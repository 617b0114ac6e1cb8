"""`bridging predict` with a context, with alternatives, and at the end of a pipe."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.cli.predict import bursts
from bridging_plugin.errors import InputError
from tests.conftest import ROOT

V1 = ROOT / "tests/release/v1"
PREDICT = [
    "predict",
    "--model",
    str(V1 / "cascade.tar.gz"),
    "--encoder",
    str(V1.parent / "encoder"),
]


@pytest.fixture
def predict(capsys):
    def run(*arguments):
        status, (out, err) = main([*PREDICT, *map(str, arguments)]), capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", "text,Product\nThe lid broke.,a kettle\nRain.,\n"),
        (
            "in.jsonl",
            '{"text": "The lid broke.", "product": "a kettle"}\n{"text": "Rain.", "product": null}',
        ),
    ],
    ids=["csv", "jsonl"],
)
def test_a_column_or_key_gives_each_text_its_context(predict, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    _, (first, second), _ = predict(tmp_path / name, "--context-column", "product")
    assert (first["text"], first["given_context"]["text"]) == ("The lid broke.", "a kettle")
    assert "given_context" not in second
    status, _, errors = predict(tmp_path / name, "--context-column", "maker")
    assert status == 1 and f"{name}:" in errors and "no column or key 'maker'" in errors


def contexts(records):
    return [record.get("given_context", {}).get("text") for record in records]


def lines(folder, *records):
    text = "".join(json.dumps({"text": "The lid broke."} | record) + "\n" for record in records)
    (folder / "in.jsonl").write_text(text)
    return folder / "in.jsonl"


def test_columns_are_joined_and_records_without_them_counted(predict, tmp_path):
    records = [{}, {"name": "K7", "kind": "Pots"}, {"name": 4100, "kind": None}, {"kind": "pan"}]
    options = ["--context-column", "kind", "--context-column", "name"]
    status, found, errors = predict(lines(tmp_path, *records), *options)
    assert (status, contexts(found)) == (0, [None, "the K7 pot", "4100", "the pan"])
    assert "'kind' is empty or missing in 2 of 4 documents" in errors


def test_a_misspelt_column_stops_at_the_first_row(predict, tmp_path):
    (tmp_path / "in.csv").write_text("text;Product\nRain.;K7\n")
    options = ["--context-column", "Product", "--context-column", "Kind"]
    status, found, errors = predict(tmp_path / "in.csv", *options)
    assert (status, found) == (1, []) and "in.csv:2: there is no column or key 'Kind'" in errors


def test_a_records_own_context_is_used_and_other_data_under_that_key_passes(predict, tmp_path):
    values = ["a pot", {"page": 7}, 7, " ", "Long. " * 1000]
    status, found, errors = predict(lines(tmp_path, *({"context": value} for value in values)))
    assert (status, contexts(found)) == (0, ["a pot", None, None, None, None])
    assert [record["context"] for record in found] == values
    assert "only passes through (first in" in errors and "in.jsonl:5" in errors


@pytest.mark.parametrize(
    ("options", "context"),
    [
        (["--context", ""], None),
        (["--context", "a pan"], "a pan"),
        (["--context-column", "k"], None),
    ],
)
def test_an_option_comes_before_a_records_own_context(predict, tmp_path, options, context):
    _, found, _ = predict(lines(tmp_path, {"context": "a pot", "k": ""}), *options)
    assert (contexts(found), found[0]["context"]) == ([context], "a pot")


def test_a_tables_column_called_context_is_pointed_out(predict, tmp_path):
    (tmp_path / "in.csv").write_text("text,Context\nRain.,a pot\n")
    _, found, errors = predict(tmp_path / "in.csv")
    assert contexts(found) == [None] and "--context-column context uses it" in errors


def test_alternatives_are_kept_if_asked_for(predict):
    _, records, _ = predict(V1 / "documents.jsonl", "--threshold", 0, "--alternatives", 2)
    assert max(len(link["alternatives"]) for r in records for link in r["bridging"]) == 2


def test_a_line_is_answered_while_the_pipe_is_open(monkeypatch):
    (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
    with (
        os.fdopen(their_in) as stdin,
        os.fdopen(our_in) as answers,
        ThreadPoolExecutor(2) as pool,
        os.fdopen(their_out, "w") as stdout,  # Closed before the pool waits for its reader.
        os.fdopen(our_out, "w") as questions,  # Closed first, which ends a run that hangs.
    ):
        monkeypatch.setattr("sys.stdin", stdin)
        monkeypatch.setattr("sys.stdout", stdout)
        status = pool.submit(main, [*PREDICT, "-", "--skip-bad"])
        for text, rest in (("Rain.", '\n{"text": 5}\n'), ("Snow.", '{"te')):
            questions.write(json.dumps({"text": text}) + "\n" + rest)
            questions.flush()
            assert json.loads(pool.submit(answers.readline).result(120))["text"] == text
        questions.close()
        assert status.result(120) == 0


def test_bursts_keep_the_order_and_raise_an_error_in_its_place():
    def items():
        yield from range(50)
        raise InputError("bad")

    seen = []
    with pytest.raises(InputError):
        for burst in bursts(items()):
            seen.extend(burst)
    assert seen == list(range(50))
