"""MMAX2, the stand-off format of ISNotes and ARRAU.

A document is a file of words and one file of markables per level. A markable names its words by
id, as `word_4`, `word_4..word_7` (inclusive) or a comma list of those. It points at others by id,
several joined by `;`, each perhaps prefixed `level:`; `empty` is none. Markables come in any order.
"""

from collections.abc import Mapping
from functools import cached_property
from importlib.resources.abc import Traversable
from itertools import pairwise
from typing import TypeVar
from xml.etree.ElementTree import Element

from bridging_plugin.core.document import Extent, Span
from bridging_plugin.corpora.releases import XmlFile, local_name, tally
from bridging_plugin.errors import InputError
from bridging_plugin.formats.entities import joined

Value = TypeVar("Value")

EMPTY = (None, "", "empty")


class Level(XmlFile):
    """One level's markables. `words` maps each word id to the tokens that it stands for."""

    def __init__(self, path: Traversable, name: str, words: Mapping[str, Span]) -> None:
        super().__init__(path)
        self.name = name
        self.words = words
        self.markables = _children(self, "markable")

    @cached_property
    def extents(self) -> dict[Element, Extent]:
        return {markable: self.extent(markable) for markable in self.markables}

    @cached_property
    def by_id(self) -> dict[str, Element]:
        return _by_id(self, self.markables)

    def extent(self, markable: Element, attribute: str = "span") -> Extent:
        """The runs of tokens that a span expression covers, in order; runs that touch are one."""
        runs = self.required(markable, attribute).split(",")
        return joined([self._run(markable, run.strip()) for run in runs])

    def targets(self, markable: Element, attribute: str, *others: "Level") -> list[Extent]:
        """The extents of the markables pointed at, in this level or, by prefix, in `others`."""
        pointers = markable.get(attribute, "")
        if pointers in EMPTY:
            return []
        levels = {"": self, self.name: self} | {level.name: level for level in others}
        extents = []
        for pointer in filter(None, map(str.strip, pointers.split(";"))):
            name, _, target = pointer.rpartition(":")
            level = levels.get(name)
            if level is None or target not in level.by_id:
                raise self.error(markable, f"{attribute} points at {pointer!r}, which is missing")
            extents.append(level.extents[level.by_id[target]])
        return extents

    def chains(self) -> dict[Extent, str]:
        """The `coref_set` of each span that has one. Ids differ between levels; spans do not."""
        chains: dict[Extent, str] = {}
        for markable, extent in self.extents.items():
            chain = markable.get("coref_set", "")
            if chain not in EMPTY and chains.setdefault(extent, chain) != chain:
                tally(
                    f"span {markable.get('span')} is in both {chains[extent]} and {chain}; "
                    f"it stays in {chains[extent]}",
                    self.place(markable),
                    kind="a span in two chains",
                )
        return chains

    def _run(self, markable: Element, run: str) -> Span:
        first, dots, last = run.partition("..")
        try:
            start, end = self.words[first][0], self.words[last if dots else first][1]
        except KeyError as error:
            cause = f"span {run!r} names {error}, which is not among the document's words"
            raise self.error(markable, cause) from None
        if start >= end:
            raise self.error(markable, f"span {run!r} is empty or runs backwards")
        return start, end


class Project:
    """The files of the document `name`, where its folder's `common_paths.xml` puts them."""

    def __init__(self, folder: Traversable, name: str) -> None:
        self.folder = folder
        self.name = name

    @cached_property
    def _settings(self) -> dict[tuple[str, str | None], str]:
        """The text of each element of the project's files, by tag and `name` attribute."""
        settings = {}
        for path in (self.folder / "common_paths.xml", self.folder / f"{self.name}.mmax"):
            if path.is_file():
                for element in XmlFile(path).root.iter():
                    if text := (element.text or "").strip():
                        settings[element.tag, element.get("name")] = text
        return settings

    @property
    def words_path(self) -> Traversable:
        file = self._settings.get(("words", None), f"{self.name}_words.xml")
        return self._subfolder("basedata_path", "Basedata") / file

    def level_path(self, level: str) -> Traversable:
        file = self._settings.get(("level", level), f"$_{level}_level.xml")
        return self._subfolder("markable_path", "markables") / file.replace("$", self.name)

    def read_words(self) -> tuple[list[str], dict[str, Span]]:
        """The tokens, and the place of each word id among them."""
        file = XmlFile(self.words_path)
        words = _by_id(file, _children(file, "word"))
        tokens = [(word.text or "").strip() for word in words.values()]
        return tokens, dict(zip(words, pairwise(range(len(words) + 1)), strict=True))

    def level(self, name: str, words: Mapping[str, Span]) -> Level:
        path = self.level_path(name)
        if not path.is_file():
            raise InputError(f"the {name} level of {self.name} is missing", str(path))
        return Level(path, name, words)

    def optional_level(self, name: str, words: Mapping[str, Span]) -> Level | None:
        path = self.level_path(name)
        return Level(path, name, words) if path.is_file() else None

    def _subfolder(self, setting: str, default: str) -> Traversable:
        # MMAX2 projects are often made on Windows, where case does not matter.
        name = self._settings.get((setting, None), default).replace("\\", "/")
        spellings = [self.folder / name, self.folder / name.lower(), self.folder / name.title()]
        return next((folder for folder in spellings if folder.is_dir()), spellings[0])


def sentence_bounds(level: Level, token_count: int) -> list[int]:
    """Where sentences begin, then `token_count`. The level need not cover the text.

    ISNotes' converter shrinks a sentence that begins or ends on a trace to the word at its other
    end. So a one-word sentence marks only a beginning if it directly follows the sentence before,
    and otherwise only an end.
    """
    bounds = {0, token_count}
    previous_end = 0
    for start, end in sorted((extent[0][0], extent[-1][1]) for extent in level.extents.values()):
        if end - start > 1:
            bounds.update((start, end))
        else:
            bounds.add(start if start == previous_end else end)
        previous_end = end
    return sorted(bounds)


def split_at(bounds: list[int], values: list[Value]) -> list[list[Value]]:
    return [values[start:end] for start, end in pairwise(bounds)]


def _children(file: XmlFile, name: str) -> list[Element]:
    """The root's children, which must all be `<name>`, in whatever namespace."""
    if local_name(file.root.tag) != f"{name}s":
        raise file.error(file.root, f"expected <{name}s>, found <{local_name(file.root.tag)}>")
    children = list(file.root)
    for tag, child in {child.tag: child for child in children}.items():
        if local_name(tag) != name:
            raise file.error(child, f"expected <{name}>, found <{local_name(tag)}>")
    return children


def _by_id(file: XmlFile, elements: list[Element]) -> dict[str, Element]:
    by_id: dict[str, Element] = {}
    for element in elements:
        if by_id.setdefault(file.required(element, "id"), element) is not element:
            raise file.error(element, f"the id {element.get('id')!r} is used twice")
    return by_id
