"""The ten columns of Universal Dependencies, on which CoNLL-U and CoNLL-UA both build."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain, count
from typing import Any, NamedTuple

from bridging_plugin.core.document import GAP, Dependency, Document
from bridging_plugin.formats.columns import unescape
from bridging_plugin.formats.source import Record, Source

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)

NO_SPEAKER = "-"

NEWDOC = re.compile(r"# ?newdoc\b")
GLOBAL = re.compile(r"# ?global\.\w+ ?=")
OTHER_ID = re.compile(r"[0-9]{1,9}[-.][0-9]{1,9}")  # A multi-word range, or an empty node.
SPACE_ESCAPE = re.compile(r"\\([strn]|u[0-9A-Fa-f]{4}|U000[0-9A-Fa-f]{5})")
SPACES = {"s": " ", "t": "\t", "r": "\r", "n": "\n"}

# Faster than the constructor, which is written in Python.
_dependency = partial(tuple.__new__, Dependency)


def split_documents(source: Source) -> Iterator[Record]:
    """Cut at each `# newdoc`. The comments directly above it go with it.

    A `# global.…` declaration holds for the rest of the file, so later records get it as preamble.
    """
    first, lines, comments = 1, list[str](), 0
    named, declared, preamble = False, dict[str, str](), tuple[str, ...]()
    for _, line in source.numbered_lines():
        if not line or line[0] != "#":
            comments = 0
        elif NEWDOC.match(line):
            if named or _has_rows(lines):
                cut = len(lines) - comments
                yield source.record(first, lines[:cut], preamble)
                first, lines, preamble = first + cut, lines[cut:], tuple(declared.values())
            named, comments = True, 0
        else:
            comments += 1
            if "global." in line and (declaration := GLOBAL.match(line)):
                declared[declaration[0]] = line
        lines.append(line)
    if named or _has_rows(lines):
        yield source.record(first, lines, preamble)


def _has_rows(lines: list[str]) -> bool:
    return any(line.strip() and line[0] != "#" for line in lines)


def comment_values(lines: list[str]) -> dict[str, str]:
    """`# key = value` comments by key. One with no `=` has the value `""`."""
    pairs = [line[1:].partition("=") for line in lines]
    return {key.strip(): value.strip() for key, _, value in pairs}


class Sentence(NamedTuple):
    comments: list[str]
    values: dict[str, str]
    """The comments, by key."""
    first_line: int
    """The first row's index in the record's lines. The others follow it."""
    rows: list[list[str]]
    """Words, multi-word ranges and empty nodes, as in the file."""
    words: list[list[str]]
    columns: list[tuple[str, ...]]
    """The words' cells, by column."""


