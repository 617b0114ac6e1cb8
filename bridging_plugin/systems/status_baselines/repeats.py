"""Whether a mention's words have occurred before. No label is involved."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from bridging_plugin.core.document import Mention


class Repeat(NamedTuple):
    times: int
    """How many mentions with the same key end before this one starts."""
    latest: int | None
    """The index of the last of them."""


def repeats(mentions: Sequence[Mention], keys: Sequence[Hashable]) -> list[Repeat]:
    """One for each mention. `keys` says what is compared, such as each mention's head word."""
    groups = defaultdict(list)
    for index in sorted(range(len(mentions)), key=lambda index: mentions[index].end):
        groups[keys[index]].append(index)
    found = []
    for mention, key in zip(mentions, keys, strict=True):
        times = bisect_right(groups[key], mention.start, key=lambda index: mentions[index].end)
        found.append(Repeat(times, groups[key][times - 1] if times else None))
    return found


def scale(number: int) -> int:
    """0, 1, 2 for two or three, 3 for four to seven, and so on up to 5."""
    return min(number.bit_length(), 5)
