"""From what a tool holds to a document, on the tokens that were sent to it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from bridging_plugin.core.document import (
    PERSON,
    BridgingLink,
    Context,
    Document,
    Extent,
    Mention,
    SplitAntecedent,
)
from bridging_plugin.core.statuses import claims_link, follow_changes
from bridging_plugin.errors import InputError
from bridging_plugin.formats.annotation.standoff import (
    COREFERENCE,
    LINK,
    MENTION,
    PART,
    SPAN,
    SPLIT,
    TYPES,
    Arrow,
    Region,
    Remarks,
    Shown,
    Standoff,
    is_status,
    standard,
    types_of,
    value_of,
)
from bridging_plugin.formats.entities import components
from bridging_plugin.formats.source import errors_at
from bridging_plugin.text.tokenizer import tokenize

_MEANINGS = {
    COREFERENCE: "coreference",
    SPLIT: "a split antecedent",
    PART: "the joint of a discontinuous mention",
    LINK: "a bridging link without a type",
}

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
        old = self.before.mentions.get(extent) or Mention.over(extent)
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

    def assign_entities(self, pairs: list[tuple[Extent, Extent]]) -> set[Mention]:
        """Entities keep their labels if they can. Returns the regrouped mentions."""
        words, extent_of = self._words, self.before.extent_of
        old = {frozenset(extent_of[m] for m in c if m in extent_of) for c in words.clusters}
        taken = {mention.entity for mention in words.mentions or ()}
        is_annotated = bool(pairs or taken - {None})
        taken.update(words.context.names if words.context else ())
        fresh = (number for number in count() if number not in taken)
        used: set[int | str | None] = {None}
        changed: set[Mention] = set()
        for extents in components(self.mentions, pairs):
            if not is_annotated or frozenset(extents) in old:
                continue
            cluster = [self.mentions[extent] for extent in sorted(extents)]
            entity = next((m.entity for m in cluster if m.entity not in used), None)
            entity = next(fresh) if entity is None else entity
            used.add(entity)
            for mention in cluster:
                mention.entity, mention.coreference_score = entity, None
                changed.add(mention)
        return changed


def rebuild(marked: Standoff, remarks: Remarks, *, is_checked: bool) -> Document:
    """`is_checked`: a person has been through it, so its arrows are confirmed and complete."""
    _check(marked)
    _standardize_labels(marked, remarks)
    words = _words(marked, remarks)
    if words.mentions is None and not marked.regions and not is_checked:
        return replace(words, place=marked.place)
    regions = Regions(marked, words, remarks)
    coreferent, arrows, parts = [], [], defaultdict(list)
    for arrow in marked.arrows:
        if arrow.label == PART:
            continue
        source, target = regions.mention(arrow.source), regions.mention(arrow.target)
        is_link = arrow.label not in (SPLIT, COREFERENCE)
        if not source or not (target or (is_link and arrow.target in regions.placed)):
            remarks.add("relations of a region that is no mention are left out", arrow.place)
        elif source is target and arrow.label != SPLIT:
            remarks.add("relations from a mention to itself are left out", arrow.place)
        elif arrow.label == COREFERENCE:
            coreferent.append((regions.placed[arrow.source][0], regions.placed[arrow.target][0]))
        elif is_link:
            arrows.append(arrow)
        elif target:
            parts[source].append(target)
    splits = [SplitAntecedent(*split) for split in parts.items()]
    regrouped = regions.assign_entities(coreferent)
    links = list(_links(arrows, regions, regrouped, remarks))
    for link in links:
        if is_checked and link.context_entity is None:  # No tool shows a link into the context.
            link.confirmed_by = PERSON
    # A corpus that has mentions but no links does not gain an empty layer of them on the way.
    has_links = links or words.bridging is not None or words.mentions is None
    document = replace(
        words,
        mentions=list(regions.mentions.values()),
        bridging=links if has_links else None,
        split_antecedents=splits or (words.split_antecedents and []),
        place=marked.place,
    )
    for _ in range(follow_changes(words, document)):
        what = "statuses are changed to fit the corrected links and entities"
        remarks.add(what, marked.place, loss=False)
    return document


def _check(marked: Standoff) -> None:
    known = {region.id for region in marked.regions}
    for arrow in marked.arrows:
        for id in sorted({arrow.source, arrow.target} - known):
            raise InputError(f"a relation uses the region {id!r}, but there is none", arrow.place)
    for region in marked.regions:
        for start, end in region.fragments:
            if not 0 <= start <= end <= len(marked.text):
                cause = f"spans characters {start} to {end}, but the text has {len(marked.text)}"
                raise InputError(f"the region {region.id!r} {cause}", region.place)


def _standardize_labels(marked: Standoff, remarks: Remarks) -> None:
    for arrow in marked.arrows:
        if marked.sent is None and arrow.label not in (*_MEANINGS, *TYPES):
            meaning = _MEANINGS.get(standard(arrow.label), "a type of bridging link")
            remarks.explain(f"the relation {arrow.label!r} is taken for {meaning}", arrow.place)
        arrow.label = standard(arrow.label)
    for region in marked.regions:
        if (label := standard(region.label)) in (MENTION, SPAN):
            region.label = label


def _words(marked: Standoff, remarks: Remarks) -> Document:
    sent = marked.sent
    if sent is not None and sent.text == marked.text:
        return sent
    if sent is not None:
        what = "texts that were edited are tokenized anew, and keep only the annotation in the tool"
        remarks.add(what, marked.place)
    edges = [edge for region in marked.regions for span in region.fragments for edge in span]
    with errors_at(marked.place):
        words = tokenize(marked.text, sent.id if sent else marked.id, boundaries=edges)
    if sent is None:
        return words
    return replace(words, extra=sent.extra, context=sent.context and Context(sent.context.text))


def _links(
    arrows: list[Arrow], regions: Regions, regrouped: set[Mention], remarks: Remarks
) -> Iterator[BridgingLink]:
    """Those that were sent and are still there, with their scores; then the new ones."""
    drawn: dict[tuple[Extent, Extent, bool], list[Arrow]] = defaultdict(list)
    for arrow in arrows:
        drawn[regions.placed[arrow.source][0], *regions.placed[arrow.target]].append(arrow)
    before = regions.before.links
    added = sorted(drawn.keys() - before.keys())
    redrawn = {source for source, _, _ in added}
    for key in [*before, *added]:
        source, target, is_mention = key
        if not target and source not in redrawn and _is_still_anaphor(source, regions):
            yield from (replace(link, anaphor=regions.mentions[source]) for link in before[key])
        if not (own := drawn.get(key)):
            continue
        anaphor, antecedent = regions.mentions[source], is_mention and regions.mentions[target]
        types = list(dict.fromkeys(value_of(a.label) for a in own if a.label != LINK))
        if key not in before and target[0][0] >= source[-1][1]:
            what = "links point forward, though an arrow should run from anaphor to antecedent"
            remarks.add(what, own[0].place, loss=False)
        span = None if is_mention else (target[0][0], target[-1][1])
        # An arrow that was moved may still bear the score of its old place.
        score = None if regions.is_ours else own[0].score
        links = before.get(key) or [BridgingLink(anaphor, None, types, score, span)]
        if set(types) != set(types_of(links)):
            links = [replace(links[0], types=types)]
        notes = "\n".join(arrow.note for arrow in own if arrow.note)
        for link in links:
            yield replace(
                link,
                anaphor=anaphor,
                antecedent=antecedent or None,
                antecedent_name=None if antecedent in regrouped else link.antecedent_name,
                extra={**link.extra, "note": notes} if notes else link.extra,
            )


def _is_still_anaphor(extent: Extent, regions: Regions) -> bool:
    """A link into the context has no arrow to delete, so it goes with its anaphor's label."""
    if (mention := regions.mentions.get(extent)) is None:
        return False
    is_unchanged = mention.status == regions.before.mentions[extent].status
    return is_unchanged or claims_link(mention.status)
