import io
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridging_plugin.cli.main import main
from bridging_plugin.core.document import Document, Mention
from bridging_plugin.errors import BridgingWarning, InputError
from bridging_plugin.formats import markdown, read_documents, write_documents
from bridging_plugin.formats.source import Record
from bridging_plugin.scoring.pairing import pair_documents
from bridging_plugin.text.spelling import plain_document
from bridging_plugin.text.tokenizer import tokenize


def parse(text):
    return markdown.parse(Record("a.md", 1, [text], "a"))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("# Widgetd\nThe daemon runs", "Widgetd / The daemon runs"),
        ("Title\n=====\nBody\n\n## Closed ## \nmore {#id}", "Title / Body / Closed / more"),
        (
            "- a pan\n- the lid\n  rattles\n1. one\n   * [x] two",
            "a pan / the lid rattles / one / two",
        ),
        ("> A boat\n> sank. It\nrose.", "A boat sank . / It rose ."),
        ("| a | b \\| c |\n|---|---|\n| a | a |\n| | d |", "a / b | c / a / a / d"),
        ("Run `rm -rf` now.\n\n```sh\nls the boat\n```\n\n    code\n", "Run now ."),
        ("A **big _red_ boat**. ~~Its~~ *mast*'s top.", "A big red boat . / Its mast 's top ."),
        ('See [the *mast*](http://a.b/mast "mast") mast ![a mast](m.png).', "See the mast mast ."),
        ("The [hull][1] and [keel].\n\n[1]: h.html\n[keel]: k.html", "The hull and keel ."),
        ("At <http://a.b/%41>, <a@b.c> or https://a.b/c_(d)?e&amp;f. Go", "At , or . / Go"),
        ("[https://a.b](https://a.b) is `www.a`b", "is b"),
        ("A <b>boat</b><br>sank <!-- no --> <kbd>Ctrl</kbd>.\n\n<hr>\n", "A boat sank ."),
        ("---\ntitle: A boat\n---\nIt sank", "It sank"),
        ('\ufeff+++\ntitle = "A boat"\n+++\n# Boats', "Boats"),
        ("---\nA boat sank.\n\n---\nIt rose", "A boat sank . / It rose"),
        (
            "Tom &amp; Ana&nbsp;left \\*it\\* 2 * 3 a_b\\\nnow",
            "Tom & Ana left * it * 2 * 3 a_b now",
        ),
        ("The caf&eacute; isn&#39;t &mdash; open", "The caf&eacute; is n&#39;t open"),
        (
            "> [!NOTE]\n> It sank.[^1] Ana swam.\n\n[^1]: In May.",
            "It sank . / Ana swam . / In May .",
        ),
        (
            "!!! note\n\n    A boat.\n\n        code\n\n    It sank.\n\nEnd",
            "A boat . / It sank . / End",
        ),
        (
            '???+ tip "A *tip*"\n    Row\n    === "Tab"\n        Sail\n!!! bug',
            "A tip / Row / Tab / Sail",
        ),
        (":::note\nA boat\n:::", "A boat"),
        (
            "A[^a]\n\n[^a]: One\n[^b]: Two\nmore\n\n    Three\n\nEnd",
            "A / One / Two more / Three / End",
        ),
        ("Use a <code> tag. It <tt>x</tt> sank.", "Use a tag . / It sank ."),
        ("<div>\nTom &amp; <b>Ana</b>\n<pre>x <i>y</i></pre><!-- z --></div>", "Tom & Ana"),
        ("<details><summary>Why</summary>\nIt sank\n</details>\n\nEnd", "Why / It sank / End"),
        ('<script>\nif (a<b) c("<p>");\n\nd</script>\n\n<td title="a>b">A</td><td>B', "A / B"),
        ("---\n\nNote: A boat.\n\n---\nEnd", "Note : A boat . / End"),
        ("---\nNote: A boat.\n\nIt sank.\n\n---\nEnd", "Note : A boat . / It sank . / End"),
        ("---\ndate created: 2024\ntags:\n- a\n\nBy: |\n  Ana Lee\n---\nEnd", "End"),
        ("un**sink**able 😀 so\xadft", "un sink able 😀 so\xadft"),
        ("```\nonly code\n```", ""),
        ("", ""),
    ],
)
def test_only_prose_has_tokens(text, sentences, newline):
    document = parse(text.replace("\n", newline))
    assert " / ".join(map(" ".join, document.sentences)) == sentences
    assert document.text == text.replace("\n", newline)


def test_a_word_is_placed_in_the_prose_and_not_in_the_markup_that_repeats_it():
    document = parse("1. 1\n\n`a` [a](a) ![a](a) a")
    assert document.offsets == [(3, 4), (11, 12), (25, 26)]
    assert document.markup == [(0, 2), (6, 11), (12, 24)]


