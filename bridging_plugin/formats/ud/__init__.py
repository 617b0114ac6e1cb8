"""The ten columns of Universal Dependencies, which CoNLL-U and CoNLL-UA both read and write."""

import re
from collections.abc import Callable, Container, Iterator
from functools import lru_cache, partial
from itertools import chain, count
from typing import NamedTuple
from urllib.parse import unquote

from bridging_plugin.core.document import (
    GAP,
    BridgingLink,
    Dependency,
    Document,
    Mention,
    SplitAntecedent,
)
from bridging_plugin.formats.columns import escape, parse_score, unescape
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.entities import forget_singletons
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

# A space inside a word or a comment is allowed, but only a single one, and not at an edge.
UNSAFE_WITH_SPACES = re.compile(r"[^\S ]|[\0\ufeff]|\\(?=u\{)|^ | \Z| (?= )")
UNSAFE_IN_VALUE = re.compile(r"[\s\0\ufeff%()|,=:;+/<\[\]-]")
SPACE_NAMES = {space: f"\\{name}" for name, space in SPACES.items()}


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

    `cut` turns a line into a row. A line that it cannot cut keeps another length.
    """

    def __init__(self, record: Record, cut: Callable[[str], list[str]], width: int) -> None:
        self.record = record
        self.sentences: list[Sentence] = []
        lines, comments, start = record.lines, list[str](), 0
        breaks = [i for i, line in enumerate(lines) if not line or line[0] == "#" or line.isspace()]
        for index in [*breaks, len(lines)]:
            if start < index:
                self._add(comments, start, list(map(cut, lines[start:index])), width)
                comments = []
            if index < len(lines) and lines[index][:1] == "#":
                comments.append(lines[index])
            start = index + 1
        opening = self.sentences[0].comments if self.sentences else comments
        self.values = comment_values([*record.preamble, *opening])
        """The comments that open the document."""
        self.is_ours = "annotated" in self.values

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

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each with its index in the record's lines."""
        return chain.from_iterable(enumerate(own.rows, own.first_line) for own in self.sentences)

    def document(
        self,
        speakers: list[str],
        mentions: list[Mention],
        links: list[BridgingLink],
        splits: list[SplitAntecedent],
        assumed: set[str],
    ) -> Document:
        """The words with their text, syntax and annotation, and a speaker for each sentence.

        An empty layer is unannotated, unless `annotated_comment` names it. In the files of other
        tools, which have no such comment, the `assumed` layers are annotated.
        """
        annotated = set(self.values["annotated"].split()) if self.is_ours else assumed
        if "mentions" in annotated and "entities" not in annotated:
            forget_singletons(mentions)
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
            mentions=mentions if mentions or "mentions" in annotated else None,
            bridging=links if links or "bridging" in annotated else None,
            split_antecedents=splits if splits or "split_antecedents" in annotated else None,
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


def escape_phrase(text: str) -> str:
    return escape(text, UNSAFE_WITH_SPACES)


def encode(value: str, unsafe: re.Pattern[str] = UNSAFE_IN_VALUE) -> str:
    """Percent-encode what would end a value inside a bracket, as GUM and CorefUD do."""
    return unsafe.sub(lambda m: "".join(f"%{byte:02X}" for byte in m[0].encode()), value)


def attribute_key(name: str, reserved: Container[str], unsafe: re.Pattern[str]) -> str:
    """Encoding its first letter keeps a mention's attribute apart from our key of that name."""
    return f"%{ord(name[0]):X}{name[1:]}" if name in reserved else encode(name, unsafe)


def link_values(link: BridgingLink, unsafe: re.Pattern[str]) -> dict[str, str]:
    """What both formats hold of a link besides its ends, encoded. A missing value is empty."""
    return {
        "Rel": ";".join(encode(name, unsafe) for name in link.types),
        "Score": "" if link.score is None else encode(repr(float(link.score)), unsafe),
        "Rule": encode(link.rule or "", unsafe),
        "ConfirmedBy": encode(link.confirmed_by or "", unsafe),
    }


def read_link(
    anaphor: Mention, antecedent: Mention, values: dict[str, str], record: Record, line: int
) -> BridgingLink:
    """The link that has these `link_values`."""
    return BridgingLink(
        anaphor,
        antecedent,
        [unquote(name) for name in values.get("Rel", "").split(";") if name],
        parse_score(unquote(values.get("Score", "")), record, line),
        rule=unquote(values.get("Rule", "")) or None,
        confirmed_by=unquote(values.get("ConfirmedBy", "")) or None,
    )


def annotated_comment(document: Document) -> str:
    """Which layers are annotated: a file without links does not show whether any were sought."""
    layers = {
        "mentions": document.mentions is not None,
        "entities": document.has_entities,
        "bridging": document.bridging is not None,
        "split_antecedents": document.split_antecedents is not None,
    }
    return f"# annotated = {' '.join(name for name in layers if layers[name]) or 'words'}"


def text_comment(document: Document, sentence: int) -> str:
    start, end = document.sentence_starts[sentence : sentence + 2]
    words = (
        " " * bool(token > start and document.gap(token)) + escape_phrase(document.tokens[token])
        for token in range(start, end)
    )
    return f"# text = {''.join(words)}"


def speaker_of(document: Document, sentence: int, losses: Losses) -> str:
    names = document.speakers[sentence] if document.speakers else [NO_SPEAKER]
    if len(set(names)) > 1:
        losses.note(document, "a change of speaker inside a sentence", "the first is kept")
    return names[0]


def word_rows(
    document: Document, sentence: int, first_id: int, unsafe: re.Pattern[str], losses: Losses
) -> list[list[str]]:
    """Ten cells for each word of a sentence, numbered from `first_id`."""
    start, end = document.sentence_starts[sentence : sentence + 2]
    blank = ["_"] * (end - start)
    lemmas = document.lemmas[sentence] if document.lemmas else blank
    tags = document.tags[sentence] if document.tags else blank
    rows = []
    for index, word in enumerate(document.sentences[sentence]):
        head, relation = "_", "_"
        if document.dependencies:
            token, relation = document.dependencies[sentence][index]
            if token is not None and not start <= token < end:
                losses.note(document, "a head in another sentence", "the word becomes a root")
                token = None
            head = "0" if token is None else str(token - start + first_id)
        form, lemma = escape(word, unsafe), escape(lemmas[index], unsafe)
        syntax = ["_", escape(tags[index]), "_", head, escape(relation), "_"]
        rows.append(
            [str(first_id + index), form, lemma, *syntax, _spacing(document, start + index)]
        )
    return rows


def _spacing(document: Document, token: int) -> str:
    last, gap = token + 1 == len(document.tokens), document.gap(token + 1)
    items = []
    if token == 0 and document.gap(0):
        items.append(f"SpacesBefore={_named_spaces(document.gap(0))}")
    if gap != ("" if last else " "):
        items.append(f"SpacesAfter={_named_spaces(gap)}" if gap else "SpaceAfter=No")
    return "|".join(items) or "_"


def _named_spaces(gap: str) -> str:
    codes = (f"\\u{ord(c):04X}" if c <= "\uffff" else f"\\U{ord(c):08X}" for c in gap)
    return "".join(map(SPACE_NAMES.get, gap, codes))
