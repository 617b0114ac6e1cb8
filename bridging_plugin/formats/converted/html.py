"""Web pages. markitdown's HTML converter gets a page that is cut down to its words and blocks.

Its front door is not used, since that guesses formats and encodings, and can fetch addresses.
"""

import re
from collections.abc import Iterator

import webencodings
from bs4.dammit import EncodingDetector
from lxml import etree
from lxml.html import HtmlElement, HTMLParser, tostring
from markitdown.converters import HtmlConverter

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.formats.converted import MAX_MARKUP_MIB, read_converted
from bridging_plugin.formats.registry import is_viewer_page
from bridging_plugin.formats.source import Source
from bridging_plugin.text.tokenizer import CHUNK, check_length, check_tokens

MAX_TAGS = 1_000_000

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
CODE = ("pre", "code", "kbd", "samp")
TABLE = ("table", "tr", "td", "th")
# Other tags leave only their words: the marks of emphasis and links would cut words in two.
KEPT = (*HEADINGS, *CODE, *TABLE, "html", "div", "p", "br", "blockquote", "ul", "ol", "li")
INLINE = ("q", "sup", "del", "s")
BLOCKS = """address article aside button caption center dd details dialog dl dt fieldset figcaption
    figure footer form header hgroup hr label legend main menu nav noscript section summary"""
RENAMED = dict.fromkeys(BLOCKS.split(), "div") | {"strike": "s"}
NO_TEXT = ("title", "script", "style", "template", "svg", "iframe", "select", "annotation", "rt")
NAVIGATION = (
    "//*[self::nav or @role='navigation' or @role='search'][not(.//main or .//article or .//h1)]"
)
PERMALINK = re.compile(r"\s*[¶§#↑↩🔗]\ufe0e?\s*")
LONGEST_NUMBERED = 1000  # The converter counts each item's predecessors.

CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# What Markdown could take for markup. The converter's own escapes are too few, or else too many.
LIVE = re.compile(
    r"(?=[`*]|\[\^|(?<=\])\(|\\(?![^\W_]|\s)|<(?![\s\d=])|&#?\w+;|~~|(?<![^\W_])_|_(?![^\W_]))"
)
LIVE_AT_START = re.compile(
    r"^ ?(?:(?=[>|\[]|(?:#+|\+|[-=]+)(?: |$)|[-:]+ ?\||!!!|\?\?\?|:::)|\d{1,9}(?=[.)](?: |$)))"
)
NOTE = re.compile(r"""(?:(?<=[^\W\d_]{3})|(?<=\D[.,;:!?)"'”’]))\d{1,3}(?!\w)""")
"""Digits that are a footnote's number, and no exponent, if they are raised."""
BLANK_LINES = re.compile(r"(?:  )?\n(?:[ \xa0]*\n)+")
WORD = re.compile(r"""[("“‘']?[^\W\d_]+(?:[-'’][^\W\d_]+)*[)"”’'.,;:!?]*""")
SENTENCE_END = re.compile(r"[a-z][.!?](?!\S)")


def read(source: Source, name: str) -> Iterator[Document]:
    def convert(data: bytes) -> str:
        page = _decoded(data, source.encoding)
        if is_viewer_page(page):
            raise InputError("this is the viewer's page, and no document; read what it was made of")
        return to_markdown(parse(page), name)

    return read_converted(source, "html", convert, MAX_MARKUP_MIB)


def _decoded(data: bytes, given: str) -> str:
    """By its byte-order mark, `--encoding` or its own declaration, whose names are the web's."""
    data, marked = EncodingDetector.strip_byte_order_mark(data)
    declared = webencodings.lookup(EncodingDetector.find_declared_encoding(data, True) or "")
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    own = declared.codec_info.name if declared and "utf" not in declared.name else "UTF-8"
    encoding = marked or given or own
    try:
        if "\0" not in (page := data.decode(encoding)):
            return page
    except (UnicodeError, LookupError):
        pass
    raise InputError(
        f"this is not {encoding} text; name its encoding with --encoding, such as cp1252"
    )


def parse(page: str) -> HtmlElement:
    if page.count("<") > MAX_TAGS:
        raise InputError(f"it has more than the limit of {MAX_TAGS:,} HTML tags; split it")
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Browsers show what follows these tags, and the parser would leave it out.
    root = etree.fromstring(re.sub(r"(?i)</(?:body|html)\s*>", "", page).encode(), parser)
    if parser.error_log.filter_from_fatals():
        raise InputError("the page is damaged, or its tags are nested too deeply")
    return parser.makeelement("html") if root is None else root


