"""The mentions and entities of a text that has come back from a tool."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, pairwise
from typing import TypeVar

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.formats.annotation.labels import MENTION, PART, SPAN, is_status, value_of
from bridging_plugin.formats.annotation.standoff import Extent, Region, Remarks, Shown, Standoff

Node = TypeVar("Node", bound=Hashable)

STATUS_KEY = re.compile(r"(?:inf\w*?[ _-]?)?stat(?:us)?", re.IGNORECASE)


class Regions:
    """Each region on the tokens of `words`, whose own annotation is what was sent to the tool."""

    def __init__(self, marked: Standoff, words: Document, remarks: Remarks) -> None:
        self.before = Shown(words)
        self.mentions: dict[Extent, Mention] = {}
        self.placed: dict[str, tuple[Extent, bool]] = {}
        """By a region's id, its tokens and whether it is a mention."""
        self.is_ours = marked.sent is not None
        self._words, self._remarks = words, remarks
        by_id = {region.id: region for region in marked.regions}
        pairs = [(arrow.source, arrow.target) for arrow in marked.arrows if arrow.label == PART]
        for ids in components(by_id, pairs):
            self._place([by_id[id] for id in ids])
        added = self.mentions.keys() - self.before.mentions.keys()
        order = sorted(self.mentions) if added else self.before.mentions
        self.mentions = {key: self.mentions[key] for key in order if key in self.mentions}

    def mention(self, id: str) -> Mention | None:
        extent, is_mention = self.placed.get(id, ((), False))
        return self.mentions[extent] if is_mention else None

    def _place(self, pieces: list[Region]) -> None:
        region, grid = min(pieces, key=lambda piece: piece.fragments), self.before.grid
        fragments = [fragment for piece in pieces for fragment in piece.fragments]
        if not (extent := grid.extent(fragments)):
            self._remarks.add("regions without a word are left out", region.place)
            return
        if extent not in self.before.mentions and any(grid.cuts_a_token(*f) for f in fragments):
            self._remarks.add("regions are widened to whole tokens", region.place, loss=False)
        self.placed.update((piece.id, (extent, region.label != SPAN)) for piece in pieces)
        if region.label == SPAN:
            return
        if extent in self.mentions:
            self._remarks.add("a span that is marked twice keeps its first label", region.place)
        else:
            self.mentions[extent] = self._mention(extent, region)

    def _mention(self, extent: Extent, region: Region) -> Mention:
        parts = extent if len(extent) > 1 else None
        old = self.before.mentions.get(extent) or Mention(extent[0][0], extent[-1][1], parts=parts)
        attributes, status = dict(region.attributes), None
        for key, value in region.attributes.items():
            if isinstance(value, str) and STATUS_KEY.fullmatch(key):
                status = attributes.pop(key)
                break
        label = value_of(region.label)
        if region.label != MENTION:
            if status is None and (self.is_ours or is_status(label)):
                status = label
            else:
                attributes["entity_type"] = label
        return replace(old, status=status, attributes={**old.attributes, **attributes})

    def assign_entities(self, chains: Iterable[Sequence[str]]) -> set[int]:
        """Entities keep their labels if they can. Returns the `id`s of the regrouped mentions."""
        pairs = [
            pair
            for chain in chains
            for pair in pairwise(self.placed[id][0] for id in chain if self.mention(id))
        ]
        words, extent_of = self._words, self.before.extent_of
        old = {frozenset(extent_of[id(m)] for m in c if id(m) in extent_of) for c in words.clusters}
        taken = {mention.entity for mention in words.mentions or ()}
        is_annotated = bool(pairs or taken - {None})
        taken.update(words.context.names if words.context else ())
        fresh = (number for number in count() if number not in taken)
        used: set[int | str | None] = {None}
        changed: set[int] = set()
        for extents in components(self.mentions, pairs):
            if not is_annotated or frozenset(extents) in old:
                continue
            cluster = [self.mentions[extent] for extent in sorted(extents)]
            entity = next((m.entity for m in cluster if m.entity not in used), None)
            entity = next(fresh) if entity is None else entity
            used.add(entity)
            for mention in cluster:
                mention.entity, mention.coreference_score = entity, None
                changed.add(id(mention))
        return changed


def components(nodes: Iterable[Node], pairs: Iterable[tuple[Node, Node]]) -> Iterator[list[Node]]:
    """The groups that `pairs` connect, in the order of their first nodes."""
    neighbours = defaultdict(list)
    for first, second in pairs:
        neighbours[first].append(second)
        neighbours[second].append(first)
    seen = set()
    for node in nodes:
        if node not in seen:
            seen.add(node)
            group = [node]
            for member in group:
                found = [other for other in dict.fromkeys(neighbours[member]) if other not in seen]
                seen.update(found)
                group += found
            yield group
