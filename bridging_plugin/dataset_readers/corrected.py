"""A user's documents: what their statuses mean, what they mark, and where their links win."""

from collections import Counter
from collections.abc import Collection, Sequence
from copy import deepcopy

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.errors import warn

_UNLINKED = "have a bridging status but no link lose that status"
_LINKED = "have a link but another status lose that status"
_LATER = "have a link but corefer with an earlier one start a new entity"
_NEARLY_ALL = 0.75


def status_roles(
    documents: Sequence[Document], known: Collection[str], bridging_labels: Sequence[str]
) -> tuple[list[str], str | None]:
    """The statuses of bridging anaphors, and any new name for that of an entity's later mentions.

    A status that the base has (`known`) keeps its role. Another is judged by who carries it.
    """
    linked, linkable, later, chained = (Counter[str | None]() for _ in range(4))
    for document in documents:
        if document.bridging is not None:
            linkable.update(mention.status for mention in document.mentions or ())
            linked.update(anaphor.status for anaphor in {k.anaphor for k in document.bridging})
        if document.has_entities:
            chained.update(mention.status for mention in document.mentions or ())
            later.update(m.status for cluster in document.clusters for m in cluster[1:])
    used = {m.status for document in documents for m in document.mentions or () if m.status}
    new = sorted(used.difference(known))
    if not new:
        return list(bridging_labels), None
    bridging = [status for status in new if linked[status] > _NEARLY_ALL * linkable[status]]
    # Where anaphors share a status such as `mediated` with other mentions, none stands for a link.
    shared = sum(linked[status] for status in new if status not in bridging)
    bridging += [status for status in bridging_labels if status in used]
    olds = (s for s in new if later[s] > _NEARLY_ALL * max(chained[s], later.total() - later[None]))
    return [] if shared > (1 - _NEARLY_ALL) * linked.total() else bridging, next(olds, None)


def is_partial(documents: Sequence[Document], predicted: Sequence[Document]) -> bool:
    """Whether a fair part of the text has only some of the mentions that a model finds in it.

    Such a document has under half of them, or fewer and mostly at the ends of links.
    """
    sparse = total = 0
    for own, other in zip(documents, predicted, strict=True):
        marked, found = len(own.mentions or ()), len(other.mentions or ())
        ends = {end for k in own.bridging or () for end in (k.anaphor, k.antecedent) if end}
        total += found
        if 2 * marked < found or (marked < found and 2 * len(ends) > marked):
            sparse += found
    return sparse > (1 - _NEARLY_ALL) * total


def links_win(documents: Sequence[Document], bridging_labels: Collection[str]) -> list[Document]:
    """Copies in which no status or entity contradicts a link. Each kind of change warns once."""
    settled = deepcopy(list(documents))
    changed: dict[str, list[tuple[Document, Mention]]] = {_UNLINKED: [], _LINKED: [], _LATER: []}
    for document in settled:
        if document.bridging is None:
            continue
        anaphors = {link.anaphor for link in document.bridging}
        for mention in document.mentions or ():
            is_linked = mention in anaphors
            if (
                bridging_labels
                and mention.status
                and is_linked != (mention.status in bridging_labels)
            ):
                mention.status = None
                changed[_LINKED if is_linked else _UNLINKED].append((document, mention))
        changed[_LATER] += [(document, mention) for mention in _split_entities(document)]
    for cause, cases in changed.items():
        if cases:
            document, mention = cases[0]
            first = f"{mention.text!r} at character {mention.start_char} of {document.id!r}"
            warn(f"links win: mentions that {cause} ({len(cases)}, first {first})", document.place)
    return settled


def _split_entities(document: Document) -> list[Mention]:
    """Cut each entity before its anaphors, since only a first mention can get a link."""
    anaphors = {link.anaphor.extent for link in document.bridging or ()}
    clusters = document.clusters
    later = [m for cluster in clusters for m in cluster[1:] if m.extent in anaphors]
    entity = -1
    for cluster in clusters if later else ():
        for place, mention in enumerate(cluster):
            entity += place == 0 or mention.extent in anaphors
            mention.entity = entity
    return later
