"""The readable list of links: each anaphor and its antecedent, in their sentences."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import TextIO

from bridging_plugin.answers.names import Names
from bridging_plugin.core.document import BridgingLink, Document, Span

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
    if document.not_annotated and not links:
        summary = f"not annotated, because {printable(document.not_annotated)}"
    elif document.bridging is None:
        summary = "bridging is not annotated (`bridging predict` finds links)"
    else:
        summary = f"{len(links) or 'no'} bridging link{'' if len(links) == 1 else 's'}"
    yield f"{printable(document.id)}: {summary}"
    names = Names(document)
    for link in links:
        yield ""
        yield _heading(document, link, names)
        yield from _sentences(document, link)
        if link.alternatives:
            yield _labelled("or", "; ".join(_alternatives(link, names)))


def _alternatives(link: BridgingLink, names: Names) -> Iterator[str]:
    """By name, or where two have the same, by their words."""
    taken = {link.antecedent_name}
    for other, score in link.alternatives or ():
        name = names.of_entity(other).text
        yield f"{shortened(other.text if name in taken else name)} ({score:.2f})"
        taken.add(name)


def _heading(document: Document, link: BridgingLink, names: Names) -> str:
    details = [*link.types]
    if link.rule is not None:
        details.append(f"rule {link.rule}")
    if link.score is not None:
        details.append(f"score {link.score:.2f}")
    if link.chosen_by is not None:
        details.append(f"chosen by {link.chosen_by}")
    note = f"  ({printable(', '.join(details))})" if details else ""
    anaphor = document.text_of(link.anaphor.start, link.anaphor.end)
    name = link.antecedent_name or names.of_antecedent(link).text
    return f"  {shortened(anaphor)} -> {shortened(name)}{note}"


def _sentences(document: Document, link: BridgingLink) -> Iterator[str]:
    anaphor = (link.anaphor.start, link.anaphor.end)
    antecedent = (link.antecedent_extent[0][0], link.antecedent_extent[-1][1])
    first, second = sorted([anaphor, antecedent])
    together = _window(document, first)[1] > second[0]
    groups = [[first, second]] if together else [[first], [second]]
    if link.context_entity is not None:
        context = document.context.text if document.context else link.antecedent_name
        yield _labelled("context", printable(context or ""))
        groups = [[anaphor]]
    for spans in groups:
        number = document.sentence_of_token[spans[0][0]] + 1
        yield _labelled(f"sentence {number}", _excerpt(document, spans))


def _labelled(label: str, text: str) -> str:
    start = f"    {label}: "
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_on_hyphens=False,
    )


def shortened(text: str) -> str:
    name = printable(text)
    return name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME].rsplit(" ", 1)[0] + " ..."


def _window(document: Document, span: Span) -> Span:
    """The span's sentence, or as much of it as lies within `CONTEXT` tokens."""
    first, last = document.sentence_span(*span)
    return max(first, span[0] - CONTEXT), min(last, span[1] + CONTEXT)


def _excerpt(document: Document, spans: list[Span]) -> str:
    """The text around the spans, with each in square brackets."""
    start, end = _window(document, (spans[0][0], max(end for _, end in spans)))
    first, last = document.sentence_span(start, end)
    pieces = ["... " * (start > first)]
    for token in range(start, end):
        gap = token > start and bool(document.gap(token))
        opening = "[" * sum(token == span[0] for span in spans)
        closing = "]" * sum(token + 1 == span[1] for span in spans)
        word = document.tokens[token]
        shown = word if len(word) <= WIDTH else word[:LONGEST_NAME] + "..."
        pieces.append(" " * gap + opening + shown + closing)
    pieces.append(" ..." * (end < last))
    return printable("".join(pieces))


def printable(text: str) -> str:
    return CONTROL.sub("\ufffd", " ".join(text.split()))
