"""CoNLL-UA in the "exploded" layout of the CODI-CRAC shared tasks.

Columns are found through `# global.columns`. Those that the document model has no place for, such
as DISCOURSE_DEIXIS, are kept in `extra["ua"]`: for each column, its filled cells as [token, cell].
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, repeat, takewhile
from urllib.parse import unquote

from bridging_plugin.core.document import BridgingLink, Document, Mention, Span, SplitAntecedent
from bridging_plugin.formats.columns import unescape
from bridging_plugin.formats.entities import distinct, entity_of, joined, warn_of_zeros
from bridging_plugin.formats.source import Record, Source, parse_records
from bridging_plugin.formats.ud import (
    ID,
    NO_SPEAKER,
    Sheet,
    comment_values,
    read_link,
    split_documents,
)
from bridging_plugin.formats.ud.ua_writer import NON_REFERRING, RESERVED, UD_COLUMNS, write

__all__ = ["read", "write"]

BRACKET = re.compile(r"\(([^()]*)|@?([^()]*\))|([^()]+)")
OPENING = re.compile(r"\(([^()]*)")
KEY_VALUE = re.compile(r"([^|=]+)=?([^|]*)")
WORD_RANGE = re.compile(r"([0-9]{1,9})(?:,([0-9]{1,9}))?")
STATUSES = {"dn": "new", "do": "old"}
INTERPRETED = {"ID", "FORM", "LEMMA", "XPOS", "HEAD", "DEPREL", "MISC", "IDENTITY", "BRIDGING"}
INTERPRETED_KEYS = RESERVED | {"MarkableID", "SemType"}


@dataclass(slots=True)
class _Markable:
    values: dict[str, str]
    line: int
    shift: int
    """What turns a word's ID near this markable into its token."""
    pieces: list[Span] = field(default_factory=list)


def read(source: Source, name: str) -> Iterator[Document]:
    return parse_records(split_documents(source), parse, source.on_error)


def parse(record: Record) -> Document:
    names = _column_names(record)
    order = [*UD_COLUMNS, *(name for name in names if name not in UD_COLUMNS)]
    columns = {name: index for index, name in enumerate(order)}
    sheet = Sheet(record, partial(_row, names, order), len(columns))
    words = [word for sentence in sheet.sentences for word in sentence.words]
    other_columns = {
        name: [[token, row[index]] for token, row in enumerate(words) if row[index] != "_"]
        for name, index in columns.items()
        if name not in INTERPRETED and sheet.is_filled(index)
    }
    markables = _markables(sheet, columns["IDENTITY"])
    zeros = {key: markables.pop(key) for key in list(markables) if not markables[key].pieces}
    warn_of_zeros([zero.line for zero in zeros.values()], record)
    built = {key: _mention(markable, bool(other_columns)) for key, markable in markables.items()}
    mentions = distinct([(built[key], markables[key].line) for key in built], record)
    kept = {mention.extent: mention for mention in mentions}
    by_id = {key: kept[mention.extent] for key, mention in built.items()}
    links = _links(sheet, columns["BRIDGING"], by_id, zeros) if "BRIDGING" in columns else []
    splits = _splits(record, markables, by_id, zeros)
    for link in () if sheet.is_ours else links:
        link.anaphor.status = "bridging"
    assumed = {"mentions", "entities", "split_antecedents"}
    assumed |= {"bridging"} if "BRIDGING" in columns else set()
    document = sheet.document(_speakers(sheet), mentions, links, splits, assumed)
    if other_columns:
        document.extra["ua"] = other_columns
    return document


def _column_names(record: Record) -> list[str]:
    comments = takewhile(lambda line: line[:1] == "#" or not line.strip(), record.lines)
    names = comment_values([*record.preamble, *comments]).get("global.columns", "").split()
    if not {"ID", "FORM", "IDENTITY"} <= set(names):
        raise record.error("expected a '# global.columns =' line with ID, FORM and IDENTITY")
    return names


def _row(names: list[str], order: list[str], line: str) -> list[str]:
    """The cells of a file whose columns are `names`, put in `order`."""
    row = line.rstrip().split("\t") if "\t" in line else line.split()
    if len(row) == len(names) - 1 and names[-1] != "IDENTITY":  # The last cell may be blank.
        row.append("_")
    if order == names or len(row) != len(names):  # A bad row stays as many cells off as it is.
        return row + ["_"] * (len(order) - len(names))
    cells = dict(zip(names, row, strict=True))
    return [cells.get(name, "_") for name in order]


def _values(opening: str) -> dict[str, str]:
    return dict(KEY_VALUE.findall(opening.rstrip("@")))


