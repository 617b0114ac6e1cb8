"""The formats by name, extension and header. A format's module is imported when it is used.

A format, ours or another package's, is a module or an object with either or both of:

- `read(lines, name)`, which yields the documents of one file. `lines` is a `Source`, and `name`
  serves as an id. An `InputError` ends the file, unless the format hands it to `lines.on_error`.
- `write(documents, stream)`. One whose output is several files adds `write_files(documents, path)`.

A corpus as it is distributed adds `recognises(path)`, since no extension or header tells it.
"""

import re
from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

from bridging_plugin import corpora
from bridging_plugin.core.document import Document
from bridging_plugin.core.files import open_output
from bridging_plugin.errors import BridgingError


@dataclass(frozen=True, slots=True)
class Format:
    code: Any
    """The name of a module in this package, or the object that another package registered."""
    suffixes: tuple[str, ...] = ()
    """In lower case, with `*` for any letters. The first is the one to give a new file."""
    header: str = ""
    """A pattern for a file's first line that is not blank. The first format that fits wins."""
    reads: bool = True
    writes: bool = False
    is_corpus: bool = False
    is_converted: bool = False
    """Whether its namesake in `formats.converted` reads it, from bytes and with an extra."""
    makes_files: bool = False
    """Whether its output is a folder, or has another file beside it."""
    kept_by: tuple[str, ...] = ()
    """The output formats that hold all of such an input, and so may replace it."""
    report_header: str = ""
    """A pattern for the first line of what it writes, where that is a report and no document."""


BUILT_IN = {
    "text": Format(
        "formats.text",
        (".txt", ".text"),
        writes=True,
        kept_by=("jsonl",),
        report_header=(
            r".*: ((\d+|no) bridging links?|bridging is not annotated \(.*\)"
            r"|not annotated, because .*)$"
        ),
    ),
    "markdown": Format("formats.markdown", (".md", ".markdown"), kept_by=("jsonl",)),
    "jsonl": Format(
        "formats.jsonl",
        (".jsonl", ".jsonlines", ".ndjson", ".json"),
        r'\s*(\[\s*)?\{\s*("|\}|$)',
        writes=True,
        kept_by=("jsonl",),
    ),
    "csv": Format(
        "formats.csv",
        (".csv",),
        writes=True,
        kept_by=("jsonl",),
        report_header="document_id,anaphor,antecedent,",
    ),
    "explicit": Format("formats.explicit", reads=False, writes=True),
    "chunks": Format(
        "formats.chunks",
        reads=False,
        writes=True,
        report_header=r'\{"document_id": ".*", "start_char": \d+, "end_char": \d+, "headings":',
    ),
    "html": Format("viewer", (".html", ".htm"), writes=True, is_converted=True),
    "docx": Format(None, (".docx",), is_converted=True),
    "pdf": Format(None, (".pdf",), is_converted=True),
    "gum": Format("corpora.gum", (".tsv",), "#FORMAT=WebAnno TSV"),
    "ua": Format(
        "formats.ud.ua",
        (".ua", ".conllua"),
        r"# ?global\.columns ?=.*\bIDENTITY\b",
        writes=True,
        kept_by=("jsonl", "ua"),
    ),
    "conllu": Format(
        "formats.ud.conllu",
        (".conllu",),
        r"# ?(new(doc|par)( id ?=|\s*$)|(global\.\w+|sent_id|text) ?=)|1(\t[^\t]*){9}$",
        writes=True,
        kept_by=("jsonl", "conllu"),
    ),
    "conll": Format(
        "formats.conll",
        (".conll", ".*_conll", ".*_skel", ".key", ".response"),
        r"# ?begin document\b",
        writes=True,
    ),
    "brat": Format("formats.annotation.brat", (".ann",), writes=True, makes_files=True),
    "label-studio": Format(
        "formats.annotation.label_studio", (".json",), writes=True, makes_files=True
    ),
    **{
        name: Format(f"corpora.{corpus.module}", is_corpus=True)
        for name, corpus in corpora.CORPORA.items()
        if corpus.format == name
    },
}


