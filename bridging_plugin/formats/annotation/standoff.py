"""A text with labelled regions and arrows: what both tools hold, and how a document becomes it.

A mention's label is its status, and a link's labels are its types.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle, pairwise
from typing import Any

from bridging_plugin.core.document import BridgingLink, Document, Extent, Mention, Span
from bridging_plugin.errors import warn
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.entities import joined

MENTION = "mention"
"""A mention without a status."""
SPAN = "antecedent-span"
"""An antecedent that is no mention."""
LINK = "link"
"""A link without a type."""
COREFERENCE = "coreference"
SPLIT = "split-antecedent"
PART = "same-mention"
"""Joins the pieces of a discontinuous mention, where a region can have only one."""

RESERVED = frozenset({MENTION, SPAN, LINK, COREFERENCE, SPLIT, PART})
# Ours for the labels of other projects, which are in lower case and without separators here.
_SPELLINGS = {
    **{label.replace("-", ""): label for label in RESERVED},
    **dict.fromkeys(("splitante", "splitantecedents"), SPLIT),
    **dict.fromkeys(
        ("coref", "corefers", "corefersto", "coreferswith", "coreferent", "coreferential"),
        COREFERENCE,
    ),
    **dict.fromkeys(("anaphor", "anaphora", "anaphoric", "cataphora", "cataphoric"), COREFERENCE),
    **dict.fromkeys(("ident", "identity", "identical", "sameas", "sameentity"), COREFERENCE),
    **dict.fromkeys(("equiv", "equivalence", "alias", "appos", "apposition"), COREFERENCE),
}

# Those of the shipped models.
STATUSES = ("new", "old", "bridging", "comparative", "accessible", "aggregate")
TYPES = (
    *(f"entity-{kind}" for kind in ("meronomy", "property", "resultative", "associative")),
    *(f"set-{kind}" for kind in ("member", "subset", "span-interval")),
    *(f"comparison-{kind}" for kind in ("relative", "sense", "time")),
    "other",
)
# Anaphors are warm, and the many other mentions pale.
COLOURS = {"bridging": "#ff9d3b", "comparative": "#e377c2", "old": "#9ecae1", "new": "#c7d4c2"}
OTHER_COLOURS = ("#c5b0d5", "#dbdb8d", "#9edae5", "#c49c94", "#98df8a", "#f7b6d2")

ESCAPE = re.compile(r"_x(10[0-9A-F]{4}|[0-9A-F]{0,5})_")


def standard(label: str) -> str:
    """The one of `RESERVED` that a label means, however it is spelt, or else the label itself."""
    return _SPELLINGS.get(re.sub(r"[\s_-]", "", label.lower()), label)


def label_of(value: str, unsafe: str) -> str:
    """A status or type as a label. A character that matches `unsafe` becomes `_x2F_`, say."""
    pattern = rf"{unsafe}|_(?=x)" + r"|\A." * (standard(value) in RESERVED)
    return re.sub(pattern, lambda match: f"_x{ord(match[0]):X}_", value) or "_x_"


def value_of(label: str) -> str:
    return ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else "", label)


def is_status(value: str) -> bool:
    """Whether another project's label is a status, perhaps as a subclass: `mediated/bridging`."""
    return value.rpartition("/")[2].lower() in (*STATUSES, "mediated")


def offered(used: Iterable[str], usual: tuple[str, ...]) -> list[str]:
    """All the `usual` labels if no others were used, so that two inventories never mix."""
    own = set(used) - RESERVED
    return list(usual) if own.issubset(usual) else sorted(own)


def colours(labels: list[str]) -> dict[str, str]:
    others = cycle(OTHER_COLOURS)
    return {label: COLOURS.get(label) or next(others) for label in labels}


@dataclass
class Region:
    id: str
    fragments: list[Span]
    """In characters."""
    label: str = MENTION
    attributes: dict[str, Any] = field(default_factory=dict)
    place: str | None = None


@dataclass
class Arrow:
    """From an anaphor's region to its antecedent's, by their ids."""

    source: str
    target: str
    label: str
    score: float | None = None
    note: str | None = None
    place: str | None = None


@dataclass
class Standoff:
    id: str
    text: str
    regions: list[Region] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    sent: Document | None = None
    """The document that we wrote for the tool, if we did."""
    place: str | None = None