PIECES = [
    *"\n\n\n\r\t   *_`~[]()<>|\\#-=!&:\xa0\x0c\x85\u2028\u200b",
    *["boat", "a", "1. ", "- ", "> ", "**", "```", "&amp;", "&eacute;", "&#39;", "&fjlig;", "<b>"],
    *["<code>", "</code>", "](a)", "\n|-|-|\n", "http://a.b", "<http://a.b>", "\n\n", "😀", "[^a]"],
    *["\n[^a]:", "\n!!! a", '\n=== "', "\n    ", "\n<div>", "<!--", "-->", "\n---\n", "<br>"],
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_read_and_stored(text):
    document = parse(text)
    assert [text[start:end] for start, end in document.offsets] == document.tokens
    copy = Document.from_json(json.dumps(document.to_json()))
    assert (copy, copy.offsets) == (document, document.offsets)


@given(
    st.lists(st.tuples(st.sampled_from(["Ana", "boat", "(it)", "sank.", "Dr."]), st.integers(0, 3)))
)
def test_emphasis_and_links_change_nothing_that_a_model_sees(words):
    styles = ["{}", "**{}**", "[{}](x)", "<i>{}</i>"]
    marked = parse(" ".join(styles[style].format(word) for word, style in words))
    plain = tokenize(" ".join(word for word, _ in words))
    assert (marked.sentences, plain_document(marked).text) == (plain.sentences, plain.text)


def test_a_mention_quotes_the_file_and_its_name_does_not():
    document = replace(parse("# Boats\nThe **red** [boat](b.md)."), mentions=[Mention(1, 4)])
    assert document.mentions[0].text == "The **red** [boat"
    assert document.text_of(1, 5) == "The red boat."
    assert document.entities[0].name == "The red boat"


def test_other_tokens_of_the_same_prose_can_be_scored():
    gold = replace(parse("# A *red*-hot `x` pan"), mentions=[Mention(1, 5)])
    other = Document("a", [["A", "red-hot", "pan"]], mentions=[Mention(1, 3)])
    [(left, right)] = pair_documents([gold], [other])
    assert left.mentions[0].extent == right.mentions[0].extent == ((1, 5),)


@pytest.mark.parametrize("format", ["conllu", "ua"])
def test_column_formats_keep_the_prose_and_report_the_markup(tmp_path, format):
    stream = io.StringIO()
    with pytest.warns(BridgingWarning, match="cannot hold the text's markup"):
        write_documents([parse("# Boats\n\nA **boat**.")], stream, format)
    (tmp_path / "a").write_text(stream.getvalue())
    assert next(read_documents(tmp_path / "a")).text.strip() == "Boats\n\nA boat."


@pytest.mark.parametrize("own", [[[0, 3]], [[9, 2]], "html", []])
def test_a_stored_key_called_markup_passes_through(own):
    document = Document.from_json({"text": "Ana rowed", "markup": own})
    again = Document.from_json(document.to_json())
    assert (again.tokens, again.markup, again.extra) == (["Ana", "rowed"], [], {"markup": own})


def test_too_many_words_are_refused_before_parsing(monkeypatch):
    monkeypatch.setattr("bridging_plugin.text.tokenizer.MAX_TOKENS", 6)
    assert len(parse("- Ana rowed.\n- **It** sank.").tokens) == 6
    monkeypatch.delattr("markdown_it.MarkdownIt.parse")
    with pytest.raises(InputError, match="has more than 6 tokens"):
        parse("Ana rowed. It sank. Why")


def test_nesting_that_would_hide_words_is_refused():
    with pytest.raises(InputError, match="a.md:3: lists or quotations are nested too deeply"):
        parse("Fine\n\n" + ">" * 120 + " lost")


def test_extensions_and_from_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for name in ("a.md", "b.MARKDOWN", "c.txt"):
        (tmp_path / "in" / name).write_text("# Hi")
    assert [d.tokens for d in read_documents("in")] == [["Hi"], ["Hi"], ["#", "Hi"]]
    with pytest.warns(BridgingWarning, match="b.MARKDOWN"):
        assert [d.id for d in read_documents("in", "text")] == ["c"]
    assert [d.tokens for d in read_documents("in/a.md", "text")] == [["#", "Hi"]]
    assert main(["convert", "in/a.md", "-o", "links.md"]) == 1
    assert main(["convert", "in/a.md", "-o", "links.md", "--to", "text"]) == 0
    assert (tmp_path / "links.md").read_text().startswith("a: bridging is not annotated")
