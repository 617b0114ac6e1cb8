"""The input and output options that commands share."""

import argparse
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from bridging_plugin.answers.insertions import LINK_THRESHOLD, PRONOUN_THRESHOLD
from bridging_plugin.cli.overwriting import Destination, Spoils
from bridging_plugin.core.arguments import add_number, score
from bridging_plugin.core.document import CHUNK_SIZE, Document
from bridging_plugin.core.files import open_output
from bridging_plugin.errors import BridgingError, InputError, warn
from bridging_plugin.formats import READABLE, WRITABLE
from bridging_plugin.formats.reading import DocumentReader
from bridging_plugin.formats.registry import format_of_name

_WRITER_FLAGS = {
    **dict.fromkeys(
        ("insert", "replace", "pronoun_threshold", "link_threshold"), ("explicit", "chunks")
    ),
    "json": ("explicit",),
    "chunk_size": ("chunks",),
}


def add_input_arguments(parser: argparse.ArgumentParser, required: bool) -> None:
    """Add INPUT and the options for reading it, which `Inputs` uses."""
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="+" if required else "*",
        help="a file, a folder, or - for standard input",
    )
    parser.add_argument(
        "--from",
        dest="input_format",
        metavar="FORMAT",
        choices=READABLE,
        help="%(choices)s (default: by extension or header)",
    )
    add_ontonotes(parser)
    parser.add_argument(
        "--skip-bad", action="store_true", help="go on after a bad document, and report the count"
    )
    group = parser.add_argument_group(
        "tables", "Both --delimiter and, but for JSON, --column imply --from csv."
    )
    group.add_argument(
        "--column", metavar="NAME", help="the column or JSON key of texts (default: text)"
    )
    group.add_argument(
        "--delimiter",
        metavar="CHAR",
        type=_delimiter,
        help="what separates the cells, such as ';' or tab (default: by the header)",
    )
    group.add_argument(
        "--encoding",
        metavar="NAME",
        type=_encoding,
        help="of a table or any other file, such as cp1252 or utf-16 (default: UTF-8)",
    )


def add_ontonotes(parser: argparse._ActionsContainer) -> None:
    help = "the OntoNotes folder with ISNotes' words"
    parser.add_argument("--ontonotes", metavar="DIR", type=Path, help=help)


def add_output_arguments(parser: argparse.ArgumentParser, default_format: bool) -> None:
    """Add `output_format` and `output`. Without `default_format`, --to or -o must give a format."""
    default = ", else text on a terminal and jsonl elsewhere" if default_format else ""
    parser.add_argument(
        "--to",
        dest="output_format",
        metavar="FORMAT",
        choices=WRITABLE,
        help=f"%(choices)s (default: by the extension of PATH{default})",
    )
    add_output_path(parser)
    parser.set_defaults(has_default_format=default_format)


def add_output_path(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="PATH", help="write to this file instead of standard output"
    )


class Inputs:
    """The documents of every INPUT, or of standard input if there is none.

    A missing path is reported at once, before any slow work. A command passes its own errors about
    a document to `skip`, and calls `report` when it is done.
    """

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.skipped = 0
        self._arguments = arguments
        self.destination = Destination(getattr(arguments, "output", None))
        self._reading = DocumentReader(
            arguments.inputs or ["-"] * (getattr(arguments, "text", None) is None),
            arguments.input_format,
            ontonotes=arguments.ontonotes,
            column=arguments.column,
            delimiter=arguments.delimiter,
            encoding=arguments.encoding,
            on_error=self.skip if arguments.skip_bad else None,
            is_output=self.destination.leaves_out,
        )
        self._read = 0

    def open_output(
        self, format: str, spoils: Spoils | None = None, predicts: bool = False
    ) -> AbstractContextManager[TextIO | Path]:
        """The command's output, unless writing documents there in `format` would lose work."""
        self.destination.check(self._reading, format, spoils, predicts)
        return self.destination.open(is_format_named=self._arguments.output_format is not None)

    def open_report(self) -> AbstractContextManager[TextIO]:
        """The output of a command that writes no documents."""
        self.destination.protect(self._arguments.inputs)
        self.destination.check(self._reading, "report")
        return open_output(self._arguments.output)

    @property
    def may_pause(self) -> bool:
        """Whether another program writes an input, and may wait for answers before it goes on."""
        paths = (path for path, _ in self._reading.inputs)
        return any(p.is_fifo() if p else sys.stdin and not sys.stdin.seekable() for p in paths)

    def __iter__(self) -> Iterator[Document]:
        for document in self._reading:
            self._read += 1
            self.destination.account_for(document)
            yield document
        if self.skipped and not self._read:
            raise InputError(f"no document could be read; {self.skipped} skipped")
        self.destination.settle()

    def skip(self, error: InputError) -> None:
        """With --skip-bad, warn and count; without it, raise."""
        if not self._arguments.skip_bad:
            raise error
        self.skipped += 1
        warn(f"{error.cause} (skipped)", error.place, loss=True)

    def report(self) -> None:
        if self.skipped:
            warn(f"skipped {self.skipped} bad document{'' if self.skipped == 1 else 's'}")


