"""Templates of annotated text, and the tables that fill them.

`{red|blue}` is a choice. `{thing1.part}` is the column `part` of a row of `thing.tsv`, and
`{thing1}` its first column. The same number is the same row, and another number another row.
A cell may list choices too, of which one holds for the whole text.
"""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from random import Random
from typing import TypeVar

T = TypeVar("T")

INNERMOST = re.compile(r"\{([^{}]*)\}")
BAR_OUTSIDE_BRACES = re.compile(r"\|(?![^{]*\})")
ARTICLE_BEFORE_VOWEL = re.compile(r"(?<= )a(?= +(?:\[\S+ )*[aeiou])")
SENTENCE_START = re.compile(r"((?:^| [.?!:] | // ) *(?:\[\S+ +)*)([a-z])")


@cache
def lines_of(name: str) -> list[str]:
    """The lines of a data file, without blank ones and comments."""
    text = (files(__package__) / "data" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def fill(template: str, random: Random) -> str:
    """One text of a template, with its capitals and its "a" or "an" put right."""
    unused: dict[str, list[str]] = {}
    rows: dict[str, dict[str, str]] = {}

    def choose(options: Sequence[T]) -> T:
        # Only `random()` is promised to give the same numbers in every version of Python.
        return options[int(random.random() * len(options))]

    def value(slot: re.Match[str]) -> str:
        if "|" in slot[1]:
            return choose(slot[1].split("|"))
        row, _, column = slot[1].partition(".")
        table = row.rstrip("0123456789")
        header, *lines = lines_of(f"{table}.tsv")
        columns = header.split("\t")
        if row not in rows:
            line = choose(unused.setdefault(table, lines))
            unused[table].remove(line)
            cells = [choose(BAR_OUTSIDE_BRACES.split(cell)) for cell in line.split("\t")]
            rows[row] = dict(zip(columns, cells, strict=True))
        return rows[row][column or columns[0]]

    while INNERMOST.search(template):
        template = INNERMOST.sub(value, template)
    text = ARTICLE_BEFORE_VOWEL.sub("an", template)
    return SENTENCE_START.sub(lambda start: start[1] + start[2].upper(), text)