def _formats() -> Iterator[tuple[str, Format]]:
    """Ours come first, so that using one of them does not wait for other packages to load."""
    yield from BUILT_IN.items()
    from bridging_plugin import registry

    for name in registry.formats.names():
        if name in BUILT_IN:
            raise BridgingError(f"there is a format called {name!r} already")
        part = registry.formats.get(name)
        code = part() if isinstance(part, type) else part
        suffixes = getattr(code, "suffixes", ())
        if not all(suffix.startswith(".") for suffix in suffixes):
            raise BridgingError(f"the format {name!r} needs a list of suffixes, such as ['.xyz']")
        reads, writes = hasattr(code, "read"), hasattr(code, "write")
        suffixes, makes_files = tuple(map(str.lower, suffixes)), hasattr(code, "write_files")
        yield name, Format(code, suffixes, reads=reads, writes=writes, makes_files=makes_files)


class _Names(Collection[str]):
    """The formats with an ability, including those that are registered later."""

    def __init__(self, ability: str) -> None:
        self._ability = ability

    def __iter__(self) -> Iterator[str]:
        return (name for name, format in _formats() if getattr(format, self._ability))

    def __contains__(self, name: object) -> bool:
        return any(name == own for own in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


READABLE = _Names("reads")
WRITABLE = _Names("writes")
CORPORA = tuple(name for name, format in BUILT_IN.items() if format.is_corpus)
CONVERTED = tuple(name for name, format in BUILT_IN.items() if format.is_converted)
NEEDS_EXTRA = (
    "reading HTML, Word and PDF files needs the extra `documents`: "
    "pip install 'markitdown[docx,pdf]>=0.1.10,<0.2' webencodings"
)


def can_convert() -> bool:
    return all(map(find_spec, ("markitdown", "mammoth", "lxml", "pypdfium2", "webencodings")))


def check_names() -> None:
    """Raise if an added format has a built-in one's name, which would silently hide it."""
    dict(_formats())


def describe(name: str) -> Format:
    return next(format for other, format in _formats() if other == name)


def load(format: str, known: Collection[str]) -> Any:
    """The code of a format, which must be among `known`: `READABLE` or `WRITABLE`."""
    if format not in known:
        verb = "written" if known is WRITABLE else "read"
        raise BridgingError(f"{format!r} is not a format that can be {verb}: {', '.join(known)}")
    code = describe(format).code
    if known is READABLE and format in CONVERTED:
        if not can_convert():
            raise BridgingError(NEEDS_EXTRA)
        code = f"formats.converted.{format}"
    return import_module(f"bridging_plugin.{code}") if isinstance(code, str) else code


def has_suffix(path: Path, format: Format) -> bool:
    return any(fnmatchcase(path.suffix.lower(), pattern) for pattern in format.suffixes)


def format_of_name(path: Path, among: Container[str] | None = READABLE) -> str | None:
    """The format that the extension names, if it is `among` those given, or any for `None`."""
    named = (name for name, format in _formats() if has_suffix(path, format))
    return next((name for name in named if among is None or name in among), None)


def format_of_header(line: str) -> str | None:
    return next((n for n, f in BUILT_IN.items() if f.header and re.match(f.header, line)), None)


def is_report(header: str) -> bool:
    """Whether a file that begins with this line is a list of links or chunks that we wrote."""
    return any(f.report_header and re.match(f.report_header, header) for f in BUILT_IN.values())


def is_viewer_page(start: str) -> bool:
    return bool(re.match(r'\s*<!DOCTYPE html>\s*<html [^>]*class="bv-page"', start))


def write_documents(
    documents: Iterable[Document], stream: TextIO | Path, format: str, **options: Any
) -> None:
    """Write documents one by one. Each layer that the format cannot hold gets one warning.

    `stream` may be a path. `brat` needs one, for its folder, and `label-studio` for its config.
    """
    code = load(format, WRITABLE)
    if not isinstance(stream, Path):
        code.write(documents, stream, **options)
    elif describe(format).makes_files:
        code.write_files(documents, stream, **options)
    else:
        with open_output(str(stream)) as file:
            code.write(documents, file, **options)
