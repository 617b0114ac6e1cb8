"""Writing CoNLL-2012 columns, without those for predicates."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.formats.columns import escape
from bridging_plugin.formats.dropped import LAYERS, Losses
from bridging_plugin.formats.entities import (
    bracket_cells,
    entity_labels,
    outermost_first,
    separate_crossing,
)

UNHELD = [layer for layer in LAYERS if layer not in ("parses", "named entities")]

PART = re.compile(r"(.+)#((?!000)[0-9]{3})", re.DOTALL)
TREE_ITEM = re.compile(r"\(\s*([^\s()]+)\s+[^\s()]+\s*\)|(\()\s*([^\s()*]*)|(\))")
UNSAFE_IN_NAME = re.compile(r"[\s\0\ufeff]|\\(?=u\{)|^#")
UNSAFE_IN_LABEL = re.compile(r"[\s\0\ufeff()*]|\\(?=u\{)")


def write(documents: Iterable[Document], stream: TextIO) -> None:
    losses = Losses("conll")
    for document in documents:
        losses.check(document, *UNHELD)
        stream.write("".join(f"{line}\n" for line in _lines(document, losses)))


def _lines(document: Document, losses: Losses) -> Iterator[str]:
    numbered = PART.fullmatch(document.id)
    name, part = numbered.groups() if numbered else (document.id, "000")
    name = escape(name, UNSAFE_IN_NAME)
    coreference, names = _coreference(document, losses), _names(document, losses)
    yield f"#begin document ({name}); part {part}"
    for number, sentence in enumerate(document.sentences):
        blank = ["-"] * len(sentence)
        tags, bits = _parse_columns(document, number, losses) or (blank, blank)
        tags = document.tags[number] if document.tags else tags
        speakers = document.speakers[number] if document.speakers else blank
        for index, word in enumerate(sentence):
            token = document.sentence_starts[number] + index
            cells = [name, str(int(part)), str(index), escape(word), escape(tags[index])]
            cells += [bits[index], "-", "-", "-", escape(speakers[index]), names[token]]
            yield "\t".join([*cells, "|".join(coreference.get(token, "-"))])
        if sentence:
            yield ""
    yield "#end document"


def _coreference(document: Document, losses: Losses) -> dict[int, list[str]]:
    by_span = {(m.start, m.end): m for m in document.mentions or () if not m.parts}
    for mention in document.mentions or ():
        if mention.parts:
            outcome = "each becomes the span around it, unless that is a mention already"
            losses.note(document, "discontinuous mentions", outcome)
            whole = Mention(mention.start, mention.end, mention.entity)
            by_span.setdefault((mention.start, mention.end), whole)
    mentions = outermost_first(by_span.values())
    labels = entity_labels(mentions, None)
    separate_crossing(document, mentions, labels, losses)
    return bracket_cells(((m.start, m.end), labels[id(m)], labels[id(m)]) for m in mentions)


def _names(document: Document, losses: Losses) -> list[str]:
    if document.named_entities is None:
        return ["-"] * len(document.tokens)
    openings, closings = [""] * len(document.tokens), [""] * len(document.tokens)
    ends: list[int] = []
    for start, end, label in sorted(document.named_entities, key=lambda n: (n.start, -n.end)):
        while ends and ends[-1] <= start:
            ends.pop()
        if ends and ends[-1] < end:
            losses.note(document, "crossing named entities")
            continue
        ends.append(end)
        openings[start] += "(" + escape(label, UNSAFE_IN_LABEL)
        closings[end - 1] += ")"
    return [
        opening + closing if opening and closing == ")" else f"{opening}*{closing}"
        for opening, closing in zip(openings, closings, strict=True)
    ]


def _parse_columns(
    document: Document, sentence: int, losses: Losses
) -> tuple[list[str], list[str]] | None:
    """Each word's tag and parse bit, which is the tree with `*` for `(TAG word)`."""
    if not document.parses or not document.parses[sentence]:
        return None
    tree = document.parses[sentence]
    tags, bits, pending = list[str](), list[str](), ""
    for tag, opening, label, _ in TREE_ITEM.findall(tree):
        if tag:
            tags.append(tag)
            bits.append(pending + "*")
            pending = ""
        elif opening:
            pending += "(" + label
        elif bits:
            bits[-1] += ")"
    if pending or len(bits) != len(document.sentences[sentence]) or not _balanced(bits):
        losses.note(document, "parses that are not a tree with a tagged leaf per token")
        return None
    return tags, bits


def _balanced(bits: list[str]) -> bool:
    depth = 0
    for bit in bits:
        depth += bit.count("(") - bit.count(")")
        if depth < 0:
            return False
    return depth == 0
