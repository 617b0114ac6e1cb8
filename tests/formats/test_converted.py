import ctypes
import html
import io
import os
import random
import shutil
import socket
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pypdfium2
import pytest
from pypdfium2 import raw

from bridging_plugin.cli.main import main
from bridging_plugin.errors import BridgingError, BridgingWarning, InputError
from bridging_plugin.formats import read_documents
from bridging_plugin.text.outline import headings

FILES = Path(__file__).with_name("files")
"""Invented text. Pandoc wrote `kettle.docx`, and Chromium printed `kettle.pdf`."""
WORD = (FILES / "kettle.docx").read_bytes()
PDF = (FILES / "kettle.pdf").read_bytes()

pytestmark = pytest.mark.filterwarnings("error::bridging_plugin.errors.BridgingWarning")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content, **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    [document] = read_documents(name, **options)
    return document


def prose(document):
    return " / ".join(map(" ".join, document.sentences))


def outline(document):
    return [(heading.level, heading.text) for heading in headings(document)]


def word_file(parts):
    """`kettle.docx`, with a function applied to each part that is named."""
    made = io.BytesIO()
    with zipfile.ZipFile(FILES / "kettle.docx") as old, zipfile.ZipFile(made, "w") as new:
        for name in old.namelist():
            new.writestr(name, parts.get(name, bytes)(old.read(name)), zipfile.ZIP_DEFLATED, 1)
    return made.getvalue()


def pdf_file(*pages):
    """A page is its lines, of which an empty one leaves a gap. A line may be `(text, size)`."""
    file, made = pypdfium2.PdfDocument.new(), io.BytesIO()
    for lines in pages:
        page = file.new_page(600, 800)
        for number, line in enumerate(lines):
            text, size = (line, 10) if isinstance(line, str) else line
            if text:
                shown = raw.FPDFPageObj_NewTextObj(file, b"Courier", size)
                units = f"{text}\0".encode("utf-16-le")
                raw.FPDFText_SetText(shown, ctypes.cast(units, ctypes.POINTER(ctypes.c_ushort)))
                raw.FPDFPageObj_Transform(shown, 1, 0, 0, 1, 50, 750 - 12 * number)
                raw.FPDFPage_InsertObject(page, shown)
        page.gen_content()
    file.save(made)
    return made.getvalue()


def test_a_page_becomes_markdown_that_the_record_holds():
    page = """<!DOCTYPE html><title>The kettle</title><style>p { color: red }</style>
        <nav><a href="/">Home</a></nav><script>let lid = "<p>No</p>"</script>
        <h2>1. Filling<a href="#filling">¶</a></h2><p>Open the <a href="a (b"><b>l</b>id</a>."""
    document = read("page.HTM", page)
    assert document.text == "# The kettle\n\n## 1. Filling\n\nOpen the lid.\n"
    assert outline(document) == [(1, "The kettle"), (2, "1. Filling")]
    assert document.offsets[-2] == (38, 41)
    assert main(["convert", "page.HTM", "-o", "page.jsonl"]) == 0
    [again] = read_documents("page.jsonl")
    assert (again.id, again.text, again.offsets) == ("page", document.text, document.offsets)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<title>Shop</title><h1>Kettle</h1>Boil", "Kettle / Boil"),
        ("<ul><li>Lid<li>Base</ul><p>One<p>Two", "Lid / Base / One / Two"),
        ("<header>Shop</header><main>Tea</main><footer>End</footer>", "Shop / Tea / End"),
        ("<dl><dt>Lid<dd><p>It lifts<p>It shuts</dl>", "Lid / It lifts / It shuts"),
        ("<body><p>One</p></body></html><p>Two", "One / Two"),
        ("<nav>Home<main><p>Never closed", "Home / Never closed"),
        ("<hr>Note: hot<hr>Boil", "Note : hot / Boil"),
        ("<table><tr><td>A<td>B<tr><td>C<td>D<td>E</table>", "A / B / C / D / E"),
        ("<table><caption>Z</caption><tr><td>A<td>B<tr><td>C<td>D</table>", "Z / A / B / C / D"),
        ("<table><colgroup><col></colgroup><tr><td>A<td>B<tr><td>C<td>D</table>", "A / B / C / D"),
        ("<table><tr><td>A<td>B<tr><td>C|D<td>E</table>", "A / B / C|D / E"),
        ("<table><tr><td><h2>Tea</h2><p>One<p>Two</table>", "Tea / One / Two"),
        ("<pre>Dear Ana,\n\n     The lid\n     fell off.</pre>", "Dear Ana , / The lid fell off ."),
        ("<pre>lid = open(kettle)</pre>Run <code>boil</code> now", "Run now"),
        ("It boiled.<sup>2</sup> Then it stopped", "It boiled . [ 2 ] / Then it stopped"),
        ("<p>AT&amp;T sells tea_cups</p>", "AT&T sells tea_cups"),
        ("<font>" * 600 + "Deep", "Deep"),
    ],
    ids=lambda value: value[:30],
)
def test_the_prose_of_a_page(page, expected):
    assert prose(read("page.html", page)) == expected


