"""Who speaks each token: from a document's `speakers`, or from labels like "Ana:" in its text."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple

from bridging_plugin.core.document import Document, Span

FIRST_PERSON = frozenset({"i", "me", "my", "mine", "myself"})
SECOND_PERSON = frozenset({"you", "your", "yours", "yourself"})

_UNNAMED = frozenset({"", "-", "_"})
_LABEL_TOKENS = 4
_LABEL = re.compile(r"[^\W\d_][\w.'’ -]*")
_TIME = re.compile(r"\d\d?:\d\d(:\d\d)?|\]")


class Turn(NamedTuple):
    start: int
    """It lasts until the next turn starts."""
    speaker: str | None
    label: Span | None = None
    """The tokens that name the speaker, if the text does. They may as well be a heading."""


def turns(document: Document) -> list[Turn]:
    if document.speakers is None:
        return list(_labelled_turns(document))
    found, start = [], 0
    for name, run in groupby(chain.from_iterable(document.speakers)):
        found.append(Turn(start, None if name.strip() in _UNNAMED else name))
        start += sum(1 for _ in run)
    return found


def _labelled_turns(document: Document) -> Iterator[Turn]:
    """A label is a few words and a colon, at the start of a line or sentence, or after a time."""
    tokens, sentence_starts = document.tokens, set(document.sentence_starts)
    for colon in (index for index, token in enumerate(tokens) if token == ":"):
        for start in range(colon - 1, max(-1, colon - 1 - _LABEL_TOKENS), -1):
            gap = document.text[document.offsets[start - 1][1] : document.offsets[start][0]]
            if start in sentence_starts or "\n" in gap or _TIME.fullmatch(tokens[start - 1]):
                if _LABEL.fullmatch(name := document.text_of(start, colon)):
                    yield Turn(start, name, (start, colon))
                break
