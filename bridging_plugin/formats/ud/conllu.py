"""CoNLL-U with `Entity=`, `Bridge=` and `SplitAnte=`, as GUM and CorefUD have it.

Whatever the document model has no place for, such as features, other MISC items and comments, is
kept in `extra["conllu"]`: each sentence's lines, without those three items.

Our writer puts what CorefUD cannot say into a mention's `other` field:

- Links there join entities, and have a type of letters alone. `bridge:LABEL/N/SCORE/RULE/TYPES/BY`
  and `split:LABEL/N` name the entity's Nth mention, with `+` between several. `BY` confirmed the
  link. Without them, the antecedent is the entity's nearest mention.
- Every mention has a head. `headfrom:guess` marks a resolver's, and `headfrom:none` the writer's.
- No mention crosses sentences, so the brackets enclose a piece of one that does. `extent:N/A/B…`
  says that N tokens precede that piece, and gives the edges of each part from the mention's start.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from bridging_plugin.core.document import BridgingLink, Document, Mention, Span, SplitAntecedent
from bridging_plugin.core.statuses import linked_status
from bridging_plugin.formats.columns import Brackets, unescape
from bridging_plugin.formats.entities import distinct, entity_of, joined, warn_of_zeros
from bridging_plugin.formats.source import Record, Source, parse_records
from bridging_plugin.formats.ud import (
    DEPS,
    FEATS,
    ID,
    MISC,
    NO_SPEAKER,
    UPOS,
    Sheet,
    read_link,
    split_documents,
)
from bridging_plugin.formats.ud.conllu_writer import (
    DEFAULT_FIELDS,
    LINK_ORDER,
    clear_placeholders,
    relation_name,
    write,
)

__all__ = ["read", "write"]

HAS_LINKS = "# links in this file"

# The comments and MISC items that the writer makes from the document alone.
OWN_COMMENT = re.compile(
    r"# (newdoc id =|global\.Entity =|annotated =|placeholders =|newpar$"
    r"|sent_id = d\d+-s\d+$|speaker =|text =)"
)
OWN_MISC = re.compile(r"(Spaces?(After|Before)=[^|]*(\||$))+")

FIELD_NAMES = {"GRP": "eid", "etype": "entity_type", "entity": "entity_type"}

ITEM = re.compile(r"\(([^()]+)(\))?|([^()]+)\)|(.)")
PIECE = re.compile(r"(.+)\[([0-9]{1,9})/([0-9]{1,9})\]")
LINK = re.compile(r"([^<]+)<([^<:]+)(?::(.*))?")
EXTENT = re.compile(r"[0-9]{1,9}(/[0-9]{1,9}/[0-9]{1,9})+")
DOCUMENT_PREFIX = re.compile(r"d[0-9]+\.(?=.)")


def read(source: Source, name: str) -> Iterator[Document]:
    return parse_records(records(source), parse, source.on_error)


def records(source: Source) -> Iterator[Record]:
    """A document without `Bridge=` is annotated for bridging if another in its file has one.

    So records wait until the first link, or a header that settles the matter, has been seen.
    """
    waiting, found = [], False
    for record in split_documents(source):
        waiting.append(record)
        found = found or "Bridge=" in "".join(record.lines)
        if found or any(line.startswith("# annotated =") for line in record.lines[:5]):
            for ready in waiting:
                ready.preamble += (HAS_LINKS,) * found
                yield ready
            waiting = []
    yield from waiting


def parse(record: Record) -> Document:
    sheet = Sheet(record, lambda line: line.rstrip().split("\t"), 10)
    clear_placeholders(sheet)
    reader = _EntityReader(sheet)
    mentions, links, splits = reader.read()
    assumed = {"mentions", "entities"} if "global.Entity" in sheet.values or mentions else set()
    if reader.is_gum or HAS_LINKS in record.preamble:
        assumed |= {"bridging", "split_antecedents"}
    speakers = [unescape(own.values.get("speaker") or NO_SPEAKER) for own in sheet.sentences]
    document = sheet.document(speakers, mentions, links, splits, assumed)
    if not _is_plain(sheet) or _bends_the_rules(document, reader.from_pieces):
        document.extra["conllu"] = [
            "\n".join([*s.comments, *map("\t".join, s.rows)]) for s in sheet.sentences
        ]
    return document


def _bends_the_rules(document: Document, from_pieces: set[Mention]) -> bool:
    """Whether it has what CorefUD forbids, and the writer gives back only to such a file."""
    sentence = document.sentence_of_token
    whole = (m for m in document.mentions or () if m not in from_pieces)
    return any(sentence[m.start] != sentence[m.end - 1] for m in whole) or any(
        link.antecedent and link.anaphor.entity == link.antecedent.entity
        for link in document.bridging or ()
    )


def _is_plain(sheet: Sheet) -> bool:
    """Whether the document's layers say all that the lines do."""
    return not any(map(sheet.is_filled, (UPOS, FEATS, DEPS))) and all(
        len(sentence.rows) == len(sentence.words)
        and all(map(OWN_COMMENT.match, sentence.comments))
        and all(OWN_MISC.fullmatch(row[MISC]) for row in sentence.rows if row[MISC] != "_")
        for sentence in sheet.sentences
    )


