"""Keeping a command's output from replacing its input or a person's work, or being read back."""

import os
import stat
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import final_target, open_output, user_path
from bridging_plugin.errors import BridgingError, InputError, LossWarning
from bridging_plugin.formats import stored
from bridging_plugin.formats.dropped import AnnotationLossWarning
from bridging_plugin.formats.folders import companions, would_be_read
from bridging_plugin.formats.reading import DocumentReader
from bridging_plugin.formats.registry import CONVERTED, CORPORA, WRITABLE, describe, format_of_name

Spoils = Callable[[Document], bool]
"""Whether a command takes any annotation from a document."""


def open_report(
    output: str | None,
    sources: Iterable[str | Path | None],
    readings: Iterable[DocumentReader] = (),
) -> AbstractContextManager[TextIO]:
    """An output that is no documents, so that it may replace no input and no person's work."""
    destination = Destination(output)
    destination.protect(sources)
    # A folder's files can be links, or have any extension.
    for reading in list(readings) or [DocumentReader([])]:
        destination.check(reading, "report")
    return open_output(output)


class Destination:
    """Where a command's results go: the file that `-o` names, or else standard output."""

    def __init__(self, output: str | None) -> None:
        self._output = output
        target = None if output in (None, "-") else final_target(user_path(str(output)))
        self._replaced = target if isinstance(target, Path) else None
        self._status = _file_status(sys.stdout if target is None else target)
        self._in_place = False
        self._in_folder = False
        self._makes_files = False
        self._unaccounted: set[str] = set()
        self._needs_hand_made = False
        self._authors = stored.Authors()

    def is_file(self, path: Path | None) -> bool:
        """Whether the output is this file, under any name. `None` is standard input."""
        if self._status is None:
            return False
        other = _file_status(path or sys.stdin)
        return other is not None and os.path.samestat(self._status, other)

    def lies_in(self, folder: Path) -> bool:
        return self._replaced is not None and self._replaced.is_relative_to(
            os.path.realpath(folder)
        )

    def protect(self, sources: Iterable[str | Path | None], makes_files: bool = False) -> None:
        """The output holds none of these, so it may not be one, or be read with one."""
        # The viewer's pages are known by their start, and never read.
        is_readable = makes_files or format_of_name(Path(self._output or "")) not in (None, "html")
        for source in filter(None, sources):
            path = None if source == "-" else user_path(source)
            if self.is_file(path):
                raise self.refusal()
            if path is not None and is_readable and self.lies_in(path):
                raise self.refusal(f"would be read as part of {source}")

    def leaves_out(self, file: Path) -> bool:
        """Whether a file that was found in an input folder is the output."""
        found = self.is_file(file)
        self._in_folder |= found
        return found

    def refusal(
        self, cause: str = "is an input too, and the output cannot hold it"
    ) -> BridgingError:
        name = self._output or "the file behind standard output"
        return BridgingError(f"{name} {cause}: write to another file")

    def check(
        self,
        reading: DocumentReader,
        format: str,
        spoils: Spoils | None = None,
        predicts: bool = False,
    ) -> None:
        """Refuse at once what would lose an input or a person's work, if written in `format`."""
        file = self._replaced
        self._makes_files = format in WRITABLE and describe(format).makes_files
        if self._makes_files:
            self.protect(reading.folders, makes_files=True)
        for path, own_format in reading.inputs:
            if path and path.suffix == ".ann" and any(map(self.is_file, companions(path))):
                raise self.refusal()
            if self.is_file(path):
                found = file and reading.format_of(file)
                if not file or not found or format not in describe(found).kept_by:
                    raise self.refusal()
                is_plain = found in ("text", "markdown", "csv")
                if spoils and not is_plain and stored.holds(file, spoils, found, reading.encoding):
                    raise self.refusal(stored.SPOILT)
                self._in_place = True
            elif path and own_format in CORPORA and self.lies_in(path) and _fits_a_corpus(file):
                raise self.refusal(f"could be taken for a file of the corpus in {path}")
        if file and self._in_folder and not self._in_place and file.stat().st_size:
            self._expect_earlier_output(file, reading, format)
        if file and not self._in_place and (found := stored.hand_made_format(file)):
            if predicts or found != format:
                raise self.refusal(stored.HAND_MADE)
            self._needs_hand_made = True

    def _expect_earlier_output(self, file: Path, reading: DocumentReader, format: str) -> None:
        """A file in an input folder may go only if the other inputs make its documents anew."""
        if not would_be_read(file, reading.format):
            return
        if (
            reading.format_of(file) != format
            or format in CONVERTED
            or describe(format).report_header
        ):
            raise self.refusal()
        try:
            with warnings.catch_warnings(action="ignore"):
                self._unaccounted = {document.id for document in DocumentReader([file], format)}
        except InputError:
            raise self.refusal() from None

    def account_for(self, document: Document) -> None:
        self._unaccounted.discard(document.id)
        self._needs_hand_made = self._needs_hand_made and not self._authors.see(document)

    def settle(self) -> None:
        """Once all inputs are read: a person's work makes way only for a person's work."""
        if self._needs_hand_made and not self._authors.include_a_person:
            raise self.refusal(stored.HAND_MADE)

    @contextmanager
    def open(self, is_format_named: bool) -> Iterator[TextIO | Path]:
        """As `open_output`, but the old file stays if it turns out to hold more than the new.

        A format that makes several files gets the path, unless that is a device or a pipe.
        """
        file = self._replaced
        if self._makes_files and file and (file.is_file() or file.is_dir() or not file.exists()):
            yield user_path(str(self._output))
            return
        with open_output(self._output) as stream, warnings.catch_warnings():
            if not is_format_named:
                warnings.simplefilter("error", AnnotationLossWarning)
            if self._in_place:
                warnings.simplefilter("error", LossWarning)
            try:
                yield stream
            except LossWarning as loss:
                if not self._in_place:
                    remedy = "write to a .jsonl file, or name the format with --to to go without"
                    raise BridgingError(
                        f"{self._output} is not written, because {loss}; {remedy}"
                    ) from None
                raise self.refusal(f"is an input too, and would lose something ({loss})") from None
            if self._unaccounted:
                missing = min(self._unaccounted)
                raise self.refusal(f"is in an input folder, and alone has the document {missing!r}")


def _fits_a_corpus(file: Path | None) -> bool:
    return file is not None and format_of_name(file, None) in (None, "conll")


def _file_status(place: Any) -> os.stat_result | None:
    """Of a path, descriptor or stream, if it is a regular file: a terminal is no input to lose."""
    with suppress(OSError, ValueError, AttributeError):
        status = os.stat(place if isinstance(place, Path | int) else place.fileno())  # noqa: PTH116
        return status if stat.S_ISREG(status.st_mode) else None
    return None
