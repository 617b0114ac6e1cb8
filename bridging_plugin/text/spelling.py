"""Words as a reader sees them: accents composed, and without soft hyphens or direction marks."""

import re
from dataclasses import replace
from unicodedata import normalize

from bridging_plugin.core.document import INVISIBLE, Document

_MARK = re.compile(f"[{INVISIBLE}]")


def plain_word(word: str) -> str:
    if word.isascii():
        return word
    return normalize("NFC", _MARK.sub("", word))


def plain_document(document: Document) -> Document:
    """The same tokens and layout, plainly spelt. It is `document` itself if nothing changes."""
    sentences = [list(map(plain_word, sentence)) for sentence in document.sentences]
    if sentences == document.sentences and not document.markup:
        return document
    parts = (plain_word(document.gap(n)) + plain_word(t) for n, t in enumerate(document.tokens))
    return replace(document, sentences=sentences, text="".join(parts), markup=[])
