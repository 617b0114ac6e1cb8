"""The rule-based resolver of Rösiger, Riester and Kuhn (2018), with its three rule sets."""

from collections.abc import Iterable
from dataclasses import replace

from bridging_plugin.core.document import BridgingLink, Document
from bridging_plugin.errors import BridgingError
from bridging_plugin.systems.rules import arrau, bashi, isnotes
from bridging_plugin.systems.rules.discourse import Discourse
from bridging_plugin.systems.rules.parser import (
    DEFAULT_PARSER,
    MissingParserError,
    has_syntax,
    parse,
)

__all__ = ["RULE_SETS", "MissingParserError", "RuleResolver", "overrule"]

_RULES_FOR = {"isnotes": isnotes.rules_for, "bashi": bashi.rules_for, "arrau": arrau.rules_for}

RULE_SETS = tuple(_RULES_FOR)


class RuleResolver:
    """Links given mentions by rule. The first rule that finds an antecedent wins.

    `parser` is the package name or folder of a spaCy pipeline. It is loaded only when a
    document comes without part-of-speech tags.
    """

    def __init__(self, rule_set: str, parser: str = DEFAULT_PARSER) -> None:
        if rule_set not in RULE_SETS:
            raise BridgingError(f"unknown rule set {rule_set!r}: use {', '.join(RULE_SETS)}")
        self.rule_set = rule_set
        self.parser = parser

    def resolve(self, document: Document) -> list[BridgingLink]:
        """At most one link for each of the document's mentions, to an earlier one, in text order.

        Raises `MissingParserError` if the document needs the parser and it cannot be loaded.
        """
        mentions = sorted(document.mentions or ())
        if len(mentions) < 2:
            return []
        if not has_syntax(document):
            document = parse(document, self.parser)
        discourse = Discourse(document, mentions)
        links = []
        for mention, anaphor in zip(mentions, discourse.phrases, strict=True):
            for rule in _RULES_FOR[self.rule_set](anaphor, discourse):
                if antecedent := rule(anaphor, discourse):
                    links.append(
                        BridgingLink(mention, mentions[antecedent.index], rule=rule.__name__)
                    )
                    break
        return links


def overrule(document: Document, rule_links: Iterable[BridgingLink]) -> list[BridgingLink]:
    """The rule links, moved onto the document's mentions, and its own for all other anaphors.

    This is the Hybrid system of Kobayashi and Ng (2021).
    """
    mentions = {mention.extent: mention for mention in document.mentions or ()}
    links = {link.anaphor.extent: link for link in document.bridging or ()}
    for link in rule_links:
        anaphor = mentions[link.anaphor.extent]
        antecedent = link.antecedent and mentions[link.antecedent.extent]
        links[anaphor.extent] = replace(link, anaphor=anaphor, antecedent=antecedent)
    return [links[extent] for extent in sorted(links)]
