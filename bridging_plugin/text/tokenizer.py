"""From raw text to a document with tokens and sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from bridging_plugin.core.document import Document, Span
from bridging_plugin.errors import InputError
from bridging_plugin.text.invisible import VisibleText
from bridging_plugin.text.sentences import sentence_starts
from bridging_plugin.text.words import CHUNK, word_spans

SURROGATE = re.compile("[\ud800-\udfff]")
MAX_TOKENS = 2_000_000
MAX_CHARACTERS = 20_000_000

# What text keeps from the web page or the terminal that it was copied from.
LEFTOVER = re.compile(
    r"(?P<line></?br ?/?>)|(?P<paragraph></?(?:p|div|li|[ou]l)>)|&nbsp;|\x1b\[[0-9;]*m"
    r"|</?(?:[biu]|em|strong)>|<(?:a|span) \w+=[^<>]*>|</(?:a|span)>",
    re.IGNORECASE,
)
BREAKS: dict[str | None, str] = {"line": "\n", "paragraph": "\n\n", None: ""}


def tokenize(
    text: str, id: str = "text", *, boundaries: Iterable[int] = (), find_markup: bool = True
) -> Document:
    """Split text into sentences and words, the way GUM does. The text itself is kept as given.

    `boundaries` are character offsets that no token may straddle, such as the edges of mentions.
    Invisible format characters, such as soft hyphens, neither make nor move a boundary. With
    `find_markup`, leftovers such as `<br />` count as the white space that a reader would see.
    """
    check_length(text, id)
    if SURROGATE.search(text):
        raise InputError(
            f"document {id!r} holds half of a surrogate pair, which is not a character; "
            "was the text cut inside an emoji, or not UTF-8?"
        )
    boundaries = sorted(boundaries)
    laid_out, markup = _laid_out(text, boundaries) if find_markup else (text, [])
    visible = VisibleText(laid_out)
    clean = visible.text
    # Counting runs between spaces is far quicker than tokenizing, and there are never more.
    check_tokens(clean, id, CHUNK)
    cuts = sorted(set(map(visible.offset, boundaries)))
    spans = list(islice(_cut(word_spans(clean), cuts), MAX_TOKENS + 1))
    if len(spans) > MAX_TOKENS:
        raise _too_long(id, f"{MAX_TOKENS:,} tokens")
    placed = spans if len(clean) == len(text) else map(visible.original, spans)
    tokens = [text[start:end] for start, end in placed]
    edges = [*sentence_starts(clean, spans), len(tokens)]
    return Document(id, [tokens[start:end] for start, end in pairwise(edges)], text, markup=markup)


def _laid_out(text: str, boundaries: list[int]) -> tuple[str, list[Span]]:
    """The text with white space of the same length for each tag that no boundary divides."""
    markup = []

    def blank(tag: re.Match[str]) -> str:
        if bisect_right(boundaries, tag.start()) < bisect_left(boundaries, tag.end()):
            return tag[0]
        markup.append(tag.span())
        return BREAKS[tag.lastgroup].ljust(len(tag[0]))

    return LEFTOVER.sub(blank, text), markup


def check_length(text: str, id: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise _too_long(id, f"{MAX_CHARACTERS:,} characters")


def check_tokens(text: str, id: str, token: re.Pattern[str]) -> None:
    if len(text) > MAX_TOKENS and next(islice(token.finditer(text), MAX_TOKENS, None), None):
        raise _too_long(id, f"{MAX_TOKENS:,} tokens")


def _cut(spans: Iterator[Span], boundaries: list[int]) -> Iterator[Span]:
    if not boundaries:
        yield from spans
    for start, end in spans:
        inside = boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]
        yield from pairwise([start, *inside, end])


def _too_long(id: str, limit: str) -> InputError:
    return InputError(f"document {id!r} has more than {limit}; split it into shorter documents")
