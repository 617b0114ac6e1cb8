"""Statuses that a correction has left behind: deleting an arrow does not relabel its anaphor."""

from collections import defaultdict
from typing import NamedTuple

from bridging_plugin.document import Document, Span
from bridging_plugin.formats.threshold import LINKED_STATUSES


class _Facts(NamedTuple):
    status: str | None
    linked_as: str | None
    """The status that its links call for, if it has any."""
    is_first: bool


def follow_changes(before: Document, after: Document) -> int:
    """Mend the status of each mention whose links or place in its entity changed, and count them.

    A status that the annotator changed stays. So does any that has no reason to change, since
    corpora differ in how they tie statuses to links.
    """
    inventory = sorted({m.status for m in before.mentions or () if m.status is not None})
    if not inventory:
        return 0
    names = {
        kind: next((s for s in inventory if s.endswith(kind)), kind) for kind in LINKED_STATUSES
    }
    names["new"] = "other" if "other" in inventory else "new"
    old, new, changed = _facts(before), _facts(after), 0
    for mention in after.mentions or ():
        now = new[mention.extent]
        if kind := _called_for(old.get(mention.extent), now):
            status = names.get(kind, kind)
            changed += status != mention.status
            mention.status = status
    return changed


def _called_for(was: _Facts | None, now: _Facts) -> str | None:
    claims_link = (now.status or "").endswith(LINKED_STATUSES)
    unlinked = "new" if now.is_first else "old"
    if was is None:
        return (None if now.linked_as else unlinked) if claims_link else now.linked_as
    if was.status != now.status:
        return None
    if was.linked_as != now.linked_as:
        return now.linked_as or (unlinked if claims_link else None)
    return unlinked if was.is_first != now.is_first and now.status in ("new", "old") else None


def _facts(document: Document) -> dict[tuple[Span, ...], _Facts]:
    types = defaultdict[int, list[str]](list)
    for link in document.bridging or ():
        types[id(link.anaphor)] += link.types or [""]

    def linked_as(own: list[str]) -> str | None:
        compares = all(name.startswith("compar") for name in own)
        return ("comparative" if compares else "bridging") if own else None

    return {
        mention.extent: _Facts(mention.status, linked_as(types[id(mention)]), not place)
        for cluster in document.clusters
        for place, mention in enumerate(cluster)
    }
