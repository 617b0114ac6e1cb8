"""From a path to its documents: which files to read, and in which format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridging_plugin.document import Document
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.conll.reader import best_versions
from bridging_plugin.formats.registry import (
    BUILT_IN,
    CORPORA,
    READABLE,
    format_of_header,
    format_of_name,
    load,
)
from bridging_plugin.formats.source import OnError, Source, open_source, parse_records, report

NOTICE = re.compile(r"(.*[-_])?(README|LICEN[CS]E|COPYING)([-_].*)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Options:
    ontonotes: Path | None
    column: str | None
    delimiter: str | None
    encoding: str | None
    on_error: OnError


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
        column: The header of a table's texts, by default `text`. It implies `csv`.
        delimiter: What separates a table's cells, by default a comma. It implies `csv`.
        encoding: By default UTF-8, with or without a byte-order mark. Corpora have their own.
        on_error: Gets each bad record or file, after which reading goes on. Without it, the
            first one raises `InputError`. A missing path always raises.
    """
    if format is not None:
        load(format, READABLE)
    elif column or delimiter:
        format = "csv"
    words = None if ontonotes is None else Path(ontonotes).expanduser()
    options = _Options(words, column, delimiter, encoding, on_error)
    if str(source) == "-":
        if format in CORPORA:
            raise InputError(f"{format} is read from a file or folder, not from standard input")
        return _read_file(None, format, options)
    path = Path(source).expanduser()
    if source == "" or not path.exists():
        raise InputError("no such file or folder", str(source) or "''")
    if path.is_dir():
        format = format or _corpus_at(path)
    if format in CORPORA:
        return _read_corpus(path, str(format), options)
    if not path.is_dir():
        return _read_file(path, format, options)
    files = _files_in(path, format)
    return (document for file in files for document in _read_file(file, format, options))


def _read_corpus(path: Path, format: str, options: _Options) -> Iterator[Document]:
    module = load(format, READABLE)
    return module.read_corpus(path, ontonotes=options.ontonotes, on_error=options.on_error)


def _read_file(path: Path | None, format: str | None, options: _Options) -> Iterator[Document]:
    on_error = options.on_error
    if path is not None and path.is_file() and not _can_open(path, on_error):
        return
    with open_source(path, options.encoding) as source:
        format = format or _detect(path, source)
        if format is None:
            cause = f"cannot tell the format; name it with --from ({', '.join(READABLE)})"
            report(InputError(cause, source.name), on_error)
        elif path is not None and format in CORPORA:
            yield from _read_corpus(path, format, options)
        else:
            module = load(format, READABLE)
            if format == "csv":
                yield from module.read_table(source, options.column, options.delimiter, on_error)
            elif format not in BUILT_IN:
                yield from _read_added(module, source, on_error)
            else:
                yield from parse_records(module.records(source), module.parse, on_error)
            if not source.records:
                warn("there is no document in this file", source.name)


def _read_added(format: Any, source: Source, on_error: OnError) -> Iterator[Document]:
    """Read with another package's format. An error ends the file, since it cannot be resumed."""
    try:
        for document in format.read(source.checked_lines(), source.stem):
            source.records += 1
            document.place = document.place or source.name
            yield document
    except InputError as error:
        source.records += 1
        report(InputError(error.cause, error.place or source.name), on_error)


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
        return format or "text"
    named = format_of_name(path)
    if format is None or (format, named) in (("jsonl", "text"), ("conllu", "ua")):
        format = named
    if format in (None, "conll"):
        format = _corpus_at(path) or format
    return format or (None if path.suffix else "text")


def _corpus_at(path: Path) -> str | None:
    return next((name for name in CORPORA if load(name, READABLE).recognises(path)), None)


def _files_in(folder: Path, format: str | None) -> list[Path]:
    """The files with the extension of `format`, or of any format; failing that, the others."""
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and not (NOTICE.fullmatch(file.stem) and format_of_name(file) in (None, "text"))
    ]
    if format is None:
        chosen = [file for file in files if format_of_name(file) or _has_header(file)]
    else:
        chosen = [file for file in files if format_of_name(file) == format] or files
    if not chosen:
        hint = "; if its files have unusual extensions, name their format with --from"
        raise InputError(f"no documents in this folder{hint if files else ''}", str(folder))
    return best_versions(chosen)


def _has_header(file: Path) -> bool:
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return format_of_header(stream.readline(1000).rstrip("\n")) not in (None, "jsonl")
