"""Links and split antecedents that a file gives more than once."""

from bridging_plugin.core.document import BridgingLink, Document, SplitAntecedent
from bridging_plugin.errors import warn


def drop_repeats(document: Document) -> Document:
    """Keep one of each, in place, with a warning. A repeated link adds its types to the first."""
    before = _count(document)
    if document.bridging:
        document.bridging = _distinct_links(document.bridging)
    if document.split_antecedents:
        document.split_antecedents = _distinct_splits(document.split_antecedents)
    if repeats := before - _count(document):
        cause = f"a link or split antecedent that is given twice is kept once: {repeats} here"
        warn(cause, document.place)
    return document


def _count(document: Document) -> int:
    splits = document.split_antecedents or ()
    return len(document.bridging or ()) + sum(len(split.antecedents) for split in splits)


def _distinct_links(links: list[BridgingLink]) -> list[BridgingLink]:
    kept: dict[object, BridgingLink] = {}
    for link in links:
        ends = (id(link.anaphor), link.antecedent_extent, link.context_entity)
        key = (*ends, link.score, link.rule, repr(link.extra))
        if (first := kept.setdefault(key, link)) is not link:
            first.types = list(dict.fromkeys(first.types + link.types))
            if link.accepted:
                first.confirmed_by = link.confirmed_by
    return list(kept.values())


def _distinct_splits(splits: list[SplitAntecedent]) -> list[SplitAntecedent]:
    kept: dict[object, SplitAntecedent] = {}
    for split in splits:
        parts = {id(mention): mention for mention in split.antecedents}
        key = (id(split.anaphor), frozenset(parts))
        kept.setdefault(key, SplitAntecedent(split.anaphor, list(parts.values())))
    return list(kept.values())
