"""PDF files, whose lines are joined into paragraphs and headings again.

markitdown's PDF converter takes justified prose for tables, and then mixes columns and drops the
spaces between words. So the lines come from PDFium, which it installs, and it gets them as HTML.
"""

import math
import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from ctypes import c_double
from functools import partial
from html import escape
from itertools import chain, pairwise
from statistics import median_low
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError, first_few, warn
from bridging_plugin.formats.converted import html, read_converted
from bridging_plugin.formats.source import Source
from bridging_plugin.text.tokenizer import MAX_CHARACTERS

MAX_PAGES = 10_000
MAX_UNPACKED_MIB = 512
MOST_NAMED = 10
LONGEST_HEADING = 150

STREAM = re.compile(rb">>\s{0,9}stream\r?\n")
# PDFium has U+0002 for a hyphen at the end of a line, and no line break after it.
LINE = re.compile(r"[^\s\x02][^\r\n\x02]*\x02?(?<!\s)")
LIGATURE = re.compile("[\ufb00-\ufb06]")
BULLET = re.compile(r"[•◦▪■●○‣\uf0a7\uf0b7] ?|[-*] ")
ITEM = re.compile(r"([0-9]{1,3})\. ")
NUMBER = re.compile(r"\(?(?:\d{1,3}|[a-z])[.)] ")
FINISHED = re.compile(r"""[.!?:]["'”’)\]]*(?:\[\d+\])?$""")
UNFINISHED = re.compile(r"(?:\w[-‐\xad]|,|\b(?:an?|the|and|or|of|to|in|on|at|by|for|from|with))$")
BROKEN_WORD = re.compile(r"(?<![\w-])([\w-]*\w)([-‐\xad])\n(\w[\w-]*)")
BROKEN_ADDRESS = re.compile(r"(://(?:\S{0,200}[/_])?)\n")
COMPOUND_STARTS = """all built cross eight five four full half high ill long low nine non one open
    self seven short six so third three two well"""


