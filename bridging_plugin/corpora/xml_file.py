"""An XML file that is safe to open, and whose elements can be traced to their lines."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from importlib.resources.abc import Traversable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from bridging_plugin.errors import InputError


class XmlFile:
    """A parsed file. Entity declarations are refused, and no DTD is loaded.

    defusedxml's parser is several times slower than the standard one. Entities can only be
    declared before the root element, so it vets that part and the standard parser does the rest.
    """

    def __init__(self, path: Traversable) -> None:
        self.path = path
        try:
            self._data = path.read_bytes()
            self._start_lines(limit=1)
            self.root = ElementTree.fromstring(self._data)
        except InputError:
            raise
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

    @cached_property
    def _lines(self) -> dict[Element, int]:
        return dict(zip(self.root.iter(), self._start_lines(limit=None), strict=True))

    def _start_lines(self, limit: int | None) -> list[int]:
        """The line of each start tag, or of the first `limit`."""
        lines: list[int] = []
        parser = DefusedXMLParser()
        expat = parser.parser

        def note_line(*_: object) -> None:
            lines.append(expat.CurrentLineNumber)
            if len(lines) == limit:
                raise StopIteration

        expat.StartElementHandler = note_line
        expat.EndElementHandler = None
        try:
            with suppress(StopIteration):
                parser.feed(self._data)
        except DefusedXmlException as error:
            cause = "declares an XML entity, and entity expansion is refused"
            raise InputError(cause, f"{self.path}:{expat.CurrentLineNumber}") from error
        return lines


def local_name(name: str) -> str:
    """An element's or attribute's name without its namespace."""
    return name.rpartition("}")[2]
