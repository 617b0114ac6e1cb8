"""`--to chunks`."""

import json
from dataclasses import replace

from bridging_plugin.cli.main import main
from tests.answers.texts import boat


def stored(path, *documents):
    path.write_text("".join(json.dumps(own.to_json()) + "\n" for own in documents))
    return str(path)


def test_a_line_has_the_chunk_and_the_records_own_keys(tmp_path, capsys):
    file = stored(tmp_path / "a.jsonl", replace(boat(), id="b", extra={"url": "u", "entities": 1}))
    assert main(["convert", file, "--to", "chunks", "--chunk-size", "40", "--replace"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[-1]) == {
        "document_id": "b",
        "start_char": 39,
        "end_char": 60,
        "headings": [],
        "entities": ["the boat"],
        "source_text": "The mast was cracked.",
        "text": "The mast of the boat was cracked.",
        "search_text": "The mast of the boat was cracked.\nthe boat",
        "url": "u",
        "input_entities": 1,
    }


def test_chunks_in_an_input_folder_are_replaced_and_never_read(tmp_path):
    stored(tmp_path / "a.jsonl", boat())
    output = tmp_path / "chunks.jsonl"
    for name in (output, output, tmp_path / "again.jsonl"):
        assert main(["convert", str(tmp_path), "--to", "chunks", "-o", str(name)]) == 0
        assert len(name.read_text().splitlines()) == 1


def test_chunks_do_not_replace_their_input(tmp_path, capsys):
    file = stored(tmp_path / "a.jsonl", boat())
    assert main(["convert", file, "--to", "chunks", "-o", file]) == 1
    assert "is an input too" in capsys.readouterr().err


def test_a_document_without_text_is_reported(tmp_path, capsys):
    (tmp_path / "a.jsonl").write_text('{"id": "blank", "text": " "}\n')
    assert main(["convert", str(tmp_path / "a.jsonl"), "--to", "chunks"]) == 0
    out, err = capsys.readouterr()
    assert out == "" and "no chunks: 1, the first being 'blank'" in err


def test_the_size_goes_with_chunks_alone(tmp_path, capsys):
    file = stored(tmp_path / "a.jsonl", boat())
    assert main(["convert", file, "--to", "explicit", "--chunk-size", "9"]) == 1
    assert "--chunk-size goes with --to chunks" in capsys.readouterr().err