def test_no_word_is_taken_for_markup():
    marks = "``` ` ~~~ ~~ * _ # > - + 1. <b> <!-- --> [ ] [a]: ]( ) ! \\ | &lt; --- === :::"
    pieces = [*marks.split(), "    ", "\n", " ", " ", "Tea", "lid"]
    chance = random.Random(0)
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(600)]
    tags = ["<p>{}</p>", "<ul><li>{}</ul>", "<div><i>{}</i></div>", "<p>{}<br>"]
    page = "".join(chance.choice(tags).format(html.escape(text)) for text in texts)
    assert "".join(read("page.html", page).tokens) == "".join("".join(texts).split())


@pytest.mark.parametrize(
    ("start", "encoding", "options"),
    [
        ("", "utf-8", {}),
        ("<meta charset=iso-8859-1>", "cp1252", {}),
        (
            '<meta http-equiv="Content-Type" content="text/html; charset=macintosh">',
            "mac-roman",
            {},
        ),
        ('<?xml version="1.0" encoding="windows-1252"?>', "cp1252", {}),
        ("<meta charset=utf-16>", "utf-8", {}),
        ("<meta charset=windows-1252>", "utf-8-sig", {}),
        ("<meta charset=utf-8>", "utf-16", {}),
        ("<meta charset=utf-8>", "cp1252", {"encoding": "cp1252"}),
    ],
)
def test_a_page_is_decoded_as_a_browser_would(start, encoding, options):
    page = f"{start}<p>Ana’s café".encode(encoding)
    assert read("page.html", page, **options).text == "Ana’s café\n"


def test_a_word_file_has_its_structure_and_its_changes_accepted():
    document = read("kettle.docx", WORD, encoding="utf-16")
    assert document.text.split("\n\n") == [
        "# The Fenwick kettle",
        "Ana bought a red kettle in a café.[1] The lid was tight.",
        "## Cleaning",
        "Unplug it first.",
        "* Wipe the base\n  + Dry the cord\n* Close the lid",
        "### Steps",
        "1. Fill it\n2. Boil it",
        "| Part | Material |\n| --- | --- |\n| Lid | Steel |\n| Filter | Nylon |",
        "1. The owner sells tea too.\n",
    ]
    assert outline(document) == [(1, "The Fenwick kettle"), (2, "Cleaning"), (3, "Steps")]


