"""Switchboard in NXT (Calhoun et al. 2010), with the information status of Nissim et al. (2004).

A dialogue has a file per speaker and layer, `xml/<layer>/<dialogue>.<A|B>.<layer>.xml`. A markable
points at a syntax node, whose leaves point at terminals. Written from the corpus's documentation
and from public readers: no real file has been seen, so a value that they do not list is an error.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element

from bridging_plugin.core.document import Document, Mention, Span
from bridging_plugin.corpora import Corpus
from bridging_plugin.corpora.releases import (
    DETECTION_DEPTH,
    XmlFile,
    find_files,
    folder_above,
    local_name,
    nothing_found,
    read_each,
    tally,
)
from bridging_plugin.errors import warn
from bridging_plugin.formats.source import Source

SWITCHBOARD = Corpus(name="switchboard", format="switchboard", variable="SWITCHBOARD_DIR")

SUBTYPES = {
    "old": ("ident", "relative", "generic", "ident_generic", "general", "event"),
    "med": tuple("bound general event aggregation func_value set part poss situation".split()),  # noqa: SIM905
}
# `general` and `event` occur under both, so a class is the pair, as in Hou (2020), Table 5.
STATUSES = (*(f"{status}/{name}" for status in SUBTYPES for name in SUBTYPES[status]), "new")

SPEAKERS = ("A", "B")
LAYERS = ("terminals", "syntax", "markable")
FILE_ENDINGS = tuple(f".{speaker}.{layer}.xml" for speaker in SPEAKERS for layer in LAYERS)
ID = "http://nite.sourceforge.net/}id"
CHILD = "http://nite.sourceforge.net/}child"
SENTENCE_ID = re.compile(r"s\d{1,9}")
HREF = re.compile(r"([^#]+)#id\(([^()]+)\)(?:\.\.id\(([^()]+)\))?")
PUNCTUATION_TAGS = {"?": ".", "!": ".", ";": ":", "--": ":", "...": ":"}


def recognises(path: Path) -> bool:
    return any(find_files(path, FILE_ENDINGS, DETECTION_DEPTH))


def read(source: Source, name: str) -> Iterator[Document]:
    """A document per dialogue at or below `path`; one file stands for its whole dialogue.

    A dialogue without information status has no `mentions` layer.
    """
    path, on_error = Path(source.name), source.on_error
    dialogues = sorted(set(map(_dialogue_of, find_files(path, FILE_ENDINGS))))
    if not dialogues:
        raise nothing_found(path, "Switchboard file (xml/terminals/<dialogue>.A.terminals.xml)")
    yield from read_each(dialogues, lambda dialogue: _Dialogue(*dialogue).read(), on_error)


def _dialogue_of(file: Path) -> tuple[Path, str]:
    return folder_above(file), file.name.rsplit(".", 3)[0]


class _Dialogue:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder = folder
        self.name = name
        # The tokens of each terminal, by file name and id. A trace or silence has an empty span.
        self.spans: dict[str, dict[str, Span]] = {}
        self.syntax: dict[str, tuple[XmlFile, dict[str | None, Element]]] = {}

    def read(self) -> Document:
        sentences: list[list[tuple[str, str]]] = []
        speakers, end = [], 0
        for _, speaker, file, elements in self._sentences():
            spans, words = self.spans.setdefault(file.path.name, {}), []
            for element in elements:
                start = end
                if (word := _word(file, element)) is not None:
                    words.append(word)
                    end += 1
                spans[element.attrib[ID]] = (start, end)
            if words:
                sentences.append(words)
                speakers.append([speaker] * len(words))
        tags = [[tag for _, tag in words] for words in sentences]
        return Document(
            id=self.name,
            sentences=[[text for text, _ in words] for words in sentences],
            mentions=self._mentions(),
            tags=tags if all(map(all, tags)) else None,
            speakers=speakers,
            place=str(self._path("A", "terminals")),
        )

    def _path(self, speaker: str, layer: str) -> Path:
        return self.folder / layer / f"{self.name}.{speaker}.{layer}.xml"

    def _sentences(self) -> list[tuple[int, str, XmlFile, list[Element]]]:
        """Each one's number, speaker, file and terminals, in the order that their ids give."""
        sentences = []
        for speaker in SPEAKERS:
            file = XmlFile(self._path(speaker, "terminals"))
            for name, run in groupby(file.root, lambda e: e.get(ID, "").rpartition("_")[0]):
                elements = list(run)
                if not SENTENCE_ID.fullmatch(name):
                    found = file.required(elements[0], ID)
                    cause = f"unexpected id {found!r}; expected s<sentence>_<number>"
                    raise file.error(elements[0], cause)
                sentences.append((int(name[1:]), speaker, file, elements))
        return sorted(sentences, key=lambda sentence: sentence[0])

    def _mentions(self) -> list[Mention] | None:
        mentions: dict[Span, Mention] = {}
        for speaker in SPEAKERS:
            if not (path := self._path(speaker, "markable")).is_file():
                continue
            file = XmlFile(path)
            wordless = []
            for markable in file.root:
                if (status := _status(file, markable)) is None:
                    continue
                start, end = span = self._markable_span(file, markable, speaker)
                if start > end:
                    raise file.error(markable, "the words that it points at run backwards")
                if start == end:
                    wordless.append(markable)
                elif span in mentions:
                    cause = f"has the same words as an earlier one; its status {status} is left out"
                    place = file.place(markable)
                    tally(f"markable {markable.get(ID)} {cause}", place, kind="same words")
                else:
                    animacy = markable.get("animacy")
                    attributes = {"animacy": animacy} if animacy else {}
                    mentions[span] = Mention(start, end, status=status, attributes=attributes)
            if wordless:
                cause = f"markables that cover only traces or silence are left out: {len(wordless)}"
                warn(cause, file.place(wordless[0]))
        return sorted(mentions.values()) or None

    def _markable_span(self, file: XmlFile, markable: Element, speaker: str) -> Span:
        if len(markable) != 1:
            raise file.error(markable, f"expected one child with an href, found {len(markable)}")
        name, first, last = _href(file, markable[0])
        if name != f"{self.name}.{speaker}.syntax.xml":
            return self._terminal_span(file, markable[0])
        if name not in self.syntax:
            syntax = XmlFile(self._path(speaker, "syntax"))
            self.syntax[name] = syntax, {node.get(ID): node for node in syntax.root.iter()}
        syntax, nodes = self.syntax[name]
        try:
            leaves = [*nodes[first].iter(CHILD), *nodes[last].iter(CHILD)]
        except KeyError as error:
            raise file.error(markable[0], f"points at {error}, which is not in {name}") from None
        if not leaves:
            raise syntax.error(nodes[first], f"{first} has no terminals beneath it")
        return self._terminal_span(syntax, leaves[0])[0], self._terminal_span(syntax, leaves[-1])[1]

    def _terminal_span(self, file: XmlFile, pointer: Element) -> Span:
        name, first, last = _href(file, pointer)
        spans = self.spans.get(name, {})
        try:
            return spans[first][0], spans[last][1]
        except KeyError as error:
            raise file.error(pointer, f"points at {error}, which is not in {name}") from None


