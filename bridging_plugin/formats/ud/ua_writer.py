"""Writing CoNLL-UA. Status, Head, PluralID, Score, Rule and ConfirmedBy are keys of ours."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TextIO

from bridging_plugin.core.document import BridgingLink, Document, Mention, Span
from bridging_plugin.formats.columns import UNSAFE, escape
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.entities import entity_labels, outermost_first
from bridging_plugin.formats.ud import (
    NO_SPEAKER,
    annotated_comment,
    attribute_key,
    encode,
    escape_phrase,
    link_values,
    speaker_of,
    text_comment,
    word_rows,
)

UD_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
COLUMNS = (*UD_COLUMNS, "IDENTITY", "BRIDGING", "DISCOURSE_DEIXIS", "REFERENCE", "NOM_SEM")
KEPT_COLUMNS = ("UPOS", "FEATS", "DEPS", "DISCOURSE_DEIXIS", "REFERENCE", "NOM_SEM")

NON_REFERRING = "-Pseudo"
ENTITY_NAME = re.compile(rf"[A-Za-z]\w*|\w+{NON_REFERRING}", re.ASCII)
MARKABLE_NAME = re.compile(r"\w+", re.ASCII)
UNSAFE_IN_VALUE = re.compile(r"[\s\0\ufeff%()|=;@]")
RESERVED = frozenset({"EntityID", "Min", "Status", "Head", "ElementOf", "PluralID"})


def write(documents: Iterable[Document], stream: TextIO) -> None:
    losses = Losses("ua")
    stream.write(f"# global.columns = {' '.join(COLUMNS)}\n")
    for document in documents:
        losses.check(document, "parses", "named entities")
        stream.write("".join(f"{line}\n" for line in _lines(document, losses)))


def _lines(document: Document, losses: Losses) -> Iterator[str]:
    cells = _Annotation(document, losses).cells() | _kept_cells(document, losses)
    yield f"# newdoc id = {escape_phrase(document.id)}"
    yield annotated_comment(document)
    name, speaker = escape(document.id), NO_SPEAKER
    for sentence, words in enumerate(document.sentences):
        if not words:
            continue
        previous, speaker = speaker, speaker_of(document, sentence, losses)
        if speaker != previous:
            yield f"# turn_id = {name}-t{sentence + 1}"
            yield f"# speaker = {escape_phrase(speaker)}"
        yield f"# sent_id = {name}-{sentence + 1}"
        yield text_comment(document, sentence)
        start = document.sentence_starts[sentence]
        for token, row in enumerate(
            word_rows(document, sentence, start + 1, UNSAFE, losses), start
        ):
            row += ["_"] * (len(COLUMNS) - len(row))
            for column, filled in cells.items():
                if token in filled:
                    row[COLUMNS.index(column)] = filled[token]
            yield "\t".join(row)
        yield ""
    if not document.tokens:
        yield ""


def _kept_cells(document: Document, losses: Losses) -> dict[str, dict[int, str]]:
    """The columns that the reader put in `extra["ua"]`."""
    kept, cells = document.extra.get("ua", {}), {}
    try:
        for column in kept.keys() & KEPT_COLUMNS:
            cells[column] = {token: escape(cell) for token, cell in kept[column]}
    except (AttributeError, TypeError, ValueError):
        losses.note(document, "a key 'ua' that it did not write")
        return {}
    for column in sorted(kept.keys() - cells.keys()):
        losses.note(document, f"the column {column}")
    return cells


class _Annotation:
    """A document's IDENTITY and BRIDGING cells."""

    def __init__(self, document: Document, losses: Losses) -> None:
        self._document, self._losses = document, losses
        self._mentions = outermost_first(document.mentions or ())
        names = [str(mention.attributes.get("MarkableID", "")) for mention in self._mentions]
        if len(set(names)) < len(names) or not all(map(MARKABLE_NAME.fullmatch, names)):
            names = [f"markable_{number}" for number in range(1, len(names) + 1)]
        self._names = dict(zip(self._mentions, names, strict=True))
        self._labels = entity_labels(self._mentions, ENTITY_NAME)
        for mention in self._mentions:
            label = self._labels[mention].removesuffix(NON_REFERRING)
            self._labels[mention] = label + NON_REFERRING * (not mention.referring)

    def cells(self) -> dict[str, dict[int, str]]:
        links, splits = self._losses.relations(self._document, self._mentions)
        plurals = defaultdict(list)
        for split in splits:
            for antecedent in split.antecedents:
                plurals[antecedent].append(split.anaphor)
        pieces, seen = [], set()
        for mention in self._mentions:
            label = self._labels[mention]
            opening = self._identity(mention, label in seen, plurals[mention])
            pieces += [(part, opening) for part in mention.extent]
            seen.add(label)
        anchored = [(link.anaphor.extent[0], self._bridging(link)) for link in links]
        nested = _nested(pieces, reopen=True)
        if len(nested) > len(pieces):
            outcome = "the later is written as adjacent parts, which other scorers do not rejoin"
            self._losses.note(self._document, "crossing mentions", outcome, loss=False)
        return {"IDENTITY": _cells(nested), "BRIDGING": _cells(_nested(anchored, reopen=False))}

    def _identity(self, mention: Mention, repeated: bool, plurals: list[Mention]) -> str:
        attributes = self._losses.text_attributes(self._document, mention)
        attributes.pop("MarkableID", None)
        values = {"EntityID": self._labels[mention], "MarkableID": self._names[mention]}
        if mention.minimal is not None:
            start, end = mention.minimal
            if mention.start <= start < end <= mention.end:
                values["Min"] = f"{start + 1},{end}" if end - start > 1 else str(end)
            else:
                self._losses.note(self._document, "a minimal span outside its mention")
        old = repeated if mention.status is None else mention.status == "old"
        kind = ("do" if old else "dn") if mention.referring else "unknown"
        values["SemType"] = _encode(attributes.pop("SemType", kind))
        implied = {"do": "old", "dn": "new"}.get(values["SemType"], "")
        if (mention.status or "") != (implied if mention.referring else "non_referring"):
            values["Status"] = _encode(mention.status or "")
        if mention.head is not None and not mention.head_guessed:
            values["Head"] = str(mention.head + 1)
        if plurals:
            values["ElementOf"] = ",".join(self._labels[plural] for plural in plurals)
            values["PluralID"] = ",".join(self._names[plural] for plural in plurals)
        for name, value in attributes.items():
            values[attribute_key(name, RESERVED, UNSAFE_IN_VALUE)] = _encode(value)
        return "|".join(f"{key}={value}" for key, value in values.items())

    def _bridging(self, link: BridgingLink) -> str:
        assert link.antecedent is not None, "`relations` gives only links between mentions"
        own = link_values(link, UNSAFE_IN_VALUE)
        values = {
            "MarkableID": self._names[link.anaphor],
            "Rel": own.pop("Rel"),
            "MentionAnchor": self._names[link.antecedent],
            "EntityAnchor": self._labels[link.antecedent],
            **own,
        }
        return "|".join(f"{key}={value}" for key, value in values.items() if value)