def test_a_printed_page_has_its_paragraphs_again():
    with pytest.warns(BridgingWarning, match="left out 4 page headers.*'Kettle manual'"):
        document = read("kettle.pdf", PDF)
    assert document.text.split("\n\n") == [
        "# The kettle",
        "The office staff first filled the kettle at five.[1] The lid was difficult to lift, and "
        "the filter fell off.",
        "Never put the base in water, because the contacts corrode.",
        "## Cleaning",
        "Unplug the kettle before you clean it, and wait until the element is cold and the handle "
        "is dry, which on a damp morning in the kitchen of a small flat near the harbour may take "
        "as long as it takes to walk to the shop, buy a bottle of vinegar and walk home again.",
        "Descaling takes approximately twenty minutes with ordinary household vinegar.",
        # The next column. Nothing on the page shows whether the paragraph goes on.
        "Rinse the spout afterwards with plenty of water, and leave the lid open.",
        "1. Fill it",
        "2. Boil it\n",
    ]
    assert outline(document) == [(1, "The kettle"), (2, "Cleaning")]


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ([["It takes approx-", "imately an hour."]], "It takes approximately an hour."),
        ([["It is a well-", "known kettle."]], "It is a well-known kettle."),
        ([["An Anglo-", "Saxon kettle."]], "An Anglo-Saxon kettle."),
        ([["A tea-cosy is a tea-", "cosy."]], "A tea-cosy is a tea-cosy."),
        (
            [["A-one, b-two, c-three, stainless-", "steel."]],
            "A-one, b-two, c-three, stainless-steel.",
        ),
        ([["The ket-"], ["tle boiled."]], "The kettle boiled."),
        ([["Ana gave the kettle to"], ["Ben."]], "Ana gave the kettle to Ben."),
        (
            [["Ana filled the", "", ("It was new.", 7)], ["kettle."]],
            "Ana filled the kettle.\n\nIt was new.",
        ),
        ([["It boiled.", "", "        The lid shook."]], "It boiled.\n\nThe lid shook."),
        ([["Parts", "• a lid", "• a base"]], "Parts\n\n* a lid\n* a base"),
    ],
)
def test_lines_are_joined(pages, expected):
    assert read("a.pdf", pdf_file(*pages)).text == expected + "\n"


def test_the_last_sentence_of_each_page_is_no_footer():
    pages = [["It boiled.", "", "", f"It took {n} minutes."] for n in (2, 3, 4)]
    assert prose(read("a.pdf", pdf_file(*pages))).count("minutes") == 3


def test_pages_without_text_are_named():
    with pytest.warns(BridgingWarning, match=r"a.pdf: no text on 2 of 4 pages \(2, 3\); a scan"):
        assert prose(read("a.pdf", pdf_file(["One."], [], [], ["Two."]))) == "One . / Two ."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        *[(name, b"", "the file is empty") for name in ("a.html", "a.docx", "a.pdf")],
        ("a.html", "<title>App</title><script>start()</script>", "there is no text in this file"),
        ("a.html", "café".encode("cp1252"), "not UTF-8 text; name its encoding with --encoding"),
        ("a.html", "<div>" * 1000 + "Deep", "nested too deeply"),
        ("a.html", "<div>" * 3000 + "Deep", "nested too deeply"),
        ("a.html", "<p>a" * 1_000_001, "limit of 1,000,000 HTML tags"),
        ("a.pdf", pdf_file([], []), "no text in this PDF; a scan needs OCR"),
        ("a.pdf", (FILES / "locked.pdf").read_bytes(), "this PDF is encrypted"),
        ("a.pdf", PDF[:3000], "damaged PDF"),
        ("a.pdf", "<h1>Not found</h1>", "damaged PDF, or none at all"),
        ("a.pdf", WORD, "--from docx"),
        ("a.docx", WORD[:3000], "damaged Word file"),
        ("a.docx", word_file({"word/document.xml": lambda _: b""}), "damaged Word file"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted or an old Office file"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .docx"),
        ("~$a.docx", b"\x03Ana", "Word's lock"),
        *[(name, PDF, "--from pdf") for name in ("a.docx", "a.html", "a.txt", "a")],
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_message(name, content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(name, content)
    errors = []
    assert list(read_documents(name, on_error=errors.append)) == []
    assert [str(error) for error in errors] == [str(caught.value)]
    assert caught.value.place == name


@pytest.mark.parametrize(("name", "limit"), [("a.html", 32), ("a.pdf", 128)])
def test_a_huge_file_is_refused(name, limit):
    with Path(name).open("wb") as file:
        file.truncate((limit << 20) + 1)
    with pytest.raises(InputError, match=f"limit of {limit} MiB"):
        list(read_documents(name))


def test_a_zip_bomb_is_refused():
    with pytest.raises(InputError, match="unpacks to more than the limit of 32 MiB"):
        read("a.docx", word_file({"word/document.xml": lambda xml: xml + b" " * (32 << 20)}))


def test_a_pdf_that_unpacks_too_far_is_refused():
    stream = b"9 0 obj <</Filter/FlateDecode>> stream\n" + zlib.compress(bytes(8 << 20))
    image = stream.replace(b"<<", b"<</Subtype/Image", 1)
    with pytest.raises(InputError, match="unpacks to more than the limit of 512 MiB"):
        read("a.pdf", pdf_file(["Tea"]) + stream * 65)
    assert read("a.pdf", pdf_file(["Tea"]) + image * 65).tokens == ["Tea"]


def test_nothing_is_fetched():
    Path("secret.txt").write_text("Password")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a"
        entities = f'<!ENTITY far SYSTEM "{url}"><!ENTITY near SYSTEM "{Path.cwd()}/secret.txt">'
        page = f"""<!DOCTYPE html SYSTEM "{url}" [{entities}]><link rel=stylesheet href="{url}">
            <meta http-equiv=refresh content="0;{url}"><script src="{url}"></script>
            <iframe src="{url}"></iframe><img src="{url}"><a href="{url}">Tea</a> &far; &near;"""
        doctype = f'?><!DOCTYPE w:document SYSTEM "{url}" [{entities}]>'.encode()
        parts = {
            "word/document.xml": lambda xml: xml.replace(b"?>", doctype, 1).replace(
                b"Unplug", b"&far;&near;Tea"
            ),
            "word/_rels/document.xml.rels": lambda xml: xml.replace(
                b"https://example.org/a", url.encode()
            ),
        }
        assert read("a.html", page).text.endswith("Tea \\&far; \\&near;\n")
        with pytest.raises(InputError, match="damaged Word file"):
            read("a.docx", word_file(parts))
        del parts["word/document.xml"]
        assert "café" in read("a.docx", word_file(parts)).tokens
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_converter_is_told_to_send_no_telemetry():
    code = "import bridging_plugin.formats.converted, os, sys\n"
    code += "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    shown = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert shown == "1 False\n"


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(WORD)))
    [document] = read_documents("-", "docx")
    assert (document.id, document.tokens[1]) == ("stdin", "Fenwick")