def _word(file: XmlFile, terminal: Element) -> tuple[str, str] | None:
    """A terminal's text and tag, if it has text."""
    if terminal.tag == "word":
        return file.required(terminal, "orth"), terminal.get("pos", "")
    if terminal.tag == "punc":
        text = (terminal.text or "").strip()
        return (text, PUNCTUATION_TAGS.get(text, text)) if text else None
    if terminal.tag in ("trace", "sil"):
        return None
    cause = f"unexpected <{local_name(terminal.tag)}>; expected word, punc, trace or sil"
    raise file.error(terminal, cause)


def _status(file: XmlFile, markable: Element) -> str | None:
    """One of `STATUSES`, or `None` for a markable that the annotators gave no class."""
    status = markable.get("status", "")
    if status not in SUBTYPES:
        return status if status == "new" else None
    subtype = markable.get("statustype", "none")
    if subtype == "none":
        return None
    if subtype not in SUBTYPES[status]:
        known = ", ".join(SUBTYPES[status])
        cause = f"unexpected statustype={subtype!r} with status={status!r}; expected {known}"
        raise file.error(markable, cause)
    return f"{status}/{subtype}"


def _href(file: XmlFile, pointer: Element) -> tuple[str, str, str]:
    """The file that an element points into, and the first and last id there."""
    if (match := HREF.fullmatch(href := file.required(pointer, "href"))) is None:
        cause = f"unexpected href {href!r}; expected file#id(x) or file#id(x)..id(y)"
        raise file.error(pointer, cause)
    name, first, last = match.groups()
    return name.rpartition("/")[2], first, last or first
