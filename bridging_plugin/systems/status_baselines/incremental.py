"""The `incremental_lstm` model, after Hou (2016): it labels mentions from left to right."""

from collections.abc import Sequence

import torch
from torch import Tensor

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels
from bridging_plugin.systems.status_baselines.annotator import NO_CLASS, StatusAnnotator
from bridging_plugin.systems.status_baselines.lstm import IncrementalLstm
from bridging_plugin.systems.status_baselines.settings import IncrementalSettings
from bridging_plugin.systems.status_baselines.steps import read_stretches


class IncrementalAnnotator(StatusAnnotator):
    Settings = IncrementalSettings
    network: IncrementalLstm

    def __init__(self, settings: IncrementalSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.network = IncrementalLstm(settings, len(labels.statuses))

    def classify(self, document: Document) -> dict[int, int]:
        stretches = read_stretches(document)
        classes = self.network.decode(stretches)
        return {stretch.mention: label for stretch, label in zip(stretches, classes, strict=True)}

    def loss(self, documents: Sequence[Document]) -> Tensor:
        """Only here does the network read the earlier mentions' gold classes."""
        total = 0 * self.network.by_distance.sum()
        for document, gold in self.examples(documents):
            stretches = read_stretches(document)
            classes = torch.tensor([gold[own.mention] for own in stretches], device=total.device)
            total = total + torch.nn.functional.cross_entropy(
                self.network(stretches, classes), classes, ignore_index=NO_CLASS, reduction="sum"
            )
        return total
