"""A colour and a short tag for each status of a page, whatever the inventory."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, count
from typing import NamedTuple

# The hues of the usual statuses, which so look the same on every page.
HUES = {
    "new": 165,
    "old": 255,
    "bridging": 50,
    "comparative": 315,
    "accessible": 100,
    "aggregate": 5,
    "syntactic": 210,
    "world_knowledge": 125,
    "function": 285,
}
GOLDEN_ANGLE = 137.5


class Key(NamedTuple):
    tag: str
    """No two statuses share one, so that colour is never needed to tell them apart."""
    hue: int
    mentions: int


def legend(statuses: Iterable[str]) -> dict[str, Key]:
    """A key for each distinct status, given the status of every mention."""
    counts = Counter(statuses)
    ordered = [status for status in HUES if status in counts] + sorted(counts.keys() - HUES.keys())
    keys: dict[str, Key] = {}
    taken: set[str] = set()
    for number, status in enumerate(ordered):
        tag = next(tag for tag in _tags(status) if tag not in taken)
        taken.add(tag)
        hue = HUES.get(status, round(235 + number * GOLDEN_ANGLE) % 360)
        keys[status] = Key(tag, hue, counts[status])
    return keys


def _tags(status: str) -> Iterable[str]:
    """Best first: the initial, then with a later word's initial, another letter or a number."""
    words = "".join(letter if letter.isalnum() else " " for letter in status).split() or ["?"]
    seconds = chain([""], (word[0] for word in words[1:]), words[0][1:], map(str, count(2)))
    return (words[0][0].upper() + second.lower() for second in seconds)
