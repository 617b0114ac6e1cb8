"""What holds for each of the corpora that are read as a whole release."""

import shutil
from pathlib import Path

import pytest

from bridging_plugin.corpora import arrau, bashi, isnotes, switchboard
from bridging_plugin.corpora.releases import XmlFile, find_files
from bridging_plugin.errors import InputError
from bridging_plugin.formats import read_documents

READERS = {
    "isnotes": isnotes,
    "isnotes_mmax": isnotes,
    "arrau": arrau,
    "bashi": bashi,
    "switchboard": switchboard,
}
ONE_FILE = {
    "isnotes": "ISAnnotationWithoutTrace/wsj_1004_entity_level.xml",
    "isnotes_mmax": "markables/wsj_1004_entity_level.xml",
    "arrau": "RST_DTreeBank/dev/MMAX/markables/wsjarrau_0005_coref_level.xml",
    "bashi": "wsj_0101.conll",
    "switchboard": "xml/terminals/sw9001.B.terminals.xml",
}
each_corpus = pytest.mark.parametrize("name", READERS)


@pytest.fixture
def read(fixtures, name):
    ontonotes = fixtures / "isnotes_ontonotes"
    return lambda path, **options: list(
        read_documents(path, name.removesuffix("_mmax"), ontonotes=ontonotes, **options)
    )


@each_corpus
def test_only_its_own_reader_recognises_a_corpus(fixtures, name):
    for path in (fixtures / name, fixtures / name / ONE_FILE[name]):
        assert {r for r in READERS.values() if r.recognises(path)} == {READERS[name]}
    assert not READERS[name].recognises(fixtures / "isnotes_ontonotes")


@each_corpus
@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.rstrip(b"\n"),
        lambda data: (
            b"\xef\xbb\xbf" + data.decode("latin-1").replace("ISO-8859-1", "UTF-8").encode()
        ),
    ],
    ids=["crlf", "no final newline", "byte-order mark"],
)
def test_files_saved_differently_read_the_same(fixtures, tmp_path, read, name, save):
    copy = shutil.copytree(fixtures / name, tmp_path / name)
    for file in find_files(copy, ""):
        file.write_bytes(save(file.read_bytes()))
    assert READERS[name].recognises(copy)
    assert read(copy) == read(fixtures / name)


@each_corpus
def test_one_file_gives_its_document(fixtures, read, name, monkeypatch):
    file = fixtures / name / ONE_FILE[name]
    monkeypatch.chdir(file.parent)
    assert read(file) == read(Path(file.name)) == read(fixtures / name)[:1]


@each_corpus
def test_reading_goes_on_after_a_file_that_was_cut_short(fixtures, tmp_path, read, name):
    copy = shutil.copytree(fixtures / name, tmp_path / name)
    file = copy / ONE_FILE[name]
    file.write_bytes(file.read_bytes()[:-20])
    errors = []
    assert read(copy, on_error=errors.append) == read(fixtures / name)[1:]
    assert [error.place.rpartition(":")[0] for error in errors] == [str(file)]
    with pytest.raises(InputError):
        read(copy)


@each_corpus
def test_a_folder_without_the_corpus_is_an_error(tmp_path, read):
    with pytest.raises(InputError, match="found no"):
        read(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "absent")


def test_files_are_found_through_links_once_and_hidden_ones_not_at_all(tmp_path):
    for name in ("top/b.xml", "top/._b.xml", "top/.git/c.xml", "elsewhere/a.xml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    top = tmp_path / "top"
    (top / "link").symlink_to(tmp_path / "elsewhere")
    (top / "loop").symlink_to(top)
    assert list(find_files(top, ".xml")) == [top / "b.xml", top / "link/a.xml"]
    assert list(find_files(top, ".xml", depth=0)) == [top / "b.xml"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.xml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "declaration", ['<!ENTITY a "boat">', '<!ENTITY a SYSTEM "other.xml">', '<!ENTITY % a "">']
)
def test_entity_declarations_are_refused(path, declaration, encoding):
    path.write_text(f"<!DOCTYPE w [\n{declaration}\n]>\n<w>&a;</w>", encoding=encoding)
    with pytest.raises(InputError, match="file.xml:2: .*entity expansion is refused"):
        XmlFile(path)


def test_a_dtd_is_not_loaded(path):
    path.with_name("words.dtd").write_text('<!ENTITY a "boat">')
    path.write_text('<!DOCTYPE w SYSTEM "words.dtd">\n<w>&a;</w>')
    with pytest.raises(InputError, match="file.xml:2: .*undefined entity"):
        XmlFile(path)


def test_the_declared_encoding_and_standard_escapes_are_honoured(path):
    path.write_bytes(b'<?xml version="1.0" encoding="ISO-8859-1"?><w>Zo\xe9 &amp;&#8260;</w>')
    assert XmlFile(path).root.text == "Zoé &\u2044"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "file.xml:1: not well-formed XML: no element found"),
        (b"<a>\n<b>\n</a>", "file.xml:3: not well-formed XML: mismatched tag"),
        (b"<a>\n\xe9</a>", "file.xml:2: not well-formed XML"),
        (b'<?xml version="1.0" encoding="nope"?><a/>', "file.xml:1: .*nope.*UTF-8"),
    ],
)
def test_a_malformed_file_gives_line_and_cause(path, content, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        XmlFile(path)


def test_an_element_knows_its_line(path):
    path.write_bytes(b"<a>\r\n<!-- <x/> -->\r\n<b>\r\n<c/></b>\r\n<d/></a>")
    file = XmlFile(path)
    assert [file.place(e) for e in file.root.iter()] == [f"{path}:{n}" for n in (1, 3, 4, 5)]
