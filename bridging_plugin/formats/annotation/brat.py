"""brat's standoff: `name.txt`, its annotation in `name.ann`, and our record in `name.bridging`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bridging_plugin.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.formats import jsonl, text
from bridging_plugin.formats.annotation.brat_files import companions
from bridging_plugin.formats.annotation.brat_writer import write, write_files
from bridging_plugin.formats.annotation.labels import COREFERENCE
from bridging_plugin.formats.annotation.rebuilding import rebuild
from bridging_plugin.formats.annotation.standoff import Arrow, Region, Remarks, Standoff
from bridging_plugin.formats.source import Record, Source, open_source, parse_records

__all__ = ["parse", "records", "write", "write_files"]

OFFSETS = r"[0-9]{1,12} [0-9]{1,12}"
# By a line's first character: a pattern for what follows its id, and an example.
LINES = {
    "T": (rf"(\S+) ({OFFSETS}(?:; ?{OFFSETS})*) *(?:\t(.*))?", "Thing 0 6<tab>a boat"),
    "R": (r"(\S+) +([^\s:]+):(\S+) +([^\s:]+):(\S+) *(?:\t.*)?", "Part Arg1:T2 Arg2:T1"),
    "*": (r"\S+((?: +\S+)+) *(?:\t.*)?", "Equiv T1 T2"),
    "E": (r"[^\s:]+:(\S+)([^\t]*)(?:\t.*)?", "Sinking:T3 Theme:T1"),
    "A": (r"(\S+) +(\S+)(?: +(\S+))? *(?:\t.*)?", "Status T2 bridging"),
    "#": (r"\S+ +(\S+) *(?:\t(.*))?", "AnnotatorNotes T1<tab>a note"),
    "N": (r".*", "Reference T1 Wikipedia:1"),
}
LINES["M"] = LINES["A"]
SCORE = re.compile(r"score (-?[0-9]{1,9}\.[0-9]+)")


def records(source: Source) -> Iterator[Record]:
    """The whole `.ann`. The preamble has the encoding, which holds for the text too."""
    if Path(source.name).suffix != ".ann":
        cause = "brat is read from a folder, or from a .ann file with its .txt beside it"
        raise InputError(cause, source.name)
    yield source.record(1, [line for _, line in source.numbered_lines()], (source.encoding,))


def parse(record: Record) -> Document:
    text_file, record_file = companions(Path(record.file))
    remarks = Remarks()
    annotation = _Annotation(record, remarks)
    marked = annotation.marked
    marked.sent = _sent(record_file)
    marked.text = annotation.fitting(_text(text_file, record), text_file.name)
    document = rebuild(marked, remarks, is_finished=False)
    remarks.report()
    return document


def _text(path: Path, record: Record) -> str:
    if not path.is_file():
        raise InputError(f"its text, {path.name}, is not beside it", record.file)
    with open_source(path, record.preamble[0]) as source:
        found = "".join(source.checked_lines())
    text.check_length(found, record.default_id)
    return found


def _sent(path: Path) -> Document | None:
    if not path.is_file():
        return None
    with open_source(path) as source:
        return next(parse_records(jsonl.records(source), jsonl.parse, None), None)


class _Annotation:
    """The lines of a `.ann`, which may refer to lines further down."""

    def __init__(self, record: Record, remarks: Remarks) -> None:
        self.marked = Standoff(record.default_id, "", place=record.file)
        self._remarks = remarks
        self._quotes: list[tuple[Region, str]] = []
        self._named: dict[str, Region | Arrow] = {}
        lines = [_fields(line, record, n) for n, line in enumerate(record.lines) if line.strip()]
        for kinds, read in [
            ("T", self._region),
            ("E", self._event),
            ("R", self._relation),
            ("*", self._equivalence),
            ("AM", self._attribute),
            ("#", self._note),
        ]:
            for id, fields, place in lines:
                if id[0] in kinds:
                    read(id, fields, place)
        for id, _, place in lines:
            if id[0] == "N":
                remarks.add("normalizations are passed over", place)

    def fitting(self, found: str, name: str) -> str:
        """The text as it was when the offsets were counted, which the quoted words show.

        brat counts a byte-order mark and both characters of CRLF, which copying can add or drop.
        """
        plain = found.removeprefix("\ufeff")
        unix = plain.replace("\r\n", "\n")
        versions = [plain, unix, unix.replace("\n", "\r\n")]
        versions += ["\ufeff" + version for version in versions]
        if self.marked.sent and self.marked.sent.text in versions:
            versions.insert(0, self.marked.sent.text)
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
        if first_role.lower() in ("arg2", "antecedent") or second_role.lower().startswith(
            "anaphor"
        ):
            first, second = second, first
        ends = self._region_id(first, place), self._region_id(second, place)
        self._name(id, arrow := Arrow(*ends, label, place=place), place)
        self.marked.arrows.append(arrow)

    def _equivalence(self, _: str, fields: tuple[str, ...], place: str) -> None:
        first, *others = (self._region_id(id, place) for id in fields[0].split())
        same = Arrow(first, first, COREFERENCE, place=place)
        self.marked.arrows += [replace(same, source=other) for other in others]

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