class _Fields(NamedTuple):
    """What an opening bracket says, besides its entity."""

    attributes: dict[str, str]
    head: str | None
    minspan: list[str]
    status: str | None
    referring: bool
    hints: list[tuple[str, list[str]]]
    head_from: str | None
    extent: list[int]


@dataclass(slots=True, eq=False)
class _Marked:
    """A mention as the file has it. Nodes are words and empty nodes, counted together."""

    label: str
    fields: _Fields
    line: int
    nodes: list[Span]
    pieces: int = 1
    mention: Mention | None = None
    used_hints: tuple[int, ...] = ()


@lru_cache(maxsize=20_000)  # Most brackets differ from many others by their entity alone.
def _parse_fields(header: str, text: str, own: bool) -> _Fields:
    names = header.split("-")
    fields = {n: v for n, v in zip(names, text.split("-", len(names) - 1), strict=False) if v}
    for item in fields.pop("other").split(",") if "other" in fields else ():
        name, _, value = item.partition(":")
        fields[name] = value
    head, status = fields.pop("head", None), unquote(fields.pop("status", "")) or None
    referring = fields.pop("referring", "") != "no"
    hints: list[tuple[str, list[str]]] = [
        (kind, hint.split("/"))
        for kind in ("bridge", "split")
        if own and kind in fields
        for hint in fields.pop(kind).split("+")
    ]
    is_made_up = own and fields.get("headfrom") in ("guess", "none")
    head_from = fields.pop("headfrom") if is_made_up else None
    is_piece = own and EXTENT.fullmatch(fields.get("extent", ""))
    extent = list(map(int, fields.pop("extent").split("/"))) if is_piece else []
    minspan = unquote(fields["minspan"]).split(",") if "minspan" in fields else []
    attributes = {unquote(name): unquote(value) for name, value in fields.items()}
    return _Fields(attributes, head, minspan, status, referring, hints, head_from, extent)


