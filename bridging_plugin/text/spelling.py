"""Words as a reader sees them: accents composed, and without soft hyphens or direction marks."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from unicodedata import normalize

from bridging_plugin.core.document import INVISIBLE, Document, Span

MARK = re.compile(f"[{INVISIBLE}]")


def plain_word(word: str) -> str:
    if word.isascii():
        return word
    return normalize("NFC", MARK.sub("", word))


def plain_document(document: Document) -> Document:
    """The same tokens and layout, plainly spelt. It is `document` itself if nothing changes."""
    sentences = [list(map(plain_word, sentence)) for sentence in document.sentences]
    if sentences == document.sentences and not document.markup:
        return document
    parts = (plain_word(document.gap(n)) + plain_word(t) for n, t in enumerate(document.tokens))
    return replace(document, sentences=sentences, text="".join(parts), markup=[])


class VisibleText:
    """A text without its invisible characters, and the way between the two texts' offsets."""

    def __init__(self, original: str) -> None:
        self._marks = [match.start() for match in MARK.finditer(original)]
        self._gaps = [mark - earlier for earlier, mark in enumerate(self._marks)]
        self.text = MARK.sub("", original)

    def offset(self, original: int) -> int:
        """Where an offset of the original lies in `text`."""
        return original - bisect_left(self._marks, original)

    def original(self, span: Span) -> Span:
        """A span of `text` in the original, with the marks inside it but none at its edges."""
        start, end = span
        return start + bisect_right(self._gaps, start), end + bisect_left(self._gaps, end)
