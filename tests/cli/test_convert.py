import json
import subprocess
import sys

import pytest

from bridging_plugin.cli.main import main

GOOD = '{"id": "good", "sentences": [["Hi"]]}\n'


@pytest.fixture
def mixed(tmp_path):
    (tmp_path / "mixed.jsonl").write_text(GOOD + '{"text": 3}\n' + GOOD)
    return str(tmp_path / "mixed.jsonl")


def test_the_output_format_follows_the_extension(fixtures, tmp_path):
    assert (
        main(["convert", str(fixtures / "gumbridge/dev"), "-o", str(tmp_path / "dev.conllu")]) == 0
    )
    assert (tmp_path / "dev.conllu").read_text().startswith("# newdoc id = GUM_fiction_cabin\n")


def test_a_format_is_needed(mixed, capsys):
    assert main(["convert", mixed]) == 1
    assert "name the output format with --to" in capsys.readouterr().err


def test_a_bad_record_is_one_line_and_leaves_the_old_output_whole(mixed, tmp_path, capsys):
    (tmp_path / "out.jsonl").write_text("old")
    assert main(["convert", mixed, "-o", str(tmp_path / "out.jsonl")]) == 1
    assert (
        capsys.readouterr().err
        == f"bridging: error: {mixed}:2: text should be a valid string, but is 3\n"
    )
    assert (tmp_path / "out.jsonl").read_text() == "old"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["mixed.jsonl", "out.jsonl"]


def test_skip_bad_goes_on_and_reports_the_count(mixed, capsys):
    assert main(["convert", mixed, "--to", "jsonl", "--skip-bad"]) == 0
    output, errors = capsys.readouterr()
    assert [json.loads(line)["id"] for line in output.splitlines()] == ["good", "good"]
    assert errors.endswith("bridging: warning: skipped 1 bad document\n")


def test_skipping_everything_is_a_failure(tmp_path, capsys):
    (tmp_path / "bad.jsonl").write_text("3\n")
    assert main(["convert", str(tmp_path), "--to", "jsonl", "--skip-bad"]) == 1
    assert "no document could be read; 1 skipped" in capsys.readouterr().err


def test_corpus_files_need_neither_torch_nor_spacy(fixtures):
    inputs = [str(fixtures / name) for name in ("gumbridge", "ontonotes", "conllu", "ua", "jsonl")]
    script = (
        "import sys; from bridging_plugin.cli.main import main; "
        f"status = main(['convert', *{inputs}, '--to', 'conllu']); "
        "sys.exit(status or 'torch' in sys.modules or 'spacy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("saved", "options"),
    [
        ("id;Review\r\n7;Un café, merci\r\n".encode("cp1252"), "--delimiter ; --encoding cp1252"),
        (
            "id\tReview\r\n7\tUn café, merci\r\n".encode("utf-16"),
            "--delimiter tab --encoding utf-16",
        ),
        ('id,Review\n7,"Un café, merci"'.encode("utf-8-sig"), "--encoding utf-8"),
    ],
)
def test_the_options_of_a_table_imply_its_format(tmp_path, capsys, saved, options):
    (tmp_path / "saved.txt").write_bytes(saved)
    command = ["convert", str(tmp_path / "saved.txt"), "--to", "jsonl", "--column", "Review"]
    assert main([*command, *options.split()]) == 0
    document = json.loads(capsys.readouterr().out)
    assert (document["id"], document["text"]) == ("7", "Un café, merci")


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--delimiter", ";;", "give one character"),
        ("--encoding", "excel", "'excel' is not an encoding"),
        ("--encoding", "base64", "'base64' is not an encoding"),
    ],
)
def test_bad_options_of_a_table(mixed, capsys, option, value, message):
    with pytest.raises(SystemExit):
        main(["convert", mixed, option, value])
    assert message in capsys.readouterr().err
