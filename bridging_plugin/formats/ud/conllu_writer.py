"""Writing CoNLL-U in CorefUD's dialect. `conllu` describes our additions to it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TextIO

from bridging_plugin.core.document import Document, Mention, Span
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.entities import (
    NAME,
    bracket_cells,
    entity_labels,
    outermost_first,
    separate_crossing,
)
from bridging_plugin.formats.ud import (
    DEPREL,
    FORM,
    HEAD,
    ID,
    LEMMA,
    MISC,
    NO_SPEAKER,
    UNSAFE_IN_VALUE,
    UNSAFE_WITH_SPACES,
    UPOS,
    XPOS,
    Sheet,
    annotated_comment,
    attribute_key,
    encode,
    escape_phrase,
    link_values,
    speaker_of,
    text_comment,
    word_rows,
)
from bridging_plugin.text.heads import find_head

DEFAULT_FIELDS = "eid-etype-head-other"
# The values of a link in a `bridge:` hint.
LINK_ORDER = ("Score", "Rule", "Rel", "ConfirmedBy")
HEADER_COMMENT = re.compile(r"# ?(newdoc\b|global\.Entity ?=|annotated ?=|placeholders ?=)")
SPEAKER_COMMENT = re.compile(r"# ?speaker ?=")
RESERVED = frozenset(
    {"head", "status", "referring", "bridge", "split", "minspan", "headfrom", "extent"}
)
# CorefUD wants one of these for a whole entity. Any other type goes among a mention's attributes.
ENTITY_TYPES = frozenset(
    {"person", "place", "organization", "animal", "plant", "object"}
    | {"substance", "time", "number", "abstract", "event", "other"}
)

Block = tuple[list[str], list[list[str]]]
"""A sentence's comments and rows."""

# Stand-ins for the word classes and the tree that a valid file must have. A comment declares them,
# so that they are not read back as syntax.
PLACEHOLDERS = {"upos": (UPOS,), "tree": (HEAD, DEPREL)}


def write(documents: Iterable[Document], stream: TextIO) -> None:
    losses = Losses("conllu")
    for number, document in enumerate(documents, 1):
        if not document.tokens:
            losses.note(document, "documents without words")
            continue
        losses.check(document, "parses", "named entities")
        stream.write("".join(f"{line}\n" for line in _lines(document, f"d{number}", losses)))


def _lines(document: Document, prefix: str, losses: Losses) -> Iterator[str]:
    blocks = list(_blocks(document, prefix, losses))
    _Annotation(document, prefix, losses).add_to([row for _, rows in blocks for row in rows])
    opening, _ = blocks[0]
    yield from (comment for comment in opening if comment.startswith("# global.columns"))
    yield f"# newdoc id = {escape_phrase(document.id)}"
    yield f"# global.Entity = {DEFAULT_FIELDS}"
    yield annotated_comment(document)
    yield from _fill_placeholders([rows for _, rows in blocks])
    for comments, rows in blocks:
        yield from (comment for comment in comments if not comment.startswith("# global.columns"))
        yield from map("\t".join, rows)
        yield ""


def _blocks(document: Document, prefix: str, losses: Losses) -> Iterator[Block]:
    """Each sentence from the document's layers, inside the lines that it was read from, if any."""
    kept = document.extra.get("conllu")
    for sentence, words in enumerate(document.sentences):
        if not words:
            continue
        rows = word_rows(document, sentence, 1, UNSAFE_WITH_SPACES, losses)
        speaker = speaker_of(document, sentence, losses)
        spoken = [f"# speaker = {escape_phrase(speaker)}"] * (speaker != NO_SPEAKER)
        if kept is not None:
            fits = isinstance(kept, list) and len(kept) == len(document.sentences)
            block = _merged(str(kept[sentence]), rows, spoken) if fits else None
            if block is not None:
                yield block
                continue
            losses.note(document, "the input's other columns where the words have changed")
        start = document.sentence_starts[sentence]
        gap = document.gap(start) if start else ""
        comments = ["# newpar"] * (gap.count("\n") > 1) + [f"# sent_id = {prefix}-s{sentence + 1}"]
        yield [*comments, *spoken, text_comment(document, sentence)], rows


