"""A release in a zip file, read where it is. Nothing is extracted."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from bridging_plugin.errors import InputError

# Unpacked sizes. ARRAU's GNOME domain has 12 MB in all, and no file of 1 MB.
MAX_FILE_MB = 50
MAX_TOTAL_MB = 2000


class Member(zipfile.Path):
    """A file or folder in a zip file. It prints as `release.zip/folder/file`."""

    def read_bytes(self) -> bytes:
        info = self.root.getinfo(self.at)
        # Python bounds what it unpacks at a time for these two methods only.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("is compressed in an unusual way; unpack the zip file", str(self))
        with _errors_at(str(self)), self.root.open(info) as stream:
            return stream.read(info.file_size)  # The size that was checked, whatever follows.


@contextmanager
def open_zip(path: Path) -> Iterator[Member]:
    """The top folder of a zip file that is within the limits, and has only relative names."""
    with _errors_at(str(path)):
        archive = zipfile.ZipFile(path)
    with archive:
        for info in archive.infolist():
            name = PureWindowsPath(info.filename)  # It takes both kinds of slash.
            if name.anchor or ".." in name.parts:
                raise InputError(f"refused: {info.filename!r} lies outside the archive", str(path))
            _check_size(path, repr(info.filename), info.file_size, MAX_FILE_MB)
        _check_size(path, "it", sum(info.file_size for info in archive.infolist()), MAX_TOTAL_MB)
        yield Member(archive)


def names_in(path: Path) -> list[str]:
    """The files in a zip file, without the hidden ones."""
    with _errors_at(str(path)), zipfile.ZipFile(path) as archive:
        return [name for name in archive.namelist() if "/." not in f"/{name}"]


def _check_size(path: Path, what: str, size: int, limit: int) -> None:
    if size > limit * 10**6:
        cause = f"refused: {what} unpacks to over {limit:,} MB; if you trust it, unpack it yourself"
        raise InputError(cause, str(path))


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        cause = f"cannot be unzipped ({error}); download it again, or unpack it yourself"
        raise InputError(cause, place) from error
