"""The Hybrid system of Kobayashi and Ng (2021): rule links are final."""

from collections.abc import Iterable
from dataclasses import replace

from bridging_plugin.core.document import BridgingLink, Document


def overrule(document: Document, rule_links: Iterable[BridgingLink]) -> list[BridgingLink]:
    """The rule links, moved onto the document's mentions, and its own for all other anaphors."""
    mentions = {mention.extent: mention for mention in document.mentions or ()}
    links = {link.anaphor.extent: link for link in document.bridging or ()}
    for link in rule_links:
        anaphor = mentions[link.anaphor.extent]
        antecedent = link.antecedent and mentions[link.antecedent.extent]
        links[anaphor.extent] = replace(link, anaphor=anaphor, antecedent=antecedent)
    return [links[extent] for extent in sorted(links)]
