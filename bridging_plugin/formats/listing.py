"""The readable list of links: each anaphor and its antecedent, in their sentences."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import TextIO

from bridging_plugin.document import BridgingLink, Document, Span

WIDTH = 100
CONTEXT = 20
"""The tokens shown on either side of a mention, at most."""
LONGEST_NAME = 44

# Control characters would let a text move the cursor or recolour the terminal.
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def write(documents: Iterable[Document], stream: TextIO) -> None:
    for number, document in enumerate(documents):
        stream.write("\n" * bool(number) + "".join(f"{line}\n" for line in _lines(document)))
        stream.flush()


def _lines(document: Document) -> Iterator[str]:
    links = sorted(document.bridging or (), key=lambda link: link.anaphor.extent)
    if document.bridging is None:
        summary = "bridging is not annotated (`bridging predict` finds links)"
    else:
        summary = f"{len(links) or 'no'} bridging link{'' if len(links) == 1 else 's'}"
    yield f"{_one_line(document.id)}: {summary}"
    for link in links:
        yield ""
        yield from _link_lines(document, link)


def _link_lines(document: Document, link: BridgingLink) -> Iterator[str]:
    anaphor = (link.anaphor.start, link.anaphor.end)
    antecedent = (link.antecedent_extent[0][0], link.antecedent_extent[-1][1])
    details = [*link.types]
    if link.rule is not None:
        details.append(f"rule {link.rule}")
    if link.score is not None:
        details.append(f"score {link.score:.2f}")
    note = f"  ({_one_line(', '.join(details))})" if details else ""
    yield f"  {_name(document, anaphor)} -> {_name(document, antecedent)}{note}"
    first, second = sorted([anaphor, antecedent])
    together = _window(document, first)[1] > second[0]
    for spans in [[first, second]] if together else [[first], [second]]:
        label = f"    sentence {document.sentence_of_token[spans[0][0]] + 1}: "
        excerpt = _excerpt(document, spans)
        yield textwrap.fill(
            excerpt,
            WIDTH,
            initial_indent=label,
            subsequent_indent=" " * len(label),
            break_on_hyphens=False,
        )


def _name(document: Document, span: Span) -> str:
    name = _one_line(document.text_of(*span))
    return name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME].rsplit(" ", 1)[0] + " ..."


def _window(document: Document, span: Span) -> Span:
    """The span's sentence, or as much of it as lies within `CONTEXT` tokens."""
    starts, sentence = document.sentence_starts, document.sentence_of_token
    return (
        max(starts[sentence[span[0]]], span[0] - CONTEXT),
        min(starts[sentence[span[1] - 1] + 1], span[1] + CONTEXT),
    )


def _excerpt(document: Document, spans: list[Span]) -> str:
    """The text around the spans, with each in square brackets."""
    start, end = _window(document, (spans[0][0], max(end for _, end in spans)))
    starts, sentence = document.sentence_starts, document.sentence_of_token
    pieces = ["... " * (start > starts[sentence[start]])]
    for token in range(start, end):
        gap = token > start and bool(document.gap(token))
        opening = "[" * sum(token == span[0] for span in spans)
        closing = "]" * sum(token + 1 == span[1] for span in spans)
        word = document.tokens[token]
        shown = word if len(word) <= WIDTH else word[:LONGEST_NAME] + "..."
        pieces.append(" " * gap + opening + shown + closing)
    pieces.append(" ..." * (end < starts[sentence[end - 1] + 1]))
    return _one_line("".join(pieces))


def _one_line(text: str) -> str:
    return CONTROL.sub("\ufffd", " ".join(text.split()))