def _merged(original: str, fresh: list[list[str]], spoken: list[str]) -> Block | None:
    lines = original.split("\n")
    comments = [line for line in lines if line[:1] == "#" and not HEADER_COMMENT.match(line)]
    if spoken and spoken[0] not in comments:
        comments = spoken + [line for line in comments if not SPEAKER_COMMENT.match(line)]
    rows = [line.split("\t") for line in lines if line[:1] != "#"]
    words = [row for row in rows if row[ID].isdecimal()]
    if any(len(row) != 10 for row in rows) or [r[FORM] for r in words] != [r[FORM] for r in fresh]:
        return None
    for row, new in zip(words, fresh, strict=True):
        for column in (LEMMA, XPOS, HEAD, DEPREL):
            if new[column] != "_":
                row[column] = new[column]
    return comments, rows


def relation_name(link_type: str) -> str:
    """A link's type as CorefUD allows it: `entitymeronomy` for `entity-meronomy`."""
    return re.sub("[^a-z]", "", link_type.lower())


class _Annotation:
    """A document's mentions and links as MISC items."""

    def __init__(self, document: Document, prefix: str, losses: Losses) -> None:
        self._document, self._prefix, self._losses = document, prefix, losses
        # What CorefUD forbids is still written back, if a CoNLL-U file had it.
        self._as_read = "conllu" in document.extra
        self._wholes: dict[Mention, Mention] = {}
        """By the piece that is written in its place."""
        self._mentions = outermost_first(self._within_sentences())
        self._labels = entity_labels(self._mentions, NAME)
        separate_crossing(document, self._mentions, self._labels, losses)
        self._entity_types: dict[str, set[str]] = defaultdict(set)
        self._numbers, self._starts, seen = {}, {}, Counter[str]()
        for mention in self._mentions:
            whole, label = self._wholes.get(mention, mention), self._labels[mention]
            self._entity_types[label].add(str(mention.attributes.get("entity_type")))
            seen[label] += 1
            self._labels[whole], self._numbers[whole] = label, seen[label]
            self._starts[whole] = mention.start
        self._items: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._hints: dict[tuple[Mention, str], list[str]] = defaultdict(list)
        self._nodes: list[int] = []

    def _within_sentences(self) -> Iterator[Mention]:
        """Each mention or, if it crosses sentences, a piece around its head that is no mention."""
        document = self._document
        sentence, starts = document.sentence_of_token, document.sentence_starts
        taken = {mention.extent for mention in document.mentions or ()}
        for mention in document.mentions or ():
            if self._as_read or sentence[mention.start] == sentence[mention.end - 1]:
                yield mention
                continue
            head = self._head(mention)
            start, end = next((p for p in mention.extent if p[0] <= head < p[1]), (head, head + 1))
            start, end = max(start, starts[sentence[head]]), min(end, starts[sentence[head] + 1])
            spans = ((a, b) for a in range(start, head + 1) for b in range(end, head, -1))
            span = next((span for span in spans if (span,) not in taken), None)
            if span is None:  # The validator objects, but Udapi reads it and nothing is lost.
                yield mention
                continue
            taken.add((span,))
            piece = replace(mention, start=span[0], end=span[1], parts=None)
            self._wholes[piece] = mention
            outcome = "other tools see only the piece in the sentence of its head"
            self._losses.note(document, "a mention across sentences", outcome, loss=False)
            yield piece

    def _head(self, mention: Mention) -> int:
        return find_head(self._document, mention) if mention.head is None else mention.head

    def add_to(self, rows: list[list[str]]) -> None:
        nodes = [row for row in rows if "-" not in row[ID]]
        self._nodes = [node for node, row in enumerate(nodes) if "." not in row[ID]]
        links, splits = self._losses.relations(self._document, self._document.mentions or [])
        for link in links:
            name = relation_name(link.types[0]) if link.types else ""
            values = link_values(link, UNSAFE_IN_VALUE)
            if link.types == [name]:
                values["Rel"] = ""
            details = "".join(f"/{values[key]}" for key in LINK_ORDER).rstrip("/")
            self._relate("Bridge", link.anaphor, link.antecedent, name and f":{name}", details)
        for split in splits:
            for antecedent in split.antecedents:
                self._relate("SplitAnte", split.anaphor, antecedent, "", "")
        pieces = chain.from_iterable(map(self._pieces, self._mentions))
        for token, brackets in bracket_cells(pieces).items():
            self._items[token]["Entity"] = ["".join(brackets)]
        for token, items in self._items.items():
            row = nodes[self._nodes[token]]
            misc = [f"{key}={','.join(values)}" for key, values in items.items()]
            misc += row[MISC].split("|") if row[MISC] != "_" else ()
            row[MISC] = "|".join(sorted(misc, key=lambda item: item.partition("=")[0].lower()))

    def _relate(
        self, key: str, anaphor: Mention, antecedent: Mention | None, types: str, details: str
    ) -> None:
        assert antecedent is not None, "`relations` gives only links between mentions"
        source, target = self._labels[antecedent], self._labels[anaphor]
        if source == target and not self._as_read:
            self._losses.note(self._document, "links within one entity")
            return
        relation = f"{self._prefix}.{source}<{self._prefix}.{target}{types}"
        self._items[self._starts[anaphor]][key].append(relation)
        hint = f"{source}/{self._numbers[antecedent]}{details}"
        self._hints[anaphor, "bridge" if key == "Bridge" else "split"].append(hint)

    def _pieces(self, mention: Mention) -> Iterator[tuple[Span, str, str]]:
        attributes = self._losses.text_attributes(self._document, mention)
        types = self._entity_types[self._labels[mention]]
        fits = self._as_read or (len(types) == 1 and types <= ENTITY_TYPES)
        entity_type = encode(attributes.pop("entity_type", "")) if fits else ""
        other = {"minspan": self._minspan(mention, attributes.pop("minspan", None))}
        other["status"] = encode(mention.status or "")
        other["referring"] = "" if mention.referring else "no"
        whole = self._wholes.get(mention, mention)
        for kind in ("bridge", "split"):
            other[kind] = "+".join(self._hints.get((whole, kind), ()))
        other["headfrom"] = "none" if mention.head is None else "guess" * mention.head_guessed
        if whole is not mention:
            edges = [mention.start, *chain.from_iterable(whole.extent)]
            other["extent"] = "/".join(str(edge - whole.start) for edge in edges)
        for name, value in attributes.items():
            other[attribute_key(name, RESERVED, UNSAFE_IN_VALUE)] = encode(value)
        head = self._position(mention, self._head(whole))
        if head is None and mention.head is not None and not mention.head_guessed:
            self._losses.note(self._document, "a head between the parts of its mention")
        listed = ",".join(f"{key}:{value}" for key, value in other.items() if value)
        fields = f"-{entity_type}-{head or 1}-{listed}".removesuffix("-")
        label = f"{self._prefix}.{self._labels[mention]}"
        for number, part in enumerate(mention.extent, 1):
            key = f"{label}[{number}/{len(mention.extent)}]" if mention.parts else label
            yield part, key + fields, key

    def _minspan(self, mention: Mention, original: str | None) -> str:
        if mention.minimal is None:
            return ""
        positions = [self._position(mention, token) for token in range(*mention.minimal)]
        if positions[0] is None or positions[-1] is None:
            self._losses.note(self._document, "a minimal span outside its mention")
            return ""
        numbers = [str(position) for position in positions if position is not None]
        listed = (original or "").split(",")
        same = (listed[0], listed[-1]) == (numbers[0], numbers[-1]) and set(listed) <= set(numbers)
        return encode(",".join(listed if same else numbers))

    def _position(self, mention: Mention, token: int) -> int | None:
        """A token's number within a mention, from 1. Empty nodes count."""
        before = 0
        for start, end in mention.extent:
            if start <= token < end:
                return before + self._nodes[token] - self._nodes[start] + 1
            before += self._nodes[end - 1] - self._nodes[start] + 1
        return None


