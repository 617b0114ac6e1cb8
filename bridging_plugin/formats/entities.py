"""Entity labels, and the order of brackets, for formats that write mentions as brackets."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import count
from typing import TypeVar

from bridging_plugin.core.document import Document, Extent, Mention, Span
from bridging_plugin.errors import warn
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.source import Record

Node = TypeVar("Node", bound=Hashable)

NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


@lru_cache(maxsize=4096)
def entity_of(label: str) -> int | str:
    return int(label) if NUMBER.fullmatch(label) else label


def outermost_first(mentions: Iterable[Mention]) -> list[Mention]:
    """In the order of opening brackets: by start, and of two that start together, the longer."""
    return sorted(mentions, key=lambda mention: (mention.start, -mention.end, mention.extent))


def entity_labels(mentions: list[Mention], names: re.Pattern[str] | None) -> dict[Mention, str]:
    """A label for each mention. Numbers, and strings that match `names`, are kept."""
    labels: dict[object, str] = {}
    for entity in {mention.entity for mention in mentions}:
        pattern = NUMBER if isinstance(entity, int) else names
        if entity is not None and pattern is not None and pattern.fullmatch(str(entity)):
            labels[entity] = str(entity)
    taken = set(labels.values())
    fresh = (label for label in map(str, count()) if label not in taken)
    result = {}
    for mention in mentions:
        key = mention.extent if mention.entity is None else mention.entity
        if key not in labels:
            labels[key] = next(fresh)
        result[mention] = labels[key]
    return result


def separate_crossing(
    document: Document, mentions: list[Mention], labels: dict[Mention, str], losses: Losses
) -> None:
    """Give a label of its own to each mention whose brackets would pair with its entity's others.

    A closing bracket names only the entity, so `(1 a (1 b 1) c 1)` always reads as nested, even if
    `a b` and `b c` were meant. `mentions` are outermost first.
    """
    taken = set(labels.values())
    fresh = (label for label in map(str, count()) if label not in taken)
    enclosing: dict[str, list[Mention]] = defaultdict(list)
    for mention in mentions:
        stack = enclosing[labels[mention]]
        while stack and stack[-1].end <= mention.start:
            stack.pop()
        if stack and (stack[-1].end < mention.end or stack[-1].parts or mention.parts):
            labels[mention] = next(fresh)
            losses.note(document, "crossing mentions of one entity", "the later is a singleton")
        else:
            stack.append(mention)


def bracket_cells(pieces: Iterable[tuple[Span, str, str]]) -> dict[int, list[str]]:
    """Each token's brackets, from the span, opening text and closing text of each piece.

    Longer pieces open first, or `(1(1` … `1)` … `1)` would swap what the openings say. Closings
    precede openings, or `(2` and `1)` would run together as `(21)`. A one-token piece goes inside
    the others where it can, so that the brackets nest.
    """
    openings, singles, closings = (defaultdict[int, list[str]](list) for _ in range(3))
    for (start, end), opening, closing in sorted(pieces, key=lambda p: (p[0][0], -p[0][1])):
        if end - start == 1:
            singles[start].append(f"({opening})")
        else:
            openings[start].append(f"({opening}")
            closings[end - 1].append(f"{closing})")
    return {
        token: [*closings[token][::-1], *openings[token], *singles[token]]
        if openings[token]
        else [*singles[token], *closings[token][::-1]]
        for token in {*openings, *singles, *closings}
    }


def joined(pieces: Iterable[Span]) -> Extent:
    """The extent that the pieces cover: they are put in order, and those that touch become one."""
    parts: list[Span] = []
    for start, end in sorted(pieces):
        if parts and start <= parts[-1][1]:
            parts[-1] = (parts[-1][0], max(end, parts[-1][1]))
        else:
            parts.append((start, end))
    return tuple(parts)


def components(nodes: Iterable[Node], pairs: Iterable[tuple[Node, Node]]) -> Iterator[list[Node]]:
    """The groups that `pairs` connect, in the order of their first nodes."""
    neighbours = defaultdict(list)
    for first, second in pairs:
        neighbours[first].append(second)
        neighbours[second].append(first)
    seen = set()
    for node in nodes:
        group, waiting = [], [node]
        for member in waiting:
            if member not in seen:
                seen.add(member)
                group.append(member)
                waiting += neighbours[member]
        if group:
            yield group


def forget_singletons(mentions: list[Mention]) -> None:
    """Take back the labels that a writer had to invent where coreference was unannotated."""
    if len({mention.entity for mention in mentions}) == len(mentions):
        for mention in mentions:
            mention.entity = None


def warn_of_zeros(lines: list[int], record: Record) -> None:
    """`lines` are those of the mentions that consist of empty nodes alone."""
    if lines:
        cause = f"mentions without a word are left out, with their links: {len(lines)} here"
        warn(cause, record.place(lines[0]), loss=True)


def distinct(mentions: Iterable[tuple[Mention, int]], record: Record) -> list[Mention]:
    """Mentions, given with their lines, in text order. A repeated span gets a warning."""
    kept: dict[Extent, Mention] = {}
    for mention, line in mentions:
        first = kept.setdefault(mention.extent, mention)
        if first is not mention:
            entities = f"for entities {first.entity} and {mention.entity}"
            cause = f"the same span is marked twice, {entities}; the first is kept"
            warn(cause, record.place(line), loss=True)
    return sorted(kept.values())