@pytest.fixture
def mixed():
    Path("d/a_files").mkdir(parents=True)
    for name in ("a.html", "a.txt", "a_files/frame.html", "~$b.docx"):
        Path("d", name).write_text("It boiled.")
    shutil.copy(FILES / "kettle.docx", "d/b.docx")
    Path("d/c.pdf").write_bytes(pdf_file(["It boiled."]))


@pytest.mark.filterwarnings("default")
def test_a_mixed_folder_is_read_without_the_viewers_page(mixed, capsys):
    for _ in range(2):
        assert main(["convert", "d", "-o", "d/page.html"]) == 0
    assert Path("d/page.html").read_text(encoding="utf-8").count('class="bv-document"') == 4
    with pytest.warns(BridgingWarning, match=r"\(a_files/frame.html, page.html, ~\$b.docx\)"):
        assert [document.id for document in read_documents("d")] == ["a.html", "a.txt", "b", "c"]
    with pytest.raises(InputError, match="the viewer's page"):
        list(read_documents("d/page.html"))


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("name", ["d/a.html", "d/b.docx", "d/c.pdf"])
@pytest.mark.parametrize("format", ["html", "jsonl"])
def test_an_input_is_never_replaced(mixed, name, format, capsys):
    before = Path(name).read_bytes()
    for source in ("d", name):
        assert main(["convert", source, "--to", format, "-o", name]) == 1
        assert "write to another file" in capsys.readouterr().err
    assert Path(name).read_bytes() == before


@pytest.mark.filterwarnings("default")
def test_without_the_extra(mixed, monkeypatch):
    monkeypatch.setitem(sys.modules, "markitdown", None)
    with pytest.raises(BridgingError, match="needs the extra `documents`: pip install"):
        list(read_documents("d/c.pdf", on_error=print))
    with pytest.warns(BridgingWarning) as caught:
        assert [document.id for document in read_documents("d")] == ["a"]
    assert "3 files (a.html, b.docx, c.pdf): reading HTML" in str(caught[0].message)
    assert main(["convert", "d", "-o", "d/a.html"]) == 1
    assert main(["convert", "d", "-o", "d/page.html"]) == 0
    Path("d/a.txt").unlink()
    with pytest.raises(InputError, match=r"d: reading HTML.*needs the extra"):
        read_documents("d")