def _fill_placeholders(sentences: Sequence[list[list[str]]]) -> list[str]:
    """Fill the layers that are blank throughout a document's rows, and return the comments."""
    words = [row for rows in sentences for row in rows if row[ID].isdecimal()]
    blank = [
        layer
        for layer, columns in PLACEHOLDERS.items()
        if all(word[column] == "_" for word in words for column in columns)
    ]
    for column in (column for layer in blank for column in PLACEHOLDERS[layer]):
        for word in words:
            word[column] = _placeholder(word, column)
    return [f"# placeholders = {' '.join(blank)}"] if blank else []


def clear_placeholders(sheet: Sheet) -> None:
    """Blank the declared layers again, unless a tagger or parser has filled them since."""
    words = [word for sentence in sheet.sentences for word in sentence.words]
    for layer in sheet.values.get("placeholders", "").split():
        columns = PLACEHOLDERS.get(layer, ())
        if all(word[column] == _placeholder(word, column) for word in words for column in columns):
            for column in columns:
                sheet.blank(column)


def _placeholder(word: list[str], column: int) -> str:
    """The first word is the root, and the others depend on it."""
    if column == UPOS:
        return "X"
    head, relation = ("0", "root") if word[ID] == "1" else ("1", "dep")
    return head if column == HEAD else relation
