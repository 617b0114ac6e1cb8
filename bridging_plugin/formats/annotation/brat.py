"""brat's standoff: `name.txt`, its annotation in `name.ann`, and our record in `name.bridging`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import filling, text_output
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.formats import jsonl
from bridging_plugin.formats.annotation.rebuilding import rebuild
from bridging_plugin.formats.annotation.standoff import (
    COREFERENCE,
    LINK,
    MENTION,
    SPAN,
    SPLIT,
    STATUSES,
    TYPES,
    Arrow,
    Grid,
    Region,
    Remarks,
    Standoff,
    colours,
    offered,
    standard,
    to_standoff,
)
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.entities import components
from bridging_plugin.formats.folders import companions
from bridging_plugin.formats.source import Record, Source, is_text, open_source, parse_records
from bridging_plugin.text.tokenizer import check_length

OFFSETS = r"[0-9]{1,12} [0-9]{1,12}"
# By a line's first character: a pattern for what follows its id, and an example.
LINES = {
    "T": (rf"(\S+) ({OFFSETS}(?:; ?{OFFSETS})*) *(?:\t(.*))?", "Thing 0 6<tab>a boat"),
    "R": (r"(\S+) +([^\s:]+):(\S+) +([^\s:]+):(\S+) *(?:\t.*)?", "Part Arg1:T2 Arg2:T1"),
    "*": (r"(\S+)((?: +\S+)+) *(?:\t.*)?", "Equiv T1 T2"),
    "E": (r"[^\s:]+:(\S+)([^\t]*)(?:\t.*)?", "Sinking:T3 Theme:T1"),
    "A": (r"(\S+) +(\S+)(?: +(\S+))? *(?:\t.*)?", "Status T2 bridging"),
    "#": (r"\S+ +(\S+) *(?:\t(.*))?", "AnnotatorNotes T1<tab>a note"),
    "N": (r".*", "Reference T1 Wikipedia:1"),
}
LINES["M"] = LINES["A"]
ID = re.compile(r"(?:[TREAMN#][0-9]\S*|[*#])\t")
SCORE = re.compile(r"score (-?[0-9]{1,9}\.[0-9]+)")

UNSAFE = r"[^A-Za-z0-9_-]|\A-"
# What brat takes for the end of a line, which a fragment cannot cross.
IN_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
LONGEST_NAME = 100
ENDS = "Arg1:<ENTITY>, Arg2:<ENTITY>"


def read(source: Source, name: str) -> Iterator[Document]:
    if Path(source.name).suffix != ".ann":
        cause = "brat is read from a folder, or from a .ann file with its .txt beside it"
        raise InputError(cause, source.name)
    record = source.record(1, [line for _, line in source.numbered_lines()])
    return parse_records([record], partial(parse, encoding=source.encoding), source.on_error)


def parse(record: Record, encoding: str) -> Document:
    """`record` is the whole `.ann`, whose `encoding` holds for the text too."""
    text_file, record_file = companions(Path(record.file))
    remarks = Remarks()
    annotation = _Annotation(record, remarks)
    marked = annotation.marked
    if record_file.is_file():
        with open_source(record_file) as source:
            marked.sent = next(jsonl.read(source, record_file.stem), None)
    if not text_file.is_file():
        raise InputError(f"its text, {text_file.name}, is not beside it", record.file)
    with open_source(text_file, encoding) as source:
        text = "".join(source)
    check_length(text, record.default_id)
    marked.text = annotation.fitting(text, text_file.name)
    is_checked = _is_worked_on(marked)
    document = rebuild(marked, remarks, is_checked=is_checked)
    is_predicted = any(k.score is not None and not k.accepted for k in document.bridging or ())
    if is_predicted and not is_checked:
        what = "the links of a document that nobody changed stay predictions"
        remarks.explain(f"{what}; to confirm them, change a note on an arrow", record.file)
    remarks.report()
    return document


def _is_worked_on(marked: Standoff) -> bool:
    """brat has no button to submit with, so only a change shows that a person was there."""
    sent = marked.sent
    if sent is None:
        return bool(marked.regions)
    if sent.text != marked.text:
        return True
    grid = Grid(sent)

    def content(own: Standoff) -> tuple[object, ...]:
        regions = {r.id: (grid.extent(r.fragments), r.label, r.attributes) for r in own.regions}
        pairs = [(a.source, a.target) for a in own.arrows if a.label == COREFERENCE]
        others = (arrow for arrow in own.arrows if arrow.label != COREFERENCE)
        arrows = {(a.source, a.target, a.label, a.note, a.score is None) for a in others}
        return regions, arrows, set(map(frozenset, components(regions, pairs)))

    return content(marked) != content(to_standoff(sent, UNSAFE, None))


class _Annotation:
    """The lines of a `.ann`, which may refer to lines further down."""

    def __init__(self, record: Record, remarks: Remarks) -> None:
        self.marked = Standoff(record.default_id, "", place=record.file)
        self._remarks = remarks
        self._quotes: list[tuple[Region, str]] = []
        self._named: dict[str, Region | Arrow] = {}
        lines = [_fields(line, record, n) for n, line in _whole_lines(record.lines)]
        for kinds, read in [
            ("T", self._region),
            ("E", self._event),
            ("R", self._relation),
            ("*", self._equivalence),
            ("AM", self._attribute),
            ("#", self._note),
            ("N", lambda _, __, place: remarks.add("normalizations are passed over", place)),
        ]:
            for id, fields, place in lines:
                if id[0] in kinds:
                    read(id, fields, place)

    def fitting(self, found: str, name: str) -> str:
        """The text as it was when the offsets were counted, which the quoted words show.

        brat counts a byte-order mark and both characters of CRLF, which copying can add or drop.
        """
        plain = found.removeprefix("\ufeff")
        unix = plain.replace("\r\n", "\n")
        versions = [plain, unix, unix.replace("\n", "\r\n")]
        versions += ["\ufeff" + version for version in versions]
        sent = self.marked.sent  # An editor that adds a final newline has changed no text.
        if sent and sent.text.rstrip() in map(str.rstrip, versions):
            versions.insert(0, sent.text)
        for version in versions:
            if all(_quote(region, version).split() == q.split() for region, q in self._quotes):
                return version
        region, quote = next(q for q in self._quotes if _quote(q[0], plain).split() != q[1].split())
        cause = f"{region.id} quotes {quote[:80]!r}, but {name} has {_quote(region, plain)[:80]!r}"
        raise InputError(
            f"{cause} there; was the text changed after it was annotated?", region.place
        )

    def _name(self, id: str, thing: Region | Arrow, place: str) -> None:
        if id in self._named:
            raise InputError(f"the id {id} is used twice", place)
        self._named[id] = thing

    def _find(self, id: str, place: str) -> Region | Arrow:
        if id not in self._named:
            raise InputError(f"this line uses {id}, which no line defines", place)
        return self._named[id]

    def _region_id(self, id: str, place: str) -> str:
        if isinstance(found := self._find(id, place), Arrow):
            raise InputError(f"this line needs a span of text, but {id} is a relation", place)
        return found.id

    def _region(self, id: str, fields: tuple[str, ...], place: str) -> None:
        label, offsets, quote = fields
        pairs = map(str.split, offsets.split(";"))
        region = Region(id, [(int(start), int(end)) for start, end in pairs], label, place=place)
        self._name(id, region, place)
        self.marked.regions.append(region)
        if quote.strip():
            self._quotes.append((region, quote))

    def _event(self, id: str, fields: tuple[str, ...], place: str) -> None:
        """An event stands for its trigger."""
        self._name(id, self._find(fields[0], place), place)
        if fields[1].strip():
            self._remarks.add("the arguments of events are passed over", place)

    def _relation(self, id: str, fields: tuple[str, ...], place: str) -> None:
        label, first_role, first, second_role, second = fields
        roles = first_role.lower(), second_role.lower()
        if roles[0] in ("arg2", "antecedent") or roles[1].startswith("anaphor"):
            first, second = second, first
        ends = self._region_id(first, place), self._region_id(second, place)
        self._name(id, arrow := Arrow(*ends, label, place=place), place)
        self.marked.arrows.append(arrow)

    def _equivalence(self, _: str, fields: tuple[str, ...], place: str) -> None:
        label, ids = fields[0], [self._region_id(id, place) for id in fields[1].split()]
        if standard(label) == COREFERENCE:
            self.marked.arrows += [Arrow(other, ids[0], label, place=place) for other in ids[1:]]
        else:
            what = f"the equivalence {label!r} is no known name for coreference, and is passed over"
            self._remarks.add(what, place)

    def _attribute(self, _: str, fields: tuple[str, ...], place: str) -> None:
        name, owner, value = fields
        if isinstance(region := self._find(owner, place), Region):
            region.attributes[name] = value or True
        else:
            self._remarks.add("the attributes of relations are passed over", place)

    def _note(self, _: str, fields: tuple[str, ...], place: str) -> None:
        owner, note = self._named.get(fields[0]), fields[1].strip()
        if isinstance(owner, Region):
            owner.attributes["note"] = note
        elif owner is None:
            self._remarks.add("notes on neither a span nor a relation are passed over", place)
        elif score := SCORE.fullmatch(note):
            owner.score = float(score[1])
        else:
            owner.note = note


def _whole_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """With their indexes. Some programs leave a span's line breaks in its quote."""
    groups: list[tuple[int, list[str]]] = []
    missing = 0  # Characters of the last quote.
    for index, line in enumerate(lines):
        if missing > 0 and not ID.match(line):
            groups[-1][1].append(line)
            missing -= len(line) + 1
        elif line.strip():
            groups.append((index, [line]))
            span = re.fullmatch(rf"T\S*\t{LINES['T'][0]}", line)
            ends = [int(end) for end in re.findall("[0-9]+", span[2])] if span else []
            length = sum(ends[1::2]) - sum(ends[::2]) + len(ends) // 2 - 1
            missing = length - len(span[3]) if span and span[3] is not None else 0
    return ((index, " ".join(group)) for index, group in groups)


