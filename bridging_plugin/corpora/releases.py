"""What the readers of whole corpus releases share: finding files, and reporting their faults."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.source import OnError, report

Key = TypeVar("Key")

# How many folders down format detection looks. The deepest layout is ARRAU's,
# <release>/data/RST_DTreeBank/train/MMAX/markables.
DETECTION_DEPTH = 5


@dataclass(slots=True)
class _Flaw:
    """The first of its kind, and how many there were."""

    cause: str
    place: str
    count: int = 0


_flaws: ContextVar[dict[str, _Flaw] | None] = ContextVar("flaws", default=None)


def find_files(
    path: Path, endings: str | tuple[str, ...], depth: int | None = None
) -> Iterator[Path]:
    """`path` itself or the files below it, in sorted order, whose names have one of `endings`.

    Hidden files and folders are passed over. Links to folders are followed, once each.
    """
    if not path.is_dir():
        if path.name.endswith(endings) and path.exists():
            yield path
        return
    visited = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        here = Path(folder)
        if (real := here.resolve()) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        deepest = len(here.parts) - len(path.parts) == depth
        subfolders[:] = [] if deepest else sorted(s for s in subfolders if not s.startswith("."))
        for name in sorted(names):
            if name.endswith(endings) and not name.startswith("."):
                yield here / name


def folder_above(file: Path) -> Path:
    """The folder that holds a file's folder, also where `file` is a bare name."""
    return (file.parent if file.parent.name not in ("", "..") else file.parent.resolve()).parent


def nothing_found(path: Path, expected: str) -> InputError:
    return InputError(f"found no {expected}" if path.exists() else "does not exist", str(path))


def read_each(
    keys: Iterable[Key], read: Callable[[Key], Document], on_error: OnError
) -> Iterator[Document]:
    """A document per key. The error of a bad one goes to `on_error`, or else is raised.

    At the end, there is one warning for each kind of flaw that `read` gave to `tally`.
    """
    flaws: dict[str, _Flaw] = {}
    try:
        for key in keys:
            try:
                document = _read_tallying(read, key, flaws)
            except InputError as error:
                report(error, on_error)
            else:
                yield document
    finally:
        for flaw in flaws.values():
            others = f" (the first of {flaw.count:,} such cases)" if flaw.count > 1 else ""
            warn(flaw.cause + others, flaw.place)


def _read_tallying(read: Callable[[Key], Document], key: Key, flaws: dict[str, _Flaw]) -> Document:
    token = _flaws.set(flaws)
    try:
        return read(key)
    finally:
        _flaws.reset(token)


def tally(cause: str, place: str, kind: str | None = None) -> None:
    """Warn of a flaw that a release may have many times. Its `kind` is by default its cause."""
    if (flaws := _flaws.get()) is None:
        warn(cause, place)
    else:
        flaws.setdefault(kind or cause, _Flaw(cause, place)).count += 1


def in_text_order(mentions: Iterable[Mention]) -> list[Mention]:
    return sorted(mentions, key=lambda mention: (mention.start, mention.end))


def number_entities(mentions: list[Mention]) -> None:
    """Replace a corpus's chain names by 0, 1, 2…, and give each singleton a number of its own."""
    numbers: dict[object, int] = {}
    for mention in mentions:
        chain = mention.extent if mention.entity is None else mention.entity
        mention.entity = numbers.setdefault(chain, len(numbers))