class _EntityReader:
    """Reads a sheet's annotation, and takes it out of the sheet's MISC cells."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._record = sheet, sheet.record
        names = (sheet.values.get("global.Entity") or DEFAULT_FIELDS).split("-")
        names = [FIELD_NAMES.get(name, name) for name in names]
        if "eid" not in names:
            raise self._record.error("'# global.Entity' names neither 'eid' nor 'GRP'")
        self._label_field = names.index("eid")
        self._header = "-".join(name for name in names if name != "eid") or "other"
        self.is_gum = "infstat" in names
        self._own = sheet.is_ours
        self._brackets = Brackets[tuple[_Marked, int]](self._record, "a mention of entity")
        self._marked: list[_Marked] = []
        self._unfinished: dict[str, list[_Marked]] = defaultdict(list)
        self._relations: list[tuple[str, str, int]] = []
        self._words_before = [0]
        self.from_pieces: set[Mention] = set()
        """The mentions of which the brackets enclose only a piece."""

    def read(self) -> tuple[list[Mention], list[BridgingLink], list[SplitAntecedent]]:
        for line, row in self._sheet.rows():
            is_word, misc = row[ID].isdecimal(), row[MISC]
            if is_word or "." in row[ID]:
                if misc != "_" and ("Entity=" in misc or "Bridge=" in misc or "Split" in misc):
                    row[MISC] = self._read_misc(misc, line)
                self._words_before.append(self._words_before[-1] + is_word)
        self._brackets.finish()
        for marked in self._marked:
            marked.mention = self._mention(marked)
        warn_of_zeros([m.line for m in self._marked if m.mention is None], self._record)
        mentions = distinct([(m.mention, m.line) for m in self._marked if m.mention], self._record)
        links, splits = self._resolve(mentions)
        if self.is_gum:
            _set_gum_statuses(mentions, links)
        return mentions, links, splits

    def _read_misc(self, misc: str, line: int) -> str:
        others = []
        for item in misc.split("|"):
            key, _, value = item.partition("=")
            if key == "Entity":
                self._read_brackets(value, line)
            elif key in ("Bridge", "SplitAnte", "Split"):
                kind = "bridge" if key == "Bridge" else "split"
                self._relations += [(kind, relation, line) for relation in value.split(",")]
            else:
                others.append(item)
        return "|".join(others) or "_"

    def _read_brackets(self, value: str, line: int) -> None:
        node = len(self._words_before) - 1
        for opening, single, closing, stray in ITEM.findall(value):
            if stray:
                cause = f"expected brackets such as '(e1-person' or 'e1)', but found {value!r}"
                raise self._record.error(cause, line)
            if closing:
                marked, start = self._brackets.close(closing, line)
                marked.nodes.append((start, node + 1))
                continue
            values = opening.split("-", self._label_field + 1)
            key = values.pop(self._label_field) if len(values) > self._label_field else ""
            fields = _parse_fields(self._header, "-".join(values), self._own)
            marked = self._piece(key, fields, line) if "[" in key else self._new(key, fields, line)
            if single:
                marked.nodes.append((node, node + 1))
            else:
                self._brackets.open(key, (marked, node), line)

    def _new(self, label: str, fields: _Fields, line: int) -> _Marked:
        self._marked.append(_Marked(self._local(label), fields, line, []))
        return self._marked[-1]

    def _piece(self, key: str, fields: _Fields, line: int) -> _Marked:
        """The mention that `e7[2/3]` begins or continues."""
        piece = PIECE.fullmatch(key)
        if piece is None:
            raise self._record.error(f"expected a part such as 'e7[1/2]', but found {key!r}", line)
        label, number, total = piece[1], int(piece[2]), int(piece[3])
        if number == 1:
            marked = self._new(label, fields, line)
            marked.pieces = total
        elif self._unfinished[f"{label}[{number - 1}/{total}]"]:
            marked = self._unfinished[f"{label}[{number - 1}/{total}]"].pop()
        else:
            raise self._record.error(f"{key} does not follow part {number - 1}", line)
        self._unfinished[key].append(marked)
        return marked

    def _local(self, label: str) -> str:
        """Without the prefix by which our writer makes labels unique in a file."""
        prefix = DOCUMENT_PREFIX.match(label) if self._own else None
        return label[prefix.end() :] if prefix else label

    def _mention(self, marked: _Marked) -> Mention | None:
        if len(marked.nodes) != marked.pieces:
            cause = f"a mention of entity {marked.label} has {len(marked.nodes)} of its parts"
            raise self._record.error(f"{cause}, not {marked.pieces}", marked.line)
        before, fields = self._words_before, marked.fields
        extent = joined((before[a], before[b]) for a, b in marked.nodes if before[a] < before[b])
        if not extent:
            return None
        if fields.extent:
            edges = [extent[0][0] - fields.extent[0] + edge for edge in fields.extent[1:]]
            extent = joined(zip(edges[::2], edges[1::2], strict=True))
        mention = Mention.over(extent, status=fields.status, referring=fields.referring)
        mention.entity, mention.attributes = entity_of(marked.label), fields.attributes.copy()
        mention.head_guessed = fields.head_from == "guess"
        if fields.head is not None and fields.head_from != "none":
            mention.head = self._word(marked, fields.head)
        if fields.minspan:
            words = [w for n in fields.minspan if (w := self._word(marked, n)) is not None]
            mention.minimal = (min(words), max(words) + 1) if words else None
            # `minimal` encloses the words listed, so a list with gaps stays an attribute too.
            if not words or max(words) + 1 - min(words) == len(words):
                del mention.attributes["minspan"]
        if fields.extent:
            self.from_pieces.add(mention)
        return mention

    def _word(self, marked: _Marked, number: str) -> int | None:
        """The token that is the mention's Nth node, or `None` if that is an empty node."""
        remaining = int(number) - 1 if number.isdecimal() and len(number) < 10 else -1
        for start, end in marked.nodes:
            if 0 <= remaining < end - start:
                token = self._words_before[start + remaining]
                return token if self._words_before[start + remaining + 1] > token else None
            remaining -= end - start
        cause = f"a mention of entity {marked.label} has no word {number!r}, its head or minspan"
        raise self._record.error(cause, marked.line)

    def _resolve(self, mentions: list[Mention]) -> tuple[list[BridgingLink], list[SplitAntecedent]]:
        kept = {mention.extent: mention for mention in mentions} if self._relations else {}
        entities: dict[str, list[_Marked]] = defaultdict(list)
        for marked in self._marked:
            entities[marked.label].append(marked)
        links, splits = [], dict[Mention, SplitAntecedent]()
        for kind, relation, line in self._relations:
            match = LINK.fullmatch(relation)
            if match is None:
                cause = f"expected a link such as 'e1<e2', but found {relation!r}"
                raise self._record.error(cause, line)
            source, target = self._local(match[1]), self._local(match[2])
            for label in (source, target):
                if label not in entities:
                    raise self._record.error(f"entity {label} is linked but has no mention", line)
            marked, (number, *details) = _anaphor(entities[target], line, (kind, source))
            other = _antecedent(entities[source], marked, number)
            if marked.mention is None or other is None:
                continue
            anaphor, antecedent = kept[marked.mention.extent], kept[other.extent]
            if anaphor is antecedent:
                raise self._record.error(f"{relation!r} links a mention to itself", line)
            if kind == "split":
                split = splits.setdefault(anaphor, SplitAntecedent(anaphor, []))
                split.antecedents.append(antecedent)
            else:
                values = dict(zip(LINK_ORDER, details, strict=False))
                # The hint has the exact types, unless someone has changed `Bridge=` since.
                hinted = values.get("Rel", "")
                if relation_name(unquote(hinted.partition(";")[0])) != (match[3] or ""):
                    values["Rel"] = match[3] or ""
                links.append(read_link(anaphor, antecedent, values, self._record, line))
        return links, list(splits.values())


