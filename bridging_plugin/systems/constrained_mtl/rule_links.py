"""The links of the rule-based resolver, as the network reads them (section 3.3)."""

from typing import NamedTuple

import torch
from torch import Tensor

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import RuleSettings
from bridging_plugin.network.inputs import in_text_order
from bridging_plugin.systems.rules import RuleResolver
from bridging_plugin.systems.rules.parser import with_cached_syntax


class RuleLink(NamedTuple):
    """The two mentions are indices in text order."""

    anaphor: int
    antecedent: int
    rule: str | None


class RuleLinks:
    def __init__(self, settings: RuleSettings) -> None:
        self._resolver = RuleResolver(settings.rule_set, settings.parser)
        self._parser = settings.parser
        self._remembered: dict[object, list[RuleLink]] = {}

    def find(self, document: Document) -> list[RuleLink]:
        row = {id(m): index for index, m in enumerate(in_text_order(document.mentions or []))}
        return [
            RuleLink(row[id(link.anaphor)], row[id(link.antecedent)], link.rule)
            for link in self._resolver.resolve(document)
        ]

    def cached(self, document: Document) -> list[RuleLink]:
        """`find`, with the parse kept on disk and the links in memory."""
        key = (document.id, document.text, *(mention.extent for mention in document.mentions or ()))
        if key not in self._remembered:
            self._remembered[key] = self.find(with_cached_syntax(document, self._parser))
        return self._remembered[key]


def rule_tensor(links: list[RuleLink], mentions: int, candidates: int) -> Tensor:
    """r_ij, of shape (mentions, candidates). Links out of reach are left out."""
    tensor = torch.zeros(mentions, candidates, dtype=torch.bool)
    for anaphor, antecedent, _ in links:
        if anaphor - antecedent <= candidates:
            tensor[anaphor, anaphor - antecedent - 1] = True
    return tensor
