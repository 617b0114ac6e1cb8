"""`bridging predict`, and `allennlp predict` beside it."""

import io
import json

import pytest

from bridging_plugin.cli.main import main
from bridging_plugin.formats import read_documents
from bridging_plugin.formats.jsonl import to_json


@pytest.fixture
def predict(tiny_archive, capsys):
    def run(*arguments):
        capsys.readouterr()
        status = main(["predict", "--model", str(tiny_archive), *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def cabin(fixtures):
    return next(read_documents(fixtures / "gumbridge/dev"))


@pytest.fixture
def one_bad_line(tmp_path):
    file = tmp_path / "texts.jsonl"
    file.write_text('{"text": "Rain."}\n\n{"text": 5}\n{"document": "Snow."}\n')
    return file


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_text_a_file_and_standard_input_agree(predict, cabin, tmp_path, monkeypatch):
    (tmp_path / "text.txt").write_text(cabin.text)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(cabin.text.encode())))
    outputs = [
        predict(*given)[1] for given in (["--text", cabin.text], [tmp_path / "text.txt"], [])
    ]
    (first,), (second,), (third,) = map(records, outputs)
    assert first["bridging"] == second["bridging"] == third["bridging"]
    assert len(first["bridging"]) == len(cabin.bridging)


def test_the_text_format_lists_the_links(predict, cabin):
    output = predict("--text", cabin.text, "--to", "text")[1]
    assert all(link.anaphor.text in output for link in cabin.bridging)


@pytest.mark.parametrize("gold_mentions", [False, True])
def test_allennlp_predict_writes_the_same_documents(
    predict, allennlp, tiny_archive, fixtures, tmp_path, gold_mentions
):
    source, target = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    lines = [json.dumps(to_json(d)) for d in read_documents(fixtures / "gumbridge")]
    source.write_text("\ufeff" + "\r\n".join(lines), encoding="utf-8")
    options = ["--predictor-args", json.dumps({"gold_mentions": gold_mentions})]
    allennlp("predict", tiny_archive, source, "--output-file", target, "--batch-size", 3, *options)
    theirs = records(target.read_text())
    ours = records(predict(source, *["--gold-mentions"][:gold_mentions])[1])
    for link in (link for record in ours for link in record["bridging"]):
        link["score"] = pytest.approx(link["score"], abs=1e-4)
    assert len(ours) == 8
    assert theirs == ours


def test_a_bad_record_stops_the_run_after_the_good_ones_before_it(predict, one_bad_line):
    status, output, errors = predict(one_bad_line)
    assert (status, [record["text"] for record in records(output)]) == (1, ["Rain."])
    assert errors.startswith(f"bridging: error: {one_bad_line}:3: ")
    assert errors.count("\n") == 1


def test_skip_bad_goes_on_and_counts(predict, one_bad_line):
    status, output, errors = predict(one_bad_line, "--skip-bad")
    assert (status, [record["text"] for record in records(output)]) == (0, ["Rain.", "Snow."])
    assert "skipped 1 bad document" in errors
    assert "skipped 3 bad documents" in predict(one_bad_line, "--skip-bad", "--gold-mentions")[2]


def test_a_failed_run_leaves_the_output_whole(predict, allennlp, tiny_archive, one_bad_line):
    target = one_bad_line.with_name("out.jsonl")
    target.write_text("precious")
    assert predict(one_bad_line, "-o", target)[0] == 1
    with pytest.raises(SystemExit, match="texts.jsonl:3: "):
        allennlp("predict", tiny_archive, one_bad_line, "--output-file", target)
    assert target.read_text() == "precious"
    assert sorted(target.parent.iterdir()) == [target, one_bad_line]


def test_allennlp_annotates_in_place_but_replaces_no_annotation(allennlp, tiny_archive, tmp_path):
    own, gold = tmp_path / "own.jsonl", tmp_path / "gold.jsonl"
    own.write_text('{"text": "Rain fell."}\n')
    own.chmod(0o600)
    allennlp("predict", tiny_archive, own, "--output-file", own)
    assert "bridging" in records(own.read_text())[0]
    assert own.stat().st_mode & 0o777 == 0o600
    mentions = [{"start": 0, "end": 1}, {"start": 1, "end": 2}]
    links = [{"anaphor": 1, "antecedent": 0}]
    gold.write_text(json.dumps({"text": "boat mast", "mentions": mentions, "bridging": links}))
    for source in gold, own:
        with pytest.raises(SystemExit, match="annotation.*write to another file"):
            allennlp("predict", tiny_archive, source, "--output-file", gold)
    with pytest.raises(SystemExit, match="write to another file"):
        allennlp("evaluate", tiny_archive, gold, "--predictions-output-file", gold)
    assert json.loads(gold.read_text())["bridging"] == links


def test_documents_with_the_same_id_stay_apart(predict, tmp_path):
    file = tmp_path / "texts.jsonl"
    file.write_text('{"id": "a", "text": "Rain."}\n{"id": "a", "text": "Snow."}\n')
    assert [record["text"] for record in records(predict(file)[1])] == ["Rain.", "Snow."]


def test_foreign_text_is_passed_over_until_the_language_is_any(predict):
    text = "Ana compró un barco en mayo. El mástil estaba roto, así que lo vendió a su vecino."
    _, output, messages = predict("--text", text, "--language", "en")
    assert "'es'" in records(output)[0]["not_annotated"] and "--language any" in messages
    _, output, messages = predict("--text", text, "--language", "any")
    assert "not_annotated" not in records(output)[0] and not messages
