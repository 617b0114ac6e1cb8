"""The rule that ties information statuses to links and entities."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from bridging_plugin.core.document import Document, Extent, Mention

LINKED_STATUSES = ("bridging", "comparative")
DERIVED_STATUSES = (*LINKED_STATUSES, "old", "new", "other")


class Derived(str):
    """A status that no annotator gave. It equals the plain string, and is stored as one."""

    __slots__ = ()


def claims_link(status: str | None) -> bool:
    """Whether it is a status of anaphors, also as a subclass such as `mediated/bridging`."""
    return (status or "").endswith(LINKED_STATUSES)


def linked_status(types: Iterable[str]) -> str:
    """The status that links of these types call for."""
    comparisons = {name.startswith("compar") for name in types}
    return "comparative" if comparisons == {True} else "bridging"


class _Facts(NamedTuple):
    status: str | None
    linked_as: str | None
    """The status that its links call for, if it has any."""
    is_first: bool

    @property
    def unlinked_as(self) -> str:
        return "new" if self.is_first else "old"


def derive_statuses(documents: Sequence[Document]) -> None:
    """Give the mentions that lack a status the one that their links and chains call for.

    In a corpus without any chains, a mention that is no anaphor is `other`. Nothing is derived
    beside a status from another inventory, which it might contradict, nor in a document that lacks
    a layer that the rest of the corpus has, nor for a mention that does not refer.
    """
    has_chains = any(len(cluster) > 1 for document in documents for cluster in document.clusters)
    inventory = {None, "non_referring", *LINKED_STATUSES}
    inventory |= {"old", "new"} if has_chains else {"other"}
    if any(m.status not in inventory for document in documents for m in document.mentions or ()):
        return
    for document in documents:
        if document.bridging is None or (has_chains and not document.has_entities):
            continue
        facts = _facts(document)
        for mention in document.mentions or ():
            if mention.status is None and mention.referring:
                own = facts[mention.extent]
                unlinked = own.unlinked_as if has_chains else "other"
                mention.status = Derived(own.linked_as or unlinked)


def follow_changes(before: Document, after: Document) -> int:
    """Fix the status of each mention whose links or place in its entity changed, and count them.

    A status that was itself changed stays. So does any that has no reason to change, since
    corpora differ in how they tie statuses to links. An anaphor that loses its last link becomes
    `old` if its entity was mentioned before, and otherwise `new` (`other` among BASHI's classes).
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
    claims, unlinked = claims_link(now.status), now.unlinked_as
    if was is None:
        return (None if now.linked_as else unlinked) if claims else now.linked_as
    if was.status != now.status:
        return None
    if was.linked_as != now.linked_as:
        return now.linked_as or (unlinked if claims else None)
    return unlinked if was.is_first != now.is_first and now.status in ("new", "old") else None


def _facts(document: Document) -> dict[Extent, _Facts]:
    types: dict[Mention, list[str]] = defaultdict(list)
    for link in document.bridging or ():
        types[link.anaphor] += link.types or [""]
    linked_as = {anaphor: linked_status(own) for anaphor, own in types.items()}
    return {
        mention.extent: _Facts(mention.status, linked_as.get(mention), not place)
        for cluster in document.clusters
        for place, mention in enumerate(cluster)
    }
