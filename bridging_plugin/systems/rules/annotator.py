"""The `rule_based` model: Rösiger et al.'s rules and nothing learned."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels, ModelSettings, RuleSettings
from bridging_plugin.network.annotator import Annotator
from bridging_plugin.systems.rules import RuleResolver


class RuleModelSettings(ModelSettings, RuleSettings):
    pass


class RuleAnnotator(Annotator):
    Settings = RuleModelSettings

    def __init__(self, settings: RuleModelSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        self._rules = RuleResolver(settings.rule_set, settings.parser)
        # AllenNLP finds a model's device from its first parameter, so there has to be one.
        self.network = torch.nn.ParameterList([torch.zeros(())])

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        return [replace(document, bridging=self._rules.resolve(document)) for document in documents]