def _fields(line: str, record: Record, index: int) -> tuple[str, tuple[str, ...], str]:
    id, _, rest = line.partition("\t")
    if id[:1] not in LINES:
        raise record.error(f"a line of brat's begins with one of {' '.join(LINES)}", index)
    pattern, example = LINES[id[0]]
    if not (match := re.fullmatch(pattern, rest)):
        cause = f"expected an id, a tab and then something like {example!r}"
        raise record.error(f"{cause}, but found {line[:80]!r}", index)
    return id.strip(), match.groups(""), record.place(index)


def _quote(region: Region, whole: str) -> str:
    return " ".join(whole[start:end] for start, end in region.fragments)


def write(documents: Iterable[Document], stream: TextIO) -> None:
    raise BridgingError("brat is a folder of files: name a new one with -o")


def write_files(documents: Iterable[Document], folder: Path) -> None:
    """A folder with files may hold a person's work. A mount point always has `lost+found`."""
    if folder.exists() and (
        not folder.is_dir()
        or any(not file.name.startswith((".", "lost+found")) for file in folder.iterdir())
    ):
        raise BridgingError(f"{folder} is in use: brat needs a new or empty folder")
    with filling(folder) as draft:
        _fill(draft, documents, folder)


def _fill(draft: Path, documents: Iterable[Document], known_as: Path) -> None:
    def create(file: Path) -> TextIO:
        return text_output(file, str(known_as / file.name))

    losses, names = Losses("brat"), Counter[str]()
    statuses, types = set[str](), set[str]()
    for document in documents:
        if not is_text(document.text):
            cause = "has a NUL character, or half a surrogate pair, which brat's files cannot hold"
            raise InputError(f"document {document.id!r} {cause}", document.place)
        marked = to_standoff(document, UNSAFE, losses)
        statuses.update(region.label for region in marked.regions)
        types.update(arrow.label for arrow in marked.arrows)
        annotation = draft / f"{_file_name(document.id, names)}.ann"
        text, record = companions(annotation)
        with create(annotation) as lines, create(text) as words, create(record) as sent:
            lines.writelines(_lines(marked))
            words.write(document.text)
            jsonl.write([document], sent)
    spans = [*offered(statuses, STATUSES), MENTION, SPAN]
    links = [*offered(types, TYPES), LINK, SPLIT, COREFERENCE]
    with create(draft / "annotation.conf") as labels, create(draft / "visual.conf") as drawing:
        labels.write("\n".join(["[entities]", *spans, "", "[relations]", ""]))
        labels.writelines(f"{label}\t{ENDS}\n" for label in links)
        labels.write(f"<OVERLAP>\t{ENDS}, <OVL-TYPE>:<ANY>\n\n[events]\n\n[attributes]\n")
        drawing.write("[labels]\n\n[drawing]\n")
        drawing.writelines(f"{n}\tbgColor:{colour}\n" for n, colour in colours(spans).items())
        drawing.write(f"{COREFERENCE}\tcolor:#999999, dashArray:3-3\n")


def _file_name(id: str, used: Counter[str]) -> str:
    """Safe on any system, also one that ignores case. The record has the true id."""
    name = stem = re.sub(r"[^A-Za-z0-9_.-]|\A\.", "_", id[:LONGEST_NAME]) or "_"
    while used[name.lower()]:
        used[stem.lower()] += 1
        name = f"{stem}_{used[stem.lower()]}"
    used[name.lower()] += 1
    return name


def _lines(marked: Standoff) -> Iterator[str]:
    for region in marked.regions:
        pieces = [m for span in region.fragments for m in IN_LINE.finditer(marked.text, *span)]
        offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        yield f"{region.id}\t{region.label} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n"
    # Coreference is pairwise too: deleting one arc of an equivalence detaches both its ends.
    for number, arrow in enumerate(marked.arrows, 1):
        yield f"R{number}\t{arrow.label} Arg1:{arrow.source} Arg2:{arrow.target}\n"
        if arrow.score is not None:
            yield f"#{number}\tAnnotatorNotes R{number}\tscore {arrow.score:.2f}\n"