def with_progress(documents: Iterable[Document], output: TextIO | Path) -> Iterable[Document]:
    """There is no bar where the results themselves appear, or where nobody watches."""
    hidden = not sys.stderr.isatty() or (not isinstance(output, Path) and output.isatty())
    shown: Iterable[Document] = tqdm(documents, unit=" documents", disable=hidden)
    return shown


def output_format(arguments: argparse.Namespace) -> str:
    if arguments.output_format is not None:
        return str(arguments.output_format)
    to_file = arguments.output not in (None, "-")
    named = format_of_name(Path(arguments.output), None) if to_file else None
    if named is not None and named in WRITABLE:
        return named
    if named is not None or not arguments.has_default_format:
        raise BridgingError(f"name the output format with --to: {', '.join(WRITABLE)}")
    return "text" if not to_file and sys.stdout.isatty() else "jsonl"


def add_explicit_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("explicit text", "These go with --to explicit or chunks.")
    group.add_argument(
        "--insert", choices=("pronouns", "bridging", "both"), help="what to explain (default: both)"
    )
    group.add_argument(
        "--replace",
        action="store_true",
        default=None,
        help="put names in the place of pronouns, and use no brackets",
    )
    for kind, default in (("pronoun", PRONOUN_THRESHOLD), ("link", LINK_THRESHOLD)):
        group.add_argument(
            f"--{kind}-threshold",
            type=score,
            metavar="SCORE",
            help=f"leave a {kind} unexplained below this score (default: {default})",
        )
    group.add_argument(
        "--json",
        action="store_true",
        default=None,
        help="a JSON line per document, with its id, explicit text and insertions",
    )
    help = f"the most characters in a chunk's text (default: {CHUNK_SIZE})"
    add_number(group, "--chunk-size", 1, None, help)


def writer_options(arguments: argparse.Namespace, format: str) -> dict[str, Any]:
    """What `write_documents` needs besides the format."""
    for flag, formats in _WRITER_FLAGS.items():
        if getattr(arguments, flag) is not None and format not in formats:
            raise BridgingError(f"--{flag.replace('_', '-')} goes with --to {' or '.join(formats)}")
    own: dict[str, dict[str, Any]] = {
        "explicit": {"as_json": bool(arguments.json)},
        "chunks": {"size": arguments.chunk_size or CHUNK_SIZE},
    }
    if format not in own:
        return {}
    return own[format] | {
        "pronouns": arguments.insert != "bridging",
        "bridging": arguments.insert != "pronouns",
        "replace": bool(arguments.replace),
        "pronoun_threshold": arguments.pronoun_threshold,
        "link_threshold": arguments.link_threshold,
    }


def _delimiter(value: str) -> str:
    character = "\t" if value.lower() in ("tab", r"\t") else value
    if len(character) != 1 or character in '"\r\n':
        raise argparse.ArgumentTypeError(f"give one character, such as ';', or tab, not {value!r}")
    return character


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        message = f"{name!r} is not an encoding; try cp1252, utf-16 or mac-roman"
        raise argparse.ArgumentTypeError(message) from None
    return name
