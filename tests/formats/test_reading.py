import io
import shutil

import pytest

from bridging_plugin.errors import BridgingError, BridgingWarning, InputError
from bridging_plugin.formats import read_documents

SAMPLES = [
    "gum/GUM_news_fair.tsv",
    "jsonl/version_1.jsonl",
    "conllu/gum.conllu",
    "conllu/corefud.conllu",
    "conll/litbank.conll",
    "conll/gum.conll",
    "ua/dialogue.CONLLUA",
]
GOOD = '{"sentences": [["Hi"]]}\n'


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(b"\n"),
        lambda data: b"\n" + data + b"\n\n",
    ],
    ids=["crlf", "bom", "no-final-newline", "blank-lines"],
)
def test_a_file_saved_another_way_and_without_its_extension(fixtures, tmp_path, name, save):
    original = fixtures / name
    (tmp_path / original.stem).write_bytes(save(original.read_bytes()))
    assert list(read_documents(tmp_path / original.stem)) == list(read_documents(original))


@pytest.mark.parametrize("name", SAMPLES)
def test_concatenated_files_on_standard_input(fixtures, monkeypatch, name):
    data = b"\xef\xbb\xbf" + (fixtures / name).read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data * 2)))
    expected = [document.mentions for document in read_documents(fixtures / name)]
    assert [document.mentions for document in read_documents("-")] == expected * 2


def test_a_folder_is_read_in_sorted_order_without_notices_or_hidden_files(fixtures, tmp_path):
    for name in [
        "b.jsonl",
        "a/z.jsonl",
        ".hidden.jsonl",
        ".git/x.jsonl",
        "README.md",
        "GUM-LICENSE.txt",
        "c.png",
        "c.html",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(GOOD)
    shutil.copy(fixtures / "conll/ontogum.conll", tmp_path / "d.unusual")
    assert [document.id for document in read_documents(tmp_path)] == ["z", "b", "d"]
    assert [document.id for document in read_documents(tmp_path, "jsonl")] == ["z", "b"]


def test_on_error_gets_each_bad_record_and_reading_goes_on(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"sentences": [["caf\xe9"]]}\n{\n' + GOOD.encode())
    (tmp_path / "b.tsv").write_text("name\tage\n")
    (tmp_path / "c.jsonl").write_text(GOOD)
    errors = []
    assert [document.id for document in read_documents(tmp_path, on_error=errors.append)] == [
        "a-3",
        "c",
    ]
    assert [error.place.removeprefix(f"{tmp_path}/") for error in errors] == [
        "a.jsonl:1",
        "a.jsonl:2",
        "b.tsv:1",
    ]
    assert "not UTF-8" in errors[0].cause


def test_an_empty_file_gets_a_warning(tmp_path):
    (tmp_path / "a.jsonl").touch()
    with pytest.warns(BridgingWarning, match="a.jsonl: there is no document"):
        assert list(read_documents(tmp_path)) == []


def test_paths_and_formats_that_cannot_be_read(tmp_path):
    with pytest.raises(InputError, match="absent: no such file"):
        read_documents(tmp_path / "absent", on_error=print)
    with pytest.raises(InputError, match="no documents in this folder"):
        read_documents(tmp_path)
    (tmp_path / "a.xyz").write_text("Hello")
    with pytest.raises(InputError, match="a.xyz: cannot tell the format; name it with --from"):
        list(read_documents(tmp_path / "a.xyz"))
    with pytest.raises(BridgingError, match="'odt' is not a format that can be read"):
        read_documents(tmp_path / "a.xyz", "odt")
    with pytest.raises(InputError, match="not from standard input"):
        read_documents("-", "isnotes")


@pytest.mark.parametrize(
    ("name", "heading"),
    [("a.txt", "# newparent guide"), ("a", "# begin documentation"), ("a.md", "# text = meaning")],
)
def test_a_heading_is_prose(tmp_path, name, heading):
    (tmp_path / name).write_text(f"{heading}\n\nAna rowed.\n")
    assert next(read_documents(tmp_path / name)).sentences[-1] == ["Ana", "rowed", "."]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"# text = meaning\nAna rowed.", "columns.*taken for conllu .* with --from"),
        ("a.txt", "Un café".encode("cp1252"), "not UTF-8 text; .* --encoding"),
        ("a.txt", "Un café".encode("utf-16"), "not UTF-8 text; .* --encoding"),
        ("a.jsonl", b'{"text": null, "id": 3}', "'text' is null"),
        ("a.jsonl", b'{"text": "a", "tags": ["news"]}', "the key 'tags' is reserved"),
        ("a.jsonl", b'{"text": "a", "mentions": ["@ana"]}', "the key 'mentions' is reserved"),
        ("a.jsonl", b'{"text": "a", "speakers": []}', "'speakers' .* is reserved"),
    ],
)
def test_errors_name_the_real_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_documents(tmp_path / name))