class Line(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    height: float
    """Of its baseline, above the foot of the page."""
    size: float


def read(source: Source, name: str) -> Iterator[Document]:
    def convert(data: bytes) -> str:
        _check_unpacked_size(data)
        pages = _pages(data)
        sizes = Counter[float]()
        for line in chain.from_iterable(pages):
            sizes[line.size] += len(line.text)
        body = max(sizes, key=sizes.__getitem__, default=0)
        running = _running_lines(pages, body)
        pages = [[line for line in page if line not in running] for page in pages]
        _report(pages, running, source.name)
        return html.to_markdown(html.parse(_as_html(_paragraphs(pages), body)), name)

    return read_converted(source, "pdf", convert)


def _check_unpacked_size(data: bytes) -> None:
    """PDFium unpacks all that draws a page, however large. It leaves images packed."""
    size = 0
    starts = [*(match.end() for match in STREAM.finditer(data)), len(data)]
    for start, end in pairwise(starts):
        if re.search(rb"/Subtype\s*/Image", data[max(0, start - 1000) : start].split(b"obj")[-1]):
            continue
        unpacker = zlib.decompressobj()
        with suppress(zlib.error):  # It is packed in another way, or not at all.
            for at in range(start, end, 1 << 14):
                size += len(unpacker.decompress(data[at : min(end, at + (1 << 14))]))
                if size > MAX_UNPACKED_MIB << 20:
                    limit = f"the limit of {MAX_UNPACKED_MIB} MiB"
                    raise InputError(f"it unpacks to more than {limit}; split it")
                if unpacker.eof:
                    break


def _pages(data: bytes) -> list[list[Line]]:
    pages, characters = [], 0
    try:
        with closing(pypdfium2.PdfDocument(data)) as file:
            if len(file) > MAX_PAGES:
                raise InputError(f"it has more than the limit of {MAX_PAGES:,} pages; split it")
            for number in range(len(file)):
                with closing(file[number]) as page, closing(page.get_textpage()) as text:
                    if (characters := characters + text.count_chars()) > MAX_CHARACTERS:
                        limit = f"the limit of {MAX_CHARACTERS:,} characters"
                        raise InputError(f"it has more than {limit}; split it")
                    pages.append(_lines(text, number))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("this PDF is encrypted; save a copy without a password") from None
        raise InputError("this is a damaged PDF, or none at all; save it again") from None
    return pages


def _lines(page: pypdfium2.PdfTextPage, number: int) -> list[Line]:
    """In the order in which they were drawn, which keeps columns apart."""
    codes = (raw.FPDFText_GetUnicode(page.raw, index) for index in range(page.count_chars()))
    characters = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)

    def marked(digits: re.Match[str], start: int) -> str:
        """A footnote's number, in brackets, is no part of the word before it."""
        at = start + digits.start()
        (_, base, size), (_, height, own) = _place(page, at - 1), _place(page, at)
        return f"[{digits[0]}]" if height > base + size / 5 and own < size else digits[0]

    lines: list[Line] = []
    for match in LINE.finditer(characters):
        text = html.NOTE.sub(partial(marked, start=match.start()), match[0])
        if not (text := _cleaned(text)):
            continue
        shown = [index for index in range(*match.span()) if not characters[index].isspace()]
        places = [_place(page, shown[(len(shown) - 1) * step // 4]) for step in range(5)]
        lefts, heights, sizes = zip(*places, strict=True)
        size = round(median_low(sizes) * 2) / 2
        line = Line(text, number, lefts[0], lefts[-1] + size / 2, median_low(heights), size)
        # PDFium also ends a line at a raised or lowered character.
        if lines and _goes_on_beside(before := lines[-1], line):
            is_raised = heights[0] > before.height + size / 5 and sizes[0] < before.size
            text = re.sub(r"^\d{1,3}\b", r"[\g<0>]", text) if is_raised else text
            text = before.text + " " * (text[0] not in ",.;:!?)[") + text
            longer = max(before, line, key=lambda own: len(own.text))
            lines[-1] = longer._replace(text=text, left=before.left, right=line.right)
        else:
            lines.append(line)
    return lines


def _cleaned(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    return " ".join(html.CONTROL.sub("", text.replace("\x02", "-")).split())


def _goes_on_beside(before: Line, line: Line) -> bool:
    size = max(before.size, line.size)
    return abs(before.height - line.height) < 0.6 * size and abs(line.left - before.right) < size


def _place(page: pypdfium2.PdfTextPage, index: int) -> tuple[float, float, float]:
    """A character's left, height and size, with the page turned so that it stands upright."""
    x, y, matrix = c_double(), c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(page.raw, index, x, y)
    raw.FPDFText_GetMatrix(page.raw, index, matrix)
    angle = math.atan2(matrix.b, matrix.a)
    upright = complex(x.value, y.value) * complex(math.cos(angle), -math.sin(angle))
    size = abs(raw.FPDFText_GetFontSize(page.raw, index)) * math.hypot(matrix.a, matrix.b)
    return upright.real, upright.imag, size


def _running_lines(pages: list[list[Line]], body: float) -> set[Line]:
    """Headers and footers: at their height, most pages have the same words, but for a number."""
    by_height = defaultdict(list)
    for page in pages:
        for line in set(_outer_lines(page, body)):
            by_height[round(line.height)].append(line)
    running = set()
    for lines in by_height.values():
        wordings = [re.sub(r"\d+|^[ivx]+$", "0", line.text) for line in lines]
        uses = Counter(own for own, _ in set(zip(wordings, (k.page for k in lines), strict=True)))
        recurring = {line for line, own in zip(lines, wordings, strict=True) if uses[own] > 1}
        if len(recurring) > len(lines) / 2 and len({k.page for k in lines}) > len(pages) / 3:
            running |= recurring | {line for line in lines if not FINISHED.search(line.text)}
    # Pages that differ in nothing but numbers have no text besides.
    return running if len(running) < sum(map(len, pages)) else set()


def _outer_lines(page: list[Line], body: float) -> Iterator[Line]:
    """Those of the top and bottom rows that are small, or that stand apart and are not large."""
    heights = sorted({round(line.height) for line in page})
    for rows in (heights, heights[::-1]):
        is_apart = len(rows) < 2 or abs(rows[0] - rows[1]) > 1.8 * body
        largest = body * (1.1 if is_apart else 0.85)
        yield from (line for line in page if round(line.height) == rows[0] and line.size < largest)


def _report(pages: list[list[Line]], running: set[Line], place: str) -> None:
    blank = [str(number) for number, page in enumerate(pages, 1) if not page]
    remedy = "a scan needs OCR first, for example with ocrmypdf"
    if len(blank) == len(pages):
        raise InputError(f"there is no text in this PDF; {remedy}")
    if blank:
        listed = first_few(blank, MOST_NAMED)
        warn(f"no text on {len(blank):,} of {len(pages):,} pages ({listed}); {remedy}", place)
    if running:
        example = min(running, key=lambda line: (line.page, -line.height, line.left)).text
        warn(f"left out {len(running):,} page headers and footers, such as {example!r}", place)


def _paragraphs(pages: list[list[Line]]) -> list[list[Line]]:
    """A paragraph that goes on at the top of a page comes before the footnotes that parted it."""
    lines = list(chain.from_iterable(pages))
    spacing = _spacing(lines)
    paragraphs: list[list[Line]] = []
    paragraph_of: list[list[Line]] = []
    for index, line in enumerate(lines):
        at = index - 1
        if index and line.page != (page := lines[at].page):
            while at and lines[at - 1].page == page and lines[at].size < 0.95 * line.size:
                at -= 1
        if index and _continues(lines[at], line, _margin(lines, at), spacing):
            paragraph_of.append(paragraph_of[at])
        else:
            paragraphs.append([])
            paragraph_of.append(paragraphs[-1])
        paragraph_of[-1].append(line)
    return paragraphs


def _margin(lines: list[Line], at: int) -> float:
    """The right edge of the column that a line stands in."""
    near = (line for line in lines[max(0, at - 3) : at + 4] if line.left < lines[at].right)
    return max((line.right for line in near), default=lines[at].right)


def _spacing(lines: list[Line]) -> float:
    """The usual distance between the lines of a sentence, in font sizes."""
    steps = [
        (above.height - line.height) / line.size
        for above, line in pairwise(lines)
        if line.text[0].islower() and above.height - line.height > line.size / 2 > 0
    ]
    return median_low(steps) if steps else 1.3


def _continues(above: Line, line: Line, margin: float, spacing: float) -> bool:
    size = max(above.size, line.size)
    step = above.height - line.height if above.page == line.page else 0
    is_short = margin - above.right > (len(line.text.split()[0]) + 2) * size * 0.6
    is_finished = bool(FINISHED.search(above.text))
    if abs(above.size - line.size) > 0.12 * size or BULLET.match(line.text):
        return False
    if NUMBER.match(line.text) and (is_finished or is_short or NUMBER.match(above.text)):
        return False
    if UNFINISHED.search(above.text) or (line.text[0].islower() and not is_finished):
        return step < (1.2 if is_short else 2) * spacing * size
    if step > 1.2 * spacing * size or is_short or len(above.text) < 25:
        return False
    is_indented = line.left > above.left + size / 2
    is_item = BULLET.match(above.text) or NUMBER.match(above.text)
    return not (is_finished and (step <= 0 or (is_indented and not is_item)))


def _as_html(paragraphs: list[list[Line]], body: float) -> str:
    """Short paragraphs in larger type are headings, whose levels follow their sizes."""
    texts = _joined(["\n".join(line.text for line in lines) for lines in paragraphs])
    sizes = [
        lines[0].size if lines[0].size > 1.12 * body and _may_be_heading(text) else 0
        for lines, text in zip(paragraphs, texts, strict=True)
    ]
    levels = dict(zip(sorted(set(sizes), reverse=True), html.HEADINGS, strict=False))
    page = ""
    for size, text in zip(sizes, texts, strict=True):
        if size:
            page += "<{0}>{1}</{0}>".format(levels.get(size, "h6"), escape(text))
        elif bullet := BULLET.match(text):
            page += f"<ul><li>{escape(text[bullet.end() :])}</li></ul>"
        elif item := ITEM.match(text):
            page += f"<ol start={item[1]}><li>{escape(text[item.end() :])}</li></ol>"
        else:
            page += f"<p>{escape(text)}</p>"
    return page.replace("</ul><ul>", "")


def _may_be_heading(text: str) -> bool:
    return len(text) <= LONGEST_HEADING and text[-1] not in ".," and ". . ." not in text


def _joined(texts: list[str]) -> list[str]:
    """Each on one line. A hyphen at a line's end stays if the rest of the text speaks for it."""
    whole = "\n\n".join(texts).lower()
    words = Counter(re.findall(r"\w+(?:-\w+)*", BROKEN_WORD.sub(" ", whole)))
    broken = [(first, second) for first, mark, second in BROKEN_WORD.findall(whole) if mark == "-"]
    # Where words are never divided, few of the hyphens happen to fall at the end of a line.
    divides = 3 * len(broken) > sum(count for word, count in words.items() if "-" in word) or (
        10 * sum(first + second in words for first, second in broken) > len(broken)
    )

    def mend(match: re.Match[str]) -> str:
        first, mark, second = match.groups()
        start, end = first.lower().rpartition("-")[2], second.lower().partition("-")[0]
        if evidence := words[f"{first}-{second}".lower()] - words[start + end]:
            stays = evidence > 0
        elif not (start.isalpha() and end.isalpha()) or (
            second[0].isupper() and first[-1].islower()
        ):
            stays = True
        else:
            is_compound = min(len(start), len(end)) > 2 and start in words and end in words
            stays = mark == "-" and (not divides or is_compound or start in COMPOUND_STARTS.split())
        return first + "-" * stays + second

    mended = (BROKEN_WORD.sub(mend, BROKEN_ADDRESS.sub(r"\1", text)) for text in texts)
    return [text.replace("\n", " ").replace("\xad", "") for text in mended]
