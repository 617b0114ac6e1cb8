"""An open input, and the runs of its lines that hold one document each."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count, repeat
from pathlib import Path
from typing import BinaryIO

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.text.tokenizer import SURROGATE

OnError = Callable[[InputError], None] | None

UNDECODED = (
    "this is not UTF-8 text; name its encoding with --encoding "
    "(what Windows calls ANSI is usually cp1252, and its Unicode is utf-16)"
)
# How files that are no text begin, with the format that reads them and what to tell the user.
KINDS = {
    "%PDF-": ("pdf", "this is a PDF; read it with --from pdf"),
    "PK\x03\x04": ("docx", "this is a zip archive; if it is a Word file, read it with --from docx"),
    "{\\rtf": ("", "this is an RTF file; save it as .docx"),
    b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".decode(errors="surrogateescape"): (
        "",
        "this is an encrypted or an old Office file; save it as .docx, without a password",
    ),
}


@dataclass(slots=True)
class Record:
    """The lines of one document, without their endings."""

    file: str
    first_line: int
    lines: list[str]
    default_id: str
    """The id of a document that names none: the file's stem, numbered from the second on."""
    preamble: tuple[str, ...] = ()
    """Declarations earlier in the file that hold for this document too."""

    def place(self, index: int = 0) -> str:
        """`file:line` of `lines[index]`."""
        return f"{self.file}:{self.first_line + index}"

    def error(self, cause: str, index: int = 0) -> InputError:
        return InputError(cause, self.place(index))


class Source(Iterator[str]):
    """What a format reads: the decoded lines of a file or of standard input, with their endings.

    It can be read once. A corpus, which is many files, gets no lines and finds its files at `name`.
    A format that is converted gets none either, and reads `binary`.
    """

    binary: BinaryIO

    # The options of `read_documents`.
    ontonotes: Path | None = None
    column: str | None = None
    delimiter: str | None = None
    on_error: OnError = None

    def __init__(self, lines: Iterable[str], name: str, stem: str, encoding: str) -> None:
        self.name = name
        self.stem = stem
        self.encoding = encoding
        self.records = 0
        """How many have been cut from it so far."""
        rest, start = iter(lines), []
        for line in rest:
            start.append(line)
            if line.strip():
                break
        self.header = start[-1].rstrip("\r\n") if start else ""
        """The first line that is not blank."""
        self.raw_lines = chain(start, rest)
        """Unchecked, so that a line which cannot be decoded need spoil only its own document."""
        self._numbers = count(1)

    def __next__(self) -> str:
        line, number = next(self.raw_lines), next(self._numbers)
        if not is_text(line):
            raise InputError(UNDECODED, f"{self.name}:{number}")
        return line

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        """Lines from 1, without their endings or the byte-order marks of concatenated files."""
        lines = map(str.rstrip, self.raw_lines, repeat("\r\n"))
        return enumerate(map(str.removeprefix, lines, repeat("\ufeff")), 1)

    def record(self, first_line: int, lines: list[str], preamble: tuple[str, ...] = ()) -> Record:
        self.records += 1
        default_id = self.stem if self.records == 1 else f"{self.stem}-{self.records}"
        return Record(self.name, first_line, lines, default_id, preamble)


@contextmanager
def open_source(
    path: Path | None, encoding: str | None = None, stem: str | None = None, as_bytes: bool = False
) -> Iterator[Source]:
    """Open a file, or standard input for `None`. `stem` replaces the file's in default ids.

    Bytes that cannot be decoded are carried as far as `parse_records`, which knows their line, so
    that they spoil one document and not the rest of the file.
    """
    if path is None and sys.stdin is None:
        raise InputError("standard input is closed; name a file")
    binary = sys.stdin.buffer if path is None else path.open("rb")
    stream = io.TextIOWrapper(binary, encoding or "utf-8-sig", "surrogateescape", newline="")
    name, stem = ("<stdin>", "stdin") if path is None else (str(path), stem or path.stem)
    encoding = encoding or ("" if as_bytes else "UTF-8")
    try:
        source = Source(() if as_bytes else stream, name, SURROGATE.sub("\ufffd", stem), encoding)
        source.binary = binary
        yield source
    except UnicodeError:  # Encodings such as UTF-16 cannot carry bad bytes along.
        raise InputError(f"this is not {encoding} text; check --encoding", name) from None
    finally:
        if path is None:
            stream.detach()
        else:
            stream.close()


def parse_records(
    records: Iterable[Record], parse: Callable[[Record], Document | None], on_error: OnError
) -> Iterator[Document]:
    """Parse each record, and `report` the bad ones. `parse` returns `None` to pass one over."""
    for record in records:
        with errors_at(record.file, on_error):
            if not is_text("".join(record.lines)):
                raise record.error(UNDECODED, list(map(is_text, record.lines)).index(False))
            if (document := parse(record)) is not None:
                yield document


@contextmanager
def errors_at(place: str | None, on_error: OnError = None) -> Iterator[None]:
    """`report` the block's `InputError`, at `place` unless it has a place of its own."""
    try:
        yield
    except InputError as error:
        error.place = error.place or place
        report(error, on_error)


def report(error: InputError, on_error: OnError) -> None:
    """Hand an error to `on_error`, or raise it if there is none."""
    if on_error is None:
        raise error
    on_error(error)


def other_kind(start: str, format: str | None) -> str | None:
    """What to say if a file with this start is plainly not in the format."""
    found = (kind for signature, kind in KINDS.items() if start.startswith(signature))
    return next((cause for own, cause in found if own != format), None)


def is_text(text: str) -> bool:
    """Whether it was decoded without a fault. Zero bytes are the sign of UTF-16."""
    try:
        return b"\0" not in text.encode()
    except UnicodeEncodeError:
        return False
