"""From paths to their documents, each file in its own format."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, InitVar, dataclass
from pathlib import Path

from bridging_plugin.core.document import BridgingLink, Document, SplitAntecedent
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.folders import (
    annotation_beside,
    converted_format,
    distinct_names,
    files_in,
)
from bridging_plugin.formats.registry import (
    CONVERTED,
    CORPORA,
    READABLE,
    format_of_header,
    format_of_name,
    load,
)
from bridging_plugin.formats.source import OnError, Source, open_source, other_kind, report

Input = tuple[Path | None, str | None]

# An array, which JSON Lines never is, with a key that Label Studio's tasks have.
TASKS = re.compile(r'\s*\[\s*\{.*?"(data|annotations|predictions|annotation_id)"\s*:', re.DOTALL)
TASKS_WITHIN = 100_000
WEBANNO = re.compile(r"#\w+=|[0-9]+-[0-9]+\t")


def read_documents(
    source: str | Path,
    format: str | None = None,
    *,
    ontonotes: str | Path | None = None,
    column: str | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    on_error: OnError = None,
) -> Iterator[Document]:
    """Read a file, a folder (at any depth, in sorted order) or, for `-`, standard input.

    Args:
        format: One of `READABLE`. By default it follows each file's extension or header.
        ontonotes: The folder that has the words of a stand-off corpus.
        column: The header of a table's texts, or their key in JSON; by default `text`. Without
            `format`, it implies `csv` for all but JSON.
        delimiter: What separates a table's cells; by default the comma, semicolon, tab or bar that
            gives a header with the column. It implies `csv`.
        encoding: By default UTF-8, with or without a byte-order mark. Corpora have their own,
            and a web page may declare one.
        on_error: Gets each bad record or file, after which reading goes on. Without it, the
            first one raises `InputError`. A missing path always raises.
    """
    reading = DocumentReader(
        [source],
        format,
        ontonotes=ontonotes,
        column=column,
        delimiter=delimiter,
        encoding=encoding,
        on_error=on_error,
    )
    return iter(reading)


@dataclass
class DocumentReader:
    """`read_documents` for several sources, whose files it finds at once and reads on demand."""

    sources: InitVar[Iterable[str | Path]]
    format: str | None = None
    _: KW_ONLY
    ontonotes: str | Path | None = None
    column: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    on_error: OnError = None
    is_output: Callable[[Path], bool] = lambda _: False
    """Which file of a folder is being written, and so is no input."""

    def __post_init__(self, sources: Iterable[str | Path]) -> None:
        self._may_be_json = bool(self.column) and not (self.format or self.delimiter)
        if self.format is not None:
            load(self.format, READABLE)
        elif self.column or self.delimiter:
            self.format = "csv"
        self.folders: list[Path] = []
        """The sources in which files were sought."""
        self.inputs = _each_brat_once(found for source in sources for found in self._find(source))
        """Each file or corpus folder, with its format if known. `None` is standard input."""

    def __iter__(self) -> Iterator[Document]:
        names = distinct_names([path for path, _ in self.inputs if path is not None])
        for path, format in self.inputs:
            if path is not None and format in CORPORA:
                yield from self._read(Source((), str(path), path.stem, ""), format, self.on_error)
            elif path is None or not path.is_file() or _can_open(path, self.on_error):
                converted, stem = self._converted(path), names[path] if path else None
                with open_source(path, self.encoding, stem, bool(converted)) as source:
                    if converted:
                        yield from self._read(source, converted, self.on_error)
                    else:
                        yield from self._read_file(path, source)

    def _converted(self, path: Path | None) -> str | None:
        """Known before the file is opened, since it is not to be decoded."""
        format = self.format or (converted_format(path) if path else None)
        return format if format in CONVERTED else None

    def format_of(self, file: Path) -> str | None:
        if converted := self._converted(file):
            return converted
        with open_source(file, self.encoding) as source:
            return self._format(file, source)

    def _format(self, path: Path | None, source: Source) -> str | None:
        if self._may_be_json and (found := _detect(path, source)) in ("jsonl", "label-studio"):
            return found
        return self.format or _detect(path, source)

    def _find(self, source: str | Path) -> list[Input]:
        if str(source) == "-":
            if self.format in CORPORA:
                cause = "is read from a file or folder, not from standard input"
                raise InputError(f"{self.format} {cause}")
            return [(None, self.format)]
        path = user_path(source)
        if source == "" or not path.exists():
            raise InputError("no such file or folder", str(source) or "''")
        if not path.is_dir():
            annotation = self.format in (None, "brat") and annotation_beside(path)
            return [(annotation or path, self.format)]
        format = self.format or _corpus_at(path)
        if format in CORPORA:
            return [(path, format)]
        self.folders.append(path)
        return [(file, format) for file in files_in(path, format, self.is_output)]

    def _read_file(self, path: Path | None, source: Source) -> Iterator[Document]:
        format = self._format(path, source)
        if format is not None and format in CORPORA:  # It may be zipped.
            yield from self._read(source, format, self.on_error)
            return
        cause = None if self.format else other_kind(source.header, format)
        if cause or format is None:
            cause = cause or f"cannot tell the format; name it with --from ({', '.join(READABLE)})"
            report(InputError(cause, source.name), self.on_error)
            return
        is_told = format in (self.format, path and format_of_name(path, [format]), "text", "csv")
        guess = f"taken for {format} by its first line; if it is not, name the format with --from"
        is_empty, is_reporting = True, False

        def on_error(error: InputError) -> None:
            nonlocal is_reporting
            is_reporting = True
            cause = error.cause if is_told else f"{error.cause} ({guess})"
            report(InputError(cause, error.place or source.name), self.on_error)
            is_reporting = False

        try:
            for document in self._read(source, format, on_error):
                is_empty = False
                document.place = document.place or source.name
                yield drop_repeats(document)
        except InputError as error:  # It ends the file, since a generator cannot be resumed.
            if is_reporting:
                raise
            on_error(error)
        else:
            if is_empty and not source.records:
                warn("there is no document in this file", source.name)

    def _read(self, source: Source, format: str, on_error: OnError) -> Iterator[Document]:
        source.ontonotes = None if self.ontonotes is None else user_path(self.ontonotes)
        source.column, source.delimiter, source.on_error = self.column, self.delimiter, on_error
        return load(format, READABLE).read(source, source.stem)


def _each_brat_once(inputs: Iterable[Input]) -> list[Input]:
    """A shell's `d.*` names one document's text, annotation and record."""
    kept: dict[Path | int, Input] = {}
    for number, (path, format) in enumerate(inputs):
        kept[path if path and path.suffix == ".ann" else number] = (path, format)
    return list(kept.values())


def _can_open(path: Path, on_error: OnError) -> bool:
    try:
        path.open("rb").close()
    except OSError as error:
        report(InputError(f"cannot be opened: {error.strerror}", str(path)), on_error)
        return False
    return True


def _detect(path: Path | None, source: Source) -> str | None:
    """A header outweighs an extension, so that CoNLL-UA in a `.conllu` file is not misread."""
    format = format_of_header(source.header)
    if path is None or not path.is_file():  # A pipe, which cannot be looked at twice.
        return "label-studio" if TASKS.match(source.header, 0, TASKS_WITHIN) else format or "text"
    named = format_of_name(path)
    is_prose = named == "markdown" and (format == "jsonl" or source.header.startswith("# "))
    if format is None or is_prose or (format, named) in (("jsonl", "text"), ("conllu", "ua")):
        format = named
    if format == "gum" and not WEBANNO.match(source.header):  # Any other `.tsv` is a table.
        return "csv"
    if format == "jsonl" and source.header.lstrip().startswith("[") and _has_tasks(path, source):
        return "label-studio"
    if format in (None, "conll"):
        format = _corpus_at(path) or format
    return format or (None if path.suffix else "text")


def _has_tasks(path: Path, source: Source) -> bool:
    with path.open(encoding=source.encoding, errors="replace") as stream:
        return bool(TASKS.match(stream.read(TASKS_WITHIN).removeprefix("\ufeff")))


def _corpus_at(path: Path) -> str | None:
    return next((name for name in CORPORA if load(name, READABLE).recognises(path)), None)


def drop_repeats(document: Document) -> Document:
    """Keep one of each, in place, with a warning. A repeated link adds its types to the first."""
    before = _count(document)
    links, splits = dict[object, BridgingLink](), dict[object, SplitAntecedent]()
    for link in document.bridging or ():
        ends = (link.anaphor, link.antecedent_extent, link.context_entity)
        first = links.setdefault((*ends, link.score, link.rule, repr(link.extra)), link)
        if first is not link:
            first.types = list(dict.fromkeys(first.types + link.types))
            if link.accepted:
                first.confirmed_by = link.confirmed_by
    for split in document.split_antecedents or ():
        parts = list(dict.fromkeys(split.antecedents))
        splits.setdefault((split.anaphor, frozenset(parts)), SplitAntecedent(split.anaphor, parts))
    document.bridging = document.bridging and list(links.values())
    document.split_antecedents = document.split_antecedents and list(splits.values())
    if repeats := before - _count(document):
        cause = f"a link or split antecedent that is given twice is kept once: {repeats} here"
        warn(cause, document.place)
    return document


def _count(document: Document) -> int:
    splits = document.split_antecedents or ()
    return len(document.bridging or ()) + sum(len(split.antecedents) for split in splits)
