"""The input and output options that commands share."""

import argparse
import math
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TextIO

from bridging_plugin.cli.overwriting import Destination
from bridging_plugin.cli.values import delimiter, encoding
from bridging_plugin.core.document import Document
from bridging_plugin.errors import BridgingError, InputError, warn
from bridging_plugin.formats import READABLE, WRITABLE
from bridging_plugin.formats.reading import DocumentReader
from bridging_plugin.formats.registry import format_of_name
from bridging_plugin.formats.stored import is_spoilt_by_predicting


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
    parser.add_argument(
        "--ontonotes", metavar="DIR", type=Path, help="the OntoNotes folder with ISNotes' words"
    )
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
        type=delimiter,
        help="what separates the cells, such as ';' or tab (default: by the header)",
    )
    group.add_argument(
        "--encoding",
        metavar="NAME",
        type=encoding,
        help="of a table or any other file, such as cp1252 or utf-16 (default: UTF-8)",
    )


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
        self._skip_bad: bool = arguments.skip_bad
        self._destination = Destination(getattr(arguments, "output", None))
        self._reading = DocumentReader(
            arguments.inputs or ["-"] * (getattr(arguments, "text", None) is None),
            arguments.input_format,
            ontonotes=arguments.ontonotes,
            column=arguments.column,
            delimiter=arguments.delimiter,
            encoding=arguments.encoding,
            on_error=self.skip if self._skip_bad else None,
            is_output=self._destination.leaves_out,
        )
        self._read = 0

    def open_output(self, format: str) -> AbstractContextManager[TextIO | Path]:
        """The command's output, unless writing documents there in `format` would lose work."""
        arguments = self._arguments
        predicts = "gold_mentions" in arguments
        self._destination.check(self._reading, format, self._spoils, predicts)
        return self._destination.open(is_format_named=arguments.output_format is not None)

    def _spoils(self, document: Document) -> bool:
        """Whether `predict`, `review` or `convert`, known by its options, may take annotation."""
        options = vars(self._arguments)
        if "gold_mentions" in options:
            return is_spoilt_by_predicting(document, options["gold_mentions"])
        threshold = math.inf if "ask_below" in options else options.get("threshold")
        return threshold is not None and document.above(threshold) is not document

    @property
    def may_pause(self) -> bool:
        """Whether another program writes an input, and may wait for answers before it goes on."""
        paths = (path for path, _ in self._reading.inputs)
        return any(path.is_fifo() if path else _is_live(sys.stdin) for path in paths)

    def __iter__(self) -> Iterator[Document]:
        for document in self._reading:
            self._read += 1
            self._destination.account_for(document)
            yield document
        if self.skipped and not self._read:
            raise InputError(f"no document could be read; {self.skipped} skipped")
        self._destination.settle()

    def skip(self, error: InputError) -> None:
        """With --skip-bad, warn and count; without it, raise."""
        if not self._skip_bad:
            raise error
        self.skipped += 1
        warn(f"{error.cause} (skipped)", error.place, loss=True)

    def report(self) -> None:
        if self.skipped:
            warn(f"skipped {self.skipped} bad document{'' if self.skipped == 1 else 's'}")


def _is_live(stream: TextIO | None) -> bool:
    return stream is not None and not stream.seekable()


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
