"""A text without its invisible format characters, and the way between the two texts' offsets."""

import re
from bisect import bisect_left, bisect_right

from bridging_plugin.core.document import INVISIBLE, Span

MARK = re.compile(f"[{INVISIBLE}]")


class VisibleText:
    def __init__(self, original: str) -> None:
        self._marks = [match.start() for match in MARK.finditer(original)]
        self._gaps = [mark - earlier for earlier, mark in enumerate(self._marks)]
        self.text = MARK.sub("", original)

    def offset(self, original: int) -> int:
        """Where an offset of the original lies in `text`."""
        return original - bisect_left(self._marks, original)

    def original(self, span: Span) -> Span:
        """A span of `text` in the original, with the marks inside it but none at its edges."""
        start, end = span
        return start + bisect_right(self._gaps, start), end + bisect_left(self._gaps, end)
