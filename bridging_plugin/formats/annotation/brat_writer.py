"""Writing a folder that brat can open."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import filling, text_output
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.formats import jsonl
from bridging_plugin.formats.annotation import labels
from bridging_plugin.formats.annotation.brat_files import companions
from bridging_plugin.formats.annotation.standoff import Standoff, to_standoff
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.source import is_text

UNSAFE = r"[^A-Za-z0-9_-]|\A-"
# What brat takes for the end of a line, which a fragment cannot cross.
IN_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
LONGEST_NAME = 100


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
    spans = [*labels.offered(statuses, labels.STATUSES), labels.MENTION, labels.SPAN]
    links = [*labels.offered(types, labels.TYPES), labels.LINK, labels.SPLIT, labels.COREFERENCE]
    with create(draft / "annotation.conf") as stream:
        stream.writelines(f"{line}\n" for line in _annotation_conf(spans, links))
    with create(draft / "visual.conf") as stream:
        stream.write("[labels]\n\n[drawing]\n")
        stream.writelines(f"{n}\tbgColor:{colour}\n" for n, colour in labels.colours(spans).items())
        stream.write(f"{labels.COREFERENCE}\tcolor:#999999, dashArray:3-3\n")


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


def _annotation_conf(spans: list[str], links: list[str]) -> Iterator[str]:
    ends = "Arg1:<ENTITY>, Arg2:<ENTITY>"
    yield from ["[entities]", *spans, "", "[relations]"]
    yield from (f"{label}\t{ends}" for label in links)
    yield f"<OVERLAP>\t{ends}, <OVL-TYPE>:<ANY>"
    yield from ["", "[events]", "", "[attributes]"]