class Sheet:
    """One document's rows, each with `width` cells, of which the first ten are the usual ones.

    `cut` turns a sentence's lines into rows. A line that it cannot cut keeps another length.
    """

    def __init__(
        self, record: Record, cut: Callable[[list[str]], list[list[str]]], width: int
    ) -> None:
        self.record = record
        self.sentences: list[Sentence] = []
        lines, comments, start = record.lines, list[str](), 0
        breaks = [i for i, line in enumerate(lines) if not line or line[0] == "#" or line.isspace()]
        for index in [*breaks, len(lines)]:
            if start < index:
                self._add(comments, start, cut(lines[start:index]), width)
                comments = []
            if index < len(lines) and lines[index][:1] == "#":
                comments.append(lines[index])
            start = index + 1
        opening = self.sentences[0].comments if self.sentences else comments
        self.values = comment_values([*record.preamble, *opening])
        """The comments that open the document."""

    def _add(self, comments: list[str], line: int, rows: list[list[str]], width: int) -> None:
        words = [row for row in rows if len(row) == width and row[ID].isdecimal()]
        for index, row in enumerate(rows if len(words) < len(rows) else (), line):
            if len(row) != width:
                raise self.record.error(f"expected {width} columns, found {len(row)}", index)
            if not (row[ID].isdecimal() or OTHER_ID.fullmatch(row[ID])):
                cause = f"expected a word's number, but found {row[ID][:40]!r}"
                raise self.record.error(cause, index)
        if not words:
            raise self.record.error("this sentence has no words", line)
        columns = list(zip(*words, strict=True))
        first = int(words[0][ID][-9:])
        if columns[ID] != _numbers(first, len(words)):
            number, row = next((n, row) for n, row in enumerate(words, first) if row[ID] != str(n))
            cause = f"expected word {number}, but found {row[ID][:40]}; is a blank line missing?"
            raise self.record.error(cause, line + rows.index(row))
        self.sentences.append(
            Sentence(comments, comment_values(comments), line, rows, words, columns)
        )

    def annotated(self) -> set[str] | None:
        """The layers that our writers declare, so that absent differs from empty."""
        return set(self.values["annotated"].split()) if "annotated" in self.values else None

    def document(self, speakers: list[str], **annotation: Any) -> Document:
        """The words with their text and syntax, a speaker for each sentence, and `annotation`."""
        forms = self._column(FORM)
        spoken = [[name] * len(words) for name, words in zip(speakers, forms, strict=True)]
        return Document(
            unescape(self.values.get("newdoc id") or self.record.default_id),
            forms,
            self._text(forms),
            tags=self._column(XPOS) if self.is_filled(XPOS) else None,
            lemmas=self._column(LEMMA) if self.is_filled(LEMMA) else None,
            dependencies=self._dependencies(),
            speakers=spoken if set(speakers) - {NO_SPEAKER} else None,
            place=self.record.place(),
            **annotation,
        )

    def _column(self, column: int) -> list[list[str]]:
        rows = [sentence.columns[column] for sentence in self.sentences]
        return [list(map(unescape, row) if "\\u{" in "".join(row) else row) for row in rows]

    def blank(self, column: int) -> None:
        for sentence in self.sentences:
            sentence.columns[column] = ("_",) * len(sentence.words)
            for word in sentence.words:
                word[column] = "_"

    def is_filled(self, column: int) -> bool:
        return any(s.columns[column].count("_") < len(s.words) for s in self.sentences)

    def _dependencies(self) -> list[list[Dependency]] | None:
        if not self.sentences or any("_" in sentence.columns[HEAD] for sentence in self.sentences):
            return None
        layer, start = [], 0
        for sentence, relations in zip(self.sentences, self._column(DEPREL), strict=True):
            tokens: dict[str, int | None] = dict(zip(sentence.columns[ID], count(start)))
            tokens["0"] = None
            try:
                heads = [tokens[head] for head in sentence.columns[HEAD]]
            except KeyError as error:
                index = [row[HEAD] for row in sentence.rows].index(error.args[0])
                cause = f"the head, {error}, is not a word of this sentence"
                raise self.record.error(cause, sentence.first_line + index) from None
            layer.append(list(map(_dependency, zip(heads, relations, strict=True))))
            start += len(heads)
        return layer

    def _text(self, forms: list[list[str]]) -> str:
        """The words with the spacing that MISC gives, and a blank line at each `# newpar`."""
        pieces: list[str] = []
        for sentence, words in zip(self.sentences, forms, strict=True):
            miscs = list(sentence.columns[MISC])
            if len(sentence.rows) > len(words):
                _spread_ranges(sentence, words, miscs)
            if not pieces:
                pieces.append(_spaces(miscs[0], "SpacesBefore=") or "")
            elif ("newpar" in sentence.values or "newpar id" in sentence.values) and (
                pieces[-1] in ("", " ")
            ):
                pieces[-1] = "\n\n"
            gaps = [_gap(misc) if "Space" in misc else " " for misc in miscs]
            pieces += chain.from_iterable(zip(words, gaps, strict=True))
        if pieces:
            pieces[-1] = _spaces(miscs[-1], "SpacesAfter=") or ""
        return "".join(pieces)


@lru_cache(maxsize=256)
def _numbers(first: int, length: int) -> tuple[str, ...]:
    return tuple(map(str, range(first, first + length)))


def _spread_ranges(sentence: Sentence, words: list[str], miscs: list[str]) -> None:
    """Give the words of a multi-word token, such as `do` and `n't`, the token's spacing."""
    first_id = int(sentence.words[0][ID])
    for row in sentence.rows:
        if "-" in row[ID]:
            first, last = (int(number) - first_id for number in row[ID].split("-"))
            if 0 <= first < last < len(words):
                miscs[last] = row[MISC]
                if "".join(words[first : last + 1]) == row[FORM]:
                    miscs[first:last] = ["SpaceAfter=No"] * (last - first)


def _gap(misc: str) -> str:
    return "" if "SpaceAfter=No" in misc else _spaces(misc, "SpacesAfter=") or " "


def _spaces(misc: str, key: str) -> str | None:
    value = misc.partition(key)[2].partition("|")[0]
    spaces = SPACE_ESCAPE.sub(
        lambda match: SPACES.get(match[1]) or chr(int(match[1][1:], 16)), value
    )
    return spaces if GAP.fullmatch(spaces) else None
