"""Words as a reader sees them: accents composed, and without soft hyphens or direction marks."""

import re
from dataclasses import replace
from unicodedata import normalize

from bridging_plugin.document import INVISIBLE, Document

_MARK = re.compile(f"[{INVISIBLE}]")


def plain_word(word: str) -> str:
    if word.isascii():
        return word
    return normalize("NFC", _MARK.sub("", word))


def plain_document(document: Document) -> Document:
    """The same tokens and layout, plainly spelt. It is `document` itself if nothing changes."""
    sentences = [list(map(plain_word, sentence)) for sentence in document.sentences]
    if sentences == document.sentences:
        return document
    parts, done = [], 0
    for token, (start, end) in zip(document.tokens, document.offsets, strict=True):
        parts += [plain_word(document.text[done:start]), plain_word(token)]
        done = end
    return replace(document, sentences=sentences, text="".join(parts))
