"""A short name for each entity, taken from its best mention."""

from bisect import bisect_right

from bridging_plugin.document import BridgingLink, Document, Entity
from bridging_plugin.heads import best_head, surface_head
from bridging_plugin.speakers import FIRST_PERSON, turns

PRONOUNS = frozenset(
    """i me my mine myself you your yours yourself yourselves we us our ours ourselves he him his
    himself she her hers herself it its itself they them their theirs themselves this that these
    those here there""".split()  # noqa: SIM905
)


def entities(document: Document) -> list[Entity]:
    given = document.context.names if document.context else {}
    spoken = turns(document)
    starts = [turn.start for turn in spoken]
    found = []
    for mentions in document.clusters:
        best = next((m for m in mentions if m.text.lower() not in PRONOUNS), mentions[0])
        start, end = best.extent[0]
        name = document.text_of(start, surface_head(document.tokens, start, end) + 1)
        if name.lower() in FIRST_PERSON and (turn := bisect_right(starts, start)):
            name = spoken[turn - 1].speaker or name
        found.append(Entity(given.get(best.entity, name), mentions))
    return found


def antecedent_names(document: Document) -> list[str]:
    """A name for each link's antecedent: the one that it was stored with, else its entity's."""
    links = document.bridging or ()
    missing = any(link.antecedent_name is None for link in links)
    names = {id(m): e.name for e in (entities(document) if missing else ()) for m in e.mentions}

    def name(link: BridgingLink) -> str:
        if link.antecedent is not None:
            return names[id(link.antecedent)]
        return document.text_of(*link.antecedent_extent[0])

    return [name(link) if link.antecedent_name is None else link.antecedent_name for link in links]


def add_heads_and_names(document: Document) -> Document:
    """Complete a fresh prediction, in place."""
    for mention in document.mentions or ():
        if mention.head is None:
            mention.head, mention.head_guessed = best_head(document, mention), True
    for link, name in zip(document.bridging or (), antecedent_names(document), strict=True):
        link.antecedent_name = name
    return document
