"""A verdict on each bridging anaphor. Scores, paired tests and the error analysis all read it."""

import math
from collections import defaultdict
from dataclasses import dataclass

from bridging_plugin.core.document import BridgingLink, Document
from bridging_plugin.scoring.matching import Extent, Matching

NO_MENTION = "no mention"
DISTANCES = ("0", "1", "2", "3-5", "6+", NO_MENTION)
"""Sentences between an anaphor and its antecedent, in the buckets that reports use."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What became of a mention that gold annotation, the system or both call an anaphor."""

    extent: Extent
    """The gold mention's, or the predicted mention's where it matches none."""
    gold: list[BridgingLink]
    """Empty for a false anaphor."""
    predicted: BridgingLink | None
    """The one link that is scored; `None` for a missed anaphor."""
    resolved: bool
    is_gold_mention: bool = True
    """With `corefud-head`, a mention that matches none can have the extent of a gold one."""

    @property
    def recognized(self) -> bool:
        return bool(self.gold) and self.predicted is not None


def judge_anaphors(matching: Matching) -> list[Verdict]:
    """One verdict per anaphor of either side, in text order."""
    gold = {(extent, True): links for extent, links in _links_by_anaphor(matching.gold).items()}
    predicted = {}
    for extent, links in _links_by_anaphor(matching.predicted).items():
        match = matching.in_gold(extent)
        predicted[match or extent, match is not None] = max(links, key=_confidence)
    # Each gold mention's entity, named by its first mention.
    entity_of = {m.extent: cluster[0].extent for cluster in matching.gold.clusters for m in cluster}
    verdicts = []
    for key in sorted(gold.keys() | predicted.keys()):
        extent, is_gold_mention = key
        links, link = gold.get(key, []), predicted.get(key)
        coreferent = is_gold_mention and entity_of[extent] != extent
        if matching.settings.gold_coreference_filter and coreferent and not links:
            continue
        resolved = link is not None and _is_right(link, links, matching, entity_of)
        verdicts.append(Verdict(extent, links, link, resolved, is_gold_mention))
    return verdicts


def distance(document: Document, links: list[BridgingLink]) -> str:
    """The bucket in `DISTANCES` of the nearest linked antecedent that is a mention."""
    sentence = document.sentence_of_token
    gaps = [
        abs(sentence[link.anaphor.start] - sentence[link.antecedent.start])
        for link in links
        if link.antecedent is not None
    ]
    if not gaps:
        return NO_MENTION
    gap = min(gaps)
    return str(gap) if gap <= 2 else "3-5" if gap <= 5 else "6+"


def _links_by_anaphor(document: Document) -> dict[Extent, list[BridgingLink]]:
    links = defaultdict(list)
    for link in document.bridging or ():
        links[link.anaphor.extent].append(link)
    return links


def _confidence(link: BridgingLink) -> float:
    return -math.inf if link.score is None else link.score


def _is_right(
    link: BridgingLink,
    gold: list[BridgingLink],
    matching: Matching,
    entity_of: dict[Extent, Extent],
) -> bool:
    if link.context_entity is not None:  # It has no tokens, so only its name can be compared.
        names = [answer.antecedent_name for answer in gold if answer.context_entity is not None]
        return link.antecedent_name in names
    chosen = link.antecedent_extent
    match = matching.in_gold(chosen)
    entity = match and entity_of[match]
    may_be_event = link.antecedent is None or matching.settings.event_antecedents
    return any(
        entity == entity_of[answer.antecedent.extent]
        if answer.antecedent is not None
        else may_be_event and chosen == answer.antecedent_extent
        for answer in gold
    )
