"""What the readers of whole releases share: finding files, opening them safely, reporting flaws.

A zip file is read where it is. Nothing is extracted.
"""

import os
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from importlib.resources.abc import Traversable
from pathlib import Path, PureWindowsPath
from typing import TypeVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.source import OnError, errors_at

Key = TypeVar("Key")

# How many folders down format detection looks. The deepest layout is ARRAU's,
# <release>/data/RST_DTreeBank/train/MMAX/markables.
DETECTION_DEPTH = 5

# Unpacked sizes. ARRAU's GNOME domain has 12 MB in all, and no file of 1 MB.
MAX_FILE_MB = 50
MAX_TOTAL_MB = 2000


# Each kind of flaw in the release that is being read, with the cause and place of every case.
_flaws: ContextVar[dict[str, list[tuple[str, str]]] | None] = ContextVar("flaws", default=None)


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
    flaws: dict[str, list[tuple[str, str]]] = {}
    context = copy_context()
    context.run(_flaws.set, flaws)
    try:
        for key in keys:
            with errors_at(None, on_error):
                yield context.run(read, key)
    finally:
        for (cause, place), *rest in flaws.values():
            others = f" (the first of {len(rest) + 1:,} such cases)" if rest else ""
            warn(cause + others, place)


def tally(cause: str, place: str, kind: str | None = None) -> None:
    """Warn of a flaw that a release may have many times. Its `kind` is by default its cause."""
    if (flaws := _flaws.get()) is None:
        warn(cause, place)
    else:
        flaws.setdefault(kind or cause, []).append((cause, place))


def numbered(mentions: Iterable[Mention], first: str = "new") -> list[Mention]:
    """In text order, with 0, 1, 2… for the corpus's chain names and for each singleton.

    A mention without a status gets `first` if it opens its chain, and otherwise `old`.
    """
    ordered, numbers = sorted(mentions), dict[object, int]()
    for mention in ordered:
        chain = mention.extent if mention.entity is None else mention.entity
        mention.status = mention.status or ("old" if chain in numbers else first)
        mention.entity = numbers.setdefault(chain, len(numbers))
    return ordered


class Member(zipfile.Path):
    """A file or folder in a zip file. It prints as `release.zip/folder/file`."""

    def read_bytes(self) -> bytes:
        info = self.root.getinfo(self.at)
        # Python bounds what it unpacks at a time for these two methods only.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("is compressed in an unusual way; unpack the zip file", str(self))
        with _unzipping(str(self)), self.root.open(info) as stream:
            return stream.read(info.file_size)  # The size that was checked, whatever follows.


@contextmanager
def open_zip(path: Path) -> Iterator[Member]:
    """The top folder of a zip file that is within the limits, and has only relative names."""
    with _unzipping(str(path)):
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
    with _unzipping(str(path)), zipfile.ZipFile(path) as archive:
        return [name for name in archive.namelist() if "/." not in f"/{name}"]


def _check_size(path: Path, what: str, size: int, limit: int) -> None:
    if size > limit * 10**6:
        cause = f"refused: {what} unpacks to over {limit:,} MB; if you trust it, unpack it yourself"
        raise InputError(cause, str(path))


@contextmanager
def _unzipping(place: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        cause = f"cannot be unzipped ({error}); download it again, or unpack it yourself"
        raise InputError(cause, place) from error


class XmlFile:
    """A parsed file. Entity declarations are refused, and no DTD is loaded.

    A name in a namespace is spelt as expat does it, `uri}name`.
    """

    def __init__(self, path: Traversable) -> None:
        self.path = path
        self._lines: dict[Element, int] = {}
        tree = ElementTree.TreeBuilder()
        parser = DefusedXMLParser(target=tree)
        expat = parser.parser

        def start(tag: str, attributes: dict[str, str]) -> None:
            self._lines[tree.start(tag, attributes)] = expat.CurrentLineNumber

        # The parser's own handlers forget the lines, and are several times slower.
        expat.StartElementHandler, expat.EndElementHandler = start, tree.end
        expat.ordered_attributes = False
        try:
            parser.feed(path.read_bytes())
            self.root: Element = parser.close()
        except InputError:
            raise
        except DefusedXmlException as error:
            cause = "declares an XML entity, and entity expansion is refused"
            raise InputError(cause, f"{path}:{expat.CurrentLineNumber}") from error
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", str(path)) from error
        except ElementTree.ParseError as error:
            cause = f"not well-formed XML: {ErrorString(error.code)}"
            raise InputError(cause, f"{path}:{error.position[0]}") from error
        except (LookupError, ValueError) as error:
            raise InputError(f"{error}; save the file as UTF-8", f"{path}:1") from error

    def place(self, element: Element) -> str:
        return f"{self.path}:{self._lines[element]}"

    def error(self, element: Element, cause: str) -> InputError:
        return InputError(cause, self.place(element))

    def required(self, element: Element, attribute: str) -> str:
        value = element.get(attribute)
        if value is None:
            raise self.error(
                element, f"<{local_name(element.tag)}> has no {local_name(attribute)!r} attribute"
            )
        return value

    def choice(self, element: Element, attribute: str, known: Collection[str]) -> str:
        """The value of an attribute that must be one of `known`."""
        value = self.required(element, attribute)
        if value not in known:
            raise self.error(
                element, f"unexpected {attribute}={value!r}; expected {', '.join(sorted(known))}"
            )
        return value


def local_name(name: str) -> str:
    """An element's or attribute's name without its namespace."""
    return name.rpartition("}")[2]
