"""Documents whose links were corrected, while their statuses and entities were left alone."""

from collections.abc import Collection, Sequence
from copy import deepcopy

from bridging_plugin.document import Document, Mention
from bridging_plugin.errors import warn

_UNLINKED = "have a bridging status but no link lose that status"
_LINKED = "have a link but another status lose that status"
_LATER = "have a link but corefer with an earlier one start a new entity"


def links_win(documents: Sequence[Document], bridging_labels: Collection[str]) -> list[Document]:
    """Copies in which no status or entity contradicts a link. Each kind of change warns once."""
    settled = deepcopy(list(documents))
    changed: dict[str, list[tuple[Document, Mention]]] = {_UNLINKED: [], _LINKED: [], _LATER: []}
    for document in settled:
        if document.bridging is None:
            continue
        anaphors = {link.anaphor.extent for link in document.bridging}
        for mention in document.mentions or ():
            is_linked = mention.extent in anaphors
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