def _encode(value: str) -> str:
    return encode(value, UNSAFE_IN_VALUE)


def _nested(pieces: list[tuple[Span, str]], reopen: bool) -> list[tuple[Span, str]]:
    """The pieces, cut so that none cross, because a `)` closes the latest opening.

    Of `a b` and `b c`, the second closes with the first after `b`. With `reopen` it opens again at
    `c`, as the part of a discontinuous markable does, and our reader joins the two.
    """
    starting = defaultdict(list)
    for (start, end), opening in pieces:
        starting[start].append((end, opening))
    nested, ends = [], list[int]()
    for token in range(max((end for (_, end), _ in pieces), default=0)):
        while ends and ends[-1] <= token:
            ends.pop()
        for end, opening in sorted(starting.pop(token, ()), key=lambda piece: -piece[0]):
            ends.append(min([end, *ends[-1:]]))
            nested.append(((token, ends[-1]), opening))
            if ends[-1] < end and reopen:
                starting[ends[-1]].append((end, opening))
    return nested


def _cells(nested: list[tuple[Span, str]]) -> dict[int, str]:
    """Closers come first, as in `)(…)`: the official scorer takes `(…))` for part of a value."""
    cells: dict[int, str] = defaultdict(str)
    for (start, end), opening in nested:
        if end - start == 1:
            cells[start] += f"({opening})"
        else:
            cells[start] += f"({opening}"
            cells[end - 1] = f"){cells[end - 1]}"
    return cells