def to_markdown(root: HtmlElement, name: str) -> str:
    """Every word that is left stays prose, unless it is marked as code."""
    title = root.findtext("head/title", "").strip()
    _cut_down(root)
    text = root.text_content()
    if not text.strip():
        return ""
    check_length(text, name)
    check_tokens(text, name, CHUNK)
    if title and not any(heading.text_content().strip() for heading in root.iter("h1")):
        heading = root.makeelement("h1")
        heading.text, heading.tail, root.text = CONTROL.sub(" ", title), root.text, None
        root.insert(0, heading)
    _escape(root)
    page = tostring(root, encoding="unicode")
    try:
        converted = HtmlConverter().convert_string(
            page,
            strict=True,
            escape_asterisks=False,
            escape_underscores=False,
            table_infer_header=True,
            sup_symbol="<sup>",
        )
    except RecursionError:
        raise InputError("the page's tags are nested too deeply") from None
    return BLANK_LINES.sub("\n\n", converted.markdown)


def _cut_down(root: HtmlElement) -> None:
    for element in root.xpath(NAVIGATION):
        element.clear(keep_tail=True)
    for link in root.xpath("//a[starts-with(@href, '#')]"):
        if PERMALINK.fullmatch(link.text_content()):
            link.clear(keep_tail=True)
    etree.strip_elements(root, *NO_TEXT, with_tail=False)
    for table in reversed(list(root.iter("table"))):
        if (caption := table.find("caption")) is not None:
            table.addprevious(caption)
        if not _fits_markdown(table):
            for element in table.iter(*TABLE):
                element.tag = "div"
    for element in list(root.iter()):
        element.tag = RENAMED.get(element.tag, element.tag)
        if element.tag == "ol" and len(element) > LONGEST_NUMBERED:
            element.tag = "ul"
        elif element.tag == "pre" and element.find("code") is None:
            _free_prose(element)
    # The converter would join the words on either side of an empty block.
    for empty in root.xpath("//*[self::div or self::p][not(normalize-space())]"):
        empty.clear(keep_tail=True)
        empty.tag = "span"
        empty.extend(root.makeelement("br") for _ in range(2))
    etree.strip_tags(root, *{element.tag for element in root.iter()} - {*KEPT, *INLINE})
    _mark_notes(root)


def _mark_notes(root: HtmlElement) -> None:
    """In brackets, the mark of a footnote is neither part of a word nor the start of a sentence."""
    for raised in root.xpath("//sup[not(*)]"):
        previous, text = raised.getprevious(), (raised.text or "").strip()
        before = ((raised.getparent().text if previous is None else previous.tail) or "")[-3:]
        if text.startswith("["):
            raised.tag = "span"
        elif NOTE.fullmatch(before + text, len(before)):
            raised.tag, raised.text = "span", f"[{text}]"
    etree.strip_tags(root, "span")


def _fits_markdown(table: HtmlElement) -> bool:
    """Markdown has one line for a cell, and drops the cells that lie beyond the first row's."""
    widths = [sum(map(_width, row.iter("td", "th"))) for row in table.iter("tr")]
    return (
        len(widths) > 1
        and max(widths) == widths[0] > 1
        and next(table.iterdescendants(*HEADINGS, "table", "li", "pre"), None) is None
        and not table.xpath(".//*[self::td or self::th][count(.//p | .//div | .//br) > 1]")
        and not table.xpath(".//text()[normalize-space()][not(ancestor::td or ancestor::th)]")
        and "|" not in table.text_content()
    )


def _width(cell: HtmlElement) -> int:
    span = cell.attrib.pop("colspan", "")
    if span.isdecimal() and len(span) < 3 and int(span):
        cell.set("colspan", span)
    return int(cell.get("colspan", 1))


def _free_prose(block: HtmlElement) -> None:
    """Make paragraphs of preformatted text that is sentences, as in a mail archive, and no code."""
    text = CONTROL.sub(" ", block.text_content())
    chunks = text.split()
    if sum(map(bool, map(WORD.fullmatch, chunks))) > 0.8 * len(chunks) and SENTENCE_END.search(
        text
    ):
        block.clear(keep_tail=True)
        block.tag = "div"
        for paragraph in re.split(r"\n\s*\n", text):
            etree.SubElement(block, "p").text = paragraph


def _escape(root: HtmlElement) -> None:
    def escaped(text: str | None, may_open_line: bool) -> str | None:
        if not text:
            return text
        text = LIVE.sub(r"\\", re.sub(r"[ \t\r\n]+", " ", CONTROL.sub(" ", text)))
        return LIVE_AT_START.sub(r"\g<0>\\", text) if may_open_line else text

    in_code = {inner for code in root.iter(*CODE) for inner in code.iterdescendants()}
    for element in root.iter():
        if element not in in_code:
            element.tail = escaped(element.tail, element.tag not in (*INLINE, *CODE[1:]))
            if element.tag not in CODE:
                element.text = escaped(element.text, element.tag not in (*HEADINGS, "td", "th"))