class Remarks:
    """What reading one file passed over or changed: a warning for each kind, with a count."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, bool]] = Counter()
        self._places: dict[str, str | None] = {}
        self._readings: dict[str, str | None] = {}

    def add(self, what: str, place: str | None, *, loss: bool = True) -> None:
        self._counts[what, loss] += 1
        self._places.setdefault(what, place)

    def explain(self, reading: str, place: str | None) -> None:
        """How something was understood. `each_warning_once` shows it once for many files."""
        self._readings.setdefault(reading, place)

    def report(self) -> None:
        for reading, place in self._readings.items():
            warn(f"{reading} (first in {place})")
        for (what, loss), count in self._counts.items():
            warn(f"{what}: {count:,} in this file", self._places[what], loss=loss)


class Grid:
    """The tokens that can be selected, which are those with more than white space."""

    def __init__(self, document: Document) -> None:
        words, offsets = document.tokens, document.offsets
        self._tokens = [token for token, word in enumerate(words) if word.strip()]
        self._starts = [offsets[token][1] - len(words[token].lstrip()) for token in self._tokens]
        self._ends = [offsets[token][0] + len(words[token].rstrip()) for token in self._tokens]

    def extent(self, fragments: Iterable[Span]) -> Extent:
        """The tokens that the characters touch. Fragments with no token between them are joined."""
        found = (self._touched(*fragment) for fragment in fragments if fragment[0] < fragment[1])
        runs = joined((first, last) for first, last in found if first < last)
        return tuple((self._tokens[first], self._tokens[last - 1] + 1) for first, last in runs)

    def cuts_a_token(self, start: int, end: int) -> bool:
        first, last = self._touched(start, end)
        return first < last and (self._starts[first] < start or end < self._ends[last - 1])

    def _touched(self, start: int, end: int) -> Span:
        return bisect_right(self._ends, start), bisect_left(self._starts, end)


class Shown:
    """A document's mentions and links, by the tokens that a tool shows for them."""

    def __init__(self, document: Document) -> None:
        self.grid = Grid(document)
        self._document = document
        self.mentions: dict[Extent, Mention] = {}
        for mention in document.mentions or ():
            if extent := self.grid.extent(self.fragments(mention.extent)):
                self.mentions.setdefault(extent, mention)
        self.extent_of = {mention: extent for extent, mention in self.mentions.items()}
        self.links: dict[tuple[Extent, Extent, bool], list[BridgingLink]] = {}
        """By anaphor, antecedent, and whether that is a mention. The context has no tokens."""
        for link in document.bridging or ():
            anaphor = self.extent_of.get(link.anaphor)
            antecedent = link.antecedent and self.extent_of.get(link.antecedent)
            if link.antecedent is None and link.antecedent_span is not None:
                antecedent = self.grid.extent(self.fragments([link.antecedent_span]))
            if anaphor and (antecedent or link.context_entity is not None):
                key = (anaphor, antecedent or (), link.antecedent is not None)
                self.links.setdefault(key, []).append(link)

    def fragments(self, extent: Iterable[Span]) -> list[Span]:
        offsets = self._document.offsets
        return [(offsets[start][0], offsets[end - 1][1]) for start, end in extent]


def to_standoff(document: Document, unsafe: str, losses: Losses | None) -> Standoff:
    """`unsafe` is a pattern for the characters that the tool's labels cannot have."""
    shown, marked = Shown(document), Standoff(document.id, document.text, sent=document)
    ids: dict[tuple[Extent, bool], str] = {}

    def region(extent: Extent, is_mention: bool, label: str) -> str:
        if (extent, is_mention) not in ids:
            ids[extent, is_mention] = f"T{len(ids) + 1}"
            marked.regions.append(Region(ids[extent, is_mention], shown.fragments(extent), label))
        return ids[extent, is_mention]

    own = {
        m: region(extent, True, MENTION if m.status is None else label_of(m.status, unsafe))
        for extent, m in shown.mentions.items()
    }
    for (anaphor, antecedent, is_mention), links in shown.links.items():
        if not antecedent:  # A link into the context travels in the record alone.
            continue
        ends = ids[anaphor, True], region(antecedent, is_mention, SPAN)
        for label in [label_of(name, unsafe) for name in types_of(links)] or [LINK]:
            marked.arrows.append(Arrow(*ends, label, links[0].score))
    for split in document.split_antecedents or ():
        for part in split.antecedents:
            if split.anaphor in own and part in own:
                marked.arrows.append(Arrow(own[split.anaphor], own[part], SPLIT))
    for cluster in document.clusters:
        chain = pairwise(own[m] for m in cluster if m in own)
        marked.arrows += [Arrow(later, earlier, COREFERENCE) for earlier, later in chain]
    if losses and len(own) < len(document.mentions or ()):
        losses.note(document, "mentions that have no word of their own, or their links")
    return marked


def types_of(links: Iterable[BridgingLink]) -> list[str]:
    return list(dict.fromkeys(name for link in links for name in link.types))