def _anaphor(entity: list[_Marked], line: int, key: tuple[str, str]) -> tuple[_Marked, list[str]]:
    """The entity's mention that claims the link, else its last to open at or before the line."""
    last = max(bisect_left(entity, line + 1, key=lambda marked: marked.line) - 1, 0)
    first = bisect_left(entity, line, key=lambda marked: marked.line)
    for marked in entity[first : last + 1]:
        for number, (kind, (label, *details)) in enumerate(marked.fields.hints):
            if (kind, label) == key and number not in marked.used_hints:
                marked.used_hints += (number,)
                return marked, details or [""]
    return entity[last], [""]


def _antecedent(entity: list[_Marked], anaphor: _Marked, number: str) -> Mention | None:
    """The mention with that number, else the last that opens before the anaphor, else the next."""
    if number.isdecimal() and len(number) < 10 and 0 < int(number) <= len(entity):
        return entity[int(number) - 1].mention
    following = bisect_left(entity, anaphor.line, key=lambda marked: marked.line)
    for index in chain(range(following - 1, -1, -1), range(following, len(entity))):
        if entity[index].mention is not None and entity[index] is not anaphor:
            return entity[index].mention
    return anaphor.mention if anaphor in entity else None


def _set_gum_statuses(mentions: list[Mention], links: list[BridgingLink]) -> None:
    """The classes that the `gum` format derives, from GUM's `infstat`."""
    seen = set()
    for mention in mentions:
        infstat = mention.attributes.get("infstat", "")
        if infstat == "acc:aggr":
            mention.status = "aggregate"
        elif infstat.startswith("giv") or mention.entity in seen:
            mention.status = "old"
        else:
            mention.status = "accessible" if infstat.startswith("acc") else "new"
        seen.add(mention.entity)
    types: dict[Mention, list[str]] = defaultdict(list)
    for link in links:
        types[link.anaphor] += link.types or [""]
        link.anaphor.status = linked_status(types[link.anaphor])
