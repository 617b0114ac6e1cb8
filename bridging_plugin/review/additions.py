"""Links that the language model names of its own accord, between mentions of ours."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from bridging_plugin.core.document import Mention, Span
from bridging_plugin.review.passage import Passage

_ADDITION = re.compile(r"\+ ?(\d{1,7}) ([^<]{1,500})< ?(\d{1,7}) (.{1,500})", re.ASCII)
_UNSPELT = re.compile(r"[\W_]")


class Addition(NamedTuple):
    anaphor: Span
    antecedent: Span


def read_additions(passage: Passage, entries: Iterable[str]) -> list[Addition]:
    """Those that quote two mentions from lines of the passage, with the antecedent first."""
    additions = []
    for found in filter(None, (_ADDITION.fullmatch(entry.strip()) for entry in entries)):
        anaphors = _quoted(passage, int(found[1]), found[2])
        antecedents = _quoted(passage, int(found[3]), found[4])
        pairs = ((a, b) for a in anaphors for b in antecedents if b.start < a.start)
        if pair := next(pairs, None):
            additions.append(Addition(*((mention.start, mention.end) for mention in pair)))
    return additions


def _quoted(passage: Passage, line: int, words: str) -> list[Mention]:
    """The mentions of a line that have these words, or else have them as their name."""
    mentions, names = passage.source.mentions, passage.source.names
    first, last = (
        bisect_left(mentions, edge, key=lambda mention: mention.start)
        for edge in passage.lines.get(line, (0, 0))
    )
    own, wanted = mentions[first:last], _letters(words)
    exact = [mention for mention in own if _letters(mention.text) == wanted]
    return exact or [m for m in own if _letters(names.of_mention(m).text) == wanted]


def _letters(text: str) -> str:
    return _UNSPELT.sub("", text).casefold()