def _markables(sheet: Sheet, column: int) -> dict[str, _Markable]:
    """By MarkableID. An id that reopens is discontinuous, and one without pieces has no word."""
    markables: dict[str, _Markable] = {}
    opened: list[tuple[str, int, int]] = []  # MarkableID, token and line.
    token = 0
    for sentence in sheet.sentences:
        shift = token - int(sentence.words[0][ID])
        for line, row in enumerate(sentence.rows, sentence.first_line):
            end = token + row[ID].isdecimal()
            brackets = BRACKET.findall(row[column]) if row[column] != "_" else ()
            for opening, closing, stray in brackets:
                if closing:  # `m1)` closes the markable of that name, and a bare `)` the latest.
                    name = closing[:-1]
                    fits = (n for n in reversed(range(len(opened))) if name in ("", opened[n][0]))
                    if (index := next(fits, None)) is None:
                        cause = f"{name or 'a markable'} is closed but was never opened"
                        raise sheet.record.error(cause, line)
                    key, start, _ = opened.pop(index)
                    markables[key].pieces += [(start, end)] * (start < end)
                elif stray != "@":
                    values = _values(opening)
                    if "MarkableID" not in values or "EntityID" not in values:
                        expected = "expected '(EntityID=…|MarkableID=…' or ')'"
                        raise sheet.record.error(f"{expected}, but found {row[column]!r}", line)
                    key = values["MarkableID"]
                    markable = markables.setdefault(key, _Markable(values, line, shift))
                    if markable.values["EntityID"] != values["EntityID"]:
                        raise sheet.record.error(f"{key} names two markables", line)
                    opened.append((key, token, line))
            token = end
    if opened:
        raise sheet.record.error("a markable is opened but never closed", opened[0][2])
    return markables


def _mention(markable: _Markable, keep_id: bool) -> Mention:
    """`keep_id` is for files whose other columns refer to markables."""
    values = markable.values
    label, kind = values["EntityID"], values.get("SemType", "")
    mention = Mention.over(joined(markable.pieces), entity=entity_of(label))
    mention.referring = not label.endswith(NON_REFERRING)
    if "Status" in values:
        mention.status = unquote(values["Status"]) or None
    else:
        mention.status = STATUSES.get(kind) if mention.referring else "non_referring"
    if "Min" in values:
        mention.minimal = _span_inside(values["Min"], markable.shift, mention)
    if "Head" in values and (head := _span_inside(values["Head"], markable.shift, mention)):
        mention.head = head[0]
    for key, value in values.items():
        if (key not in INTERPRETED_KEYS and value) or (keep_id and key == "MarkableID"):
            mention.attributes[unquote(key)] = unquote(value)
    if kind and kind not in STATUSES:
        mention.attributes["SemType"] = unquote(kind)
    return mention


def _span_inside(ids: str, shift: int, mention: Mention) -> Span | None:
    """In the LIGHT files, more than half the minimal spans lie outside their markables."""
    match = WORD_RANGE.fullmatch(ids)
    if match is None:
        return None
    start, end = int(match[1]) + shift, int(match[2] or match[1]) + shift + 1
    return (start, end) if mention.start <= start < end <= mention.end else None


def _links(
    sheet: Sheet, column: int, mentions: dict[str, Mention], zeros: dict[str, _Markable]
) -> list[BridgingLink]:
    """MentionAnchor is trusted over EntityAnchor, which is sometimes another entity's."""
    record, links = sheet.record, []
    for line, row in sheet.rows():
        for opening in OPENING.findall(row[column]) if row[column] != "_" else ():
            values = _values(opening)
            if values.get("MarkableID") in zeros or values.get("MentionAnchor") in zeros:
                continue
            for key in ("MarkableID", "MentionAnchor"):
                if values.get(key) not in mentions:
                    raise record.error(f"a link's {key}, {values.get(key)!r}, is no markable", line)
            anaphor, antecedent = mentions[values["MarkableID"]], mentions[values["MentionAnchor"]]
            if anaphor is antecedent:
                raise record.error(f"{values['MarkableID']} is linked to itself", line)
            links.append(read_link(anaphor, antecedent, values, record, line))
    return links


def _splits(
    record: Record,
    markables: dict[str, _Markable],
    mentions: dict[str, Mention],
    zeros: dict[str, _Markable],
) -> list[SplitAntecedent]:
    """ElementOf stands on the antecedents and names an entity. Our PluralID names its mention."""
    entities, elements = defaultdict(list), defaultdict(list)
    for key, markable in markables.items():
        entities[markable.values["EntityID"]].append(mentions[key])
    wordless = {zero.values["EntityID"] for zero in zeros.values()} - entities.keys()
    for key, markable in markables.items():
        if "ElementOf" not in markable.values:
            continue
        labels = markable.values["ElementOf"].split(",")
        plurals = markable.values.get("PluralID", "").split(",")
        for label, plural in zip(filter(None, labels), chain(plurals, repeat("")), strict=False):
            if label in wordless:
                continue
            if label not in entities:
                cause = f"ElementOf names entity {label}, which has no markable"
                raise record.error(cause, markable.line)
            elements[label, plural].append(mentions[key])
    splits = []
    for (label, plural), antecedents in elements.items():
        later = (m for m in entities[label] if m.start > antecedents[-1].start)
        anaphor = mentions.get(plural) or next(later, entities[label][0])
        splits.append(SplitAntecedent(anaphor, antecedents))
    return splits


def _speakers(sheet: Sheet) -> list[str]:
    """A speaker holds until the next turn."""
    speakers, speaker = [], NO_SPEAKER
    for sentence in sheet.sentences:
        if not sentence.values.keys().isdisjoint(("speaker", "turn_id", "setting")):
            speaker = unescape(sentence.values.get("speaker") or NO_SPEAKER)
        speakers.append(speaker)
    return speakers
