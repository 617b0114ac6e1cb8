import pytest

from bridging_plugin.corpora.releases import XmlFile
from bridging_plugin.errors import InputError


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
