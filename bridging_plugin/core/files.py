"""Where the package keeps files between runs, and how it writes them whole."""

import io
import os
import shutil
import signal
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from platformdirs import user_cache_path

from bridging_plugin.errors import BridgingError

_MOST_LINKS = 40  # In a chain, as on Linux.
_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


def user_path(name: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. Unlike `Path.expanduser`, this lets `~draft.txt` be a file."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def cache_folder(name: str) -> Path:
    """A folder under `$BRIDGING_CACHE`, or else under the user's cache, made if need be."""
    folder = Path(os.environ.get("BRIDGING_CACHE") or user_cache_path("bridging_plugin")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`. Its file takes that place, unless the block fails."""
    draft = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}.partial")
    with _unwinding_on_signals():
        try:
            yield draft
            draft.replace(path)
        except OSError as error:
            if str(error.filename) != str(draft):
                raise
            raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """A hidden folder whose files move into `folder`, unless the block fails.

    One that exists is never replaced: it may be a mount point, or a shell's working folder.
    """
    is_new = not folder.exists()
    with _unwinding_on_signals():
        target = Path(os.path.realpath(folder))
        target.mkdir(exist_ok=True)
        try:
            if not os.access(target, os.W_OK):
                raise BridgingError(f"{folder}: this folder is read-only; give -o another")
            with TemporaryDirectory(".partial", ".", target) as draft:
                yield Path(draft)
                for file in list(Path(draft).iterdir()):
                    file.rename(target / file.name)
        except BaseException:
            if is_new:
                with suppress(OSError):
                    target.rmdir()
            raise


def write_whole(path: Path, content: bytes) -> None:
    """Parallel runs may write the same entry; each appears whole or not at all."""
    with replacing(path) as draft, io.BufferedWriter(_Output(draft, str(path))) as file:
        file.write(content)


@contextmanager
def open_output(name: str | None) -> Iterator[TextIO]:
    """Standard output, or a file that takes the place of `name` only once it is complete."""
    if name is None or name == "-":
        yield sys.stdout
        return
    path = user_path(name)
    if path.is_dir() or name.endswith(os.sep):
        raise BridgingError(f"{name}: this is a folder; give -o the name of a file")
    target = final_target(path)
    if isinstance(target, int) or (target.exists() and not target.is_file()):
        with text_output(target, name) as stream:  # A stream or a device cannot be replaced.
            yield stream
        return
    if target.exists() and not os.access(target, os.W_OK):
        raise BridgingError(f"{name}: this file is read-only; give -o another")
    with replacing(target) as draft:
        try:
            draft.touch(exist_ok=False)
        except OSError as error:
            cause = f"cannot write in {target.parent}: {error.strerror}"
            raise BridgingError(f"{name}: {cause}") from None
        with text_output(draft, name) as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream


def final_target(path: Path) -> Path | int:
    """Where a path's links lead: to a file, or as `/dev/stdout` does to an open descriptor."""
    step = path
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(step.parent)
        if step.name.isdecimal() and folder == os.path.realpath("/dev/fd"):
            return int(step.name)
        if not step.is_symlink():
            return Path(folder, step.name)
        step = folder / step.readlink()
    raise BridgingError(f"{path}: this is a loop of symbolic links")


class _Output(io.FileIO):
    """A file whose errors, such as a full disk, give the name that the user knows it by."""

    def __init__(self, target: Path | int, name: str) -> None:
        self._known_as = name
        with self._named_errors():
            super().__init__(target, "w", closefd=not isinstance(target, int))

    def write(self, data: Any) -> int:
        with self._named_errors():
            return super().write(data)

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(error.errno, error.strerror, self._known_as) from None


def text_output(target: Path | int, name: str) -> TextIO:
    """A file or descriptor to write UTF-8 to, whose errors call it `name`."""
    return io.TextIOWrapper(io.BufferedWriter(_Output(target, name)), "utf-8", newline="\n")


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default, `kill` and a closed terminal end Python without running `finally` blocks."""
    in_main = threading.current_thread() is threading.main_thread()
    taken = [n for n in _ENDING_SIGNALS if in_main and signal.getsignal(n) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
