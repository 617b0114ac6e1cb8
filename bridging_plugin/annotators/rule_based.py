"""The `rule_based` model: Rösiger et al.'s rules and nothing learned."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from bridging_plugin.document import Document
from bridging_plugin.settings import Labels, ModelSettings, RuleSettings
from bridging_plugin.systems.rules import RuleResolver


class RuleModelSettings(ModelSettings, RuleSettings):
    pass


class RuleAnnotator:
    finds_mentions = False

    def __init__(self, settings: RuleSettings) -> None:
        self._rules = RuleResolver(settings.rule_set, settings.parser)
        # AllenNLP finds a model's device from its first parameter, so there has to be one.
        self.network = torch.nn.ParameterList([torch.zeros(())])

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        return [replace(document, bridging=self._rules.resolve(document)) for document in documents]


def build(block: Mapping[str, Any], labels: Labels) -> RuleAnnotator:
    return RuleAnnotator(RuleModelSettings.parse(block))
