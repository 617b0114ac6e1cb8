"""What the column formats share: escapes, brackets and entity numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sized
from contextlib import suppress
from itertools import islice
from typing import Generic, TypeVar

from bridging_plugin.formats.source import Record

Value = TypeVar("Value")

_ESCAPE = re.compile(r"\\u\{([0-9a-f]{0,4})\}")
UNSAFE = re.compile(r"[\s\0\ufeff]|\\(?=u\{)")


def escape(text: str, unsafe: re.Pattern[str] = UNSAFE) -> str:
    r"""Make text safe in a cell: a tab becomes `\u{9}`, and the empty string `\u{}`.

    Corpora are full of `%`, `&` and `\`, so a more usual escape would change their words.
    """
    return unsafe.sub(lambda match: f"\\u{{{ord(match[0]):x}}}", text) or "\\u{}"


def unescape(cell: str) -> str:
    return _ESCAPE.sub(_character, cell) if "\\u{" in cell else cell


def _character(match: re.Match[str]) -> str:
    if not match[1]:
        return ""
    code = int(match[1], 16)
    return match[0] if 0xD800 <= code <= 0xDFFF else chr(code)


class Brackets(Generic[Value]):
    """Pairs opening and closing brackets, with a stack per key, and names those left over.

    `line` is an index into the record's lines, and `value` is whatever the opening carries.
    """

    def __init__(self, record: Record, what: str) -> None:
        self._record = record
        self._what = what
        self._stacks: dict[str, list[tuple[Value, int]]] = defaultdict(list)

    def open(self, key: str, value: Value, line: int) -> None:
        self._stacks[key].append((value, line))

    def close(self, key: str, line: int) -> Value:
        if not self._stacks[key]:
            raise self._record.error(f"{self._name(key)} is closed but was never opened", line)
        return self._stacks[key].pop()[0]

    def finish(self) -> None:
        unclosed = [(line, key) for key, stack in self._stacks.items() for _, line in stack]
        if unclosed:
            line, key = min(unclosed)
            raise self._record.error(f"{self._name(key)} is opened but never closed", line)

    def _name(self, key: str) -> str:
        return f"{self._what} {key}".strip()


def shaped(values: Iterable[Value], sentences: Iterable[Sized]) -> list[list[Value]]:
    """Cut a value per token into a list per sentence."""
    rest = iter(values)
    return [list(islice(rest, len(sentence))) for sentence in sentences]


def parse_score(text: str, record: Record, line: int) -> float | None:
    """A link's score, or `None` for the empty string."""
    if not text:
        return None
    with suppress(ValueError):
        if math.isfinite(score := float(text)):
            return score
    raise record.error(f"expected a score, but found {text!r}", line)
