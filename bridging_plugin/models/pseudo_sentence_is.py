"""Hou (2020): information status from a discourse context-aware BERT."""

from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.data import Vocabulary

from bridging_plugin.core.document import Document
from bridging_plugin.errors import BridgingError
from bridging_plugin.models.base import AnnotatorModel
from bridging_plugin.network.archive import STATUS_NAMESPACE
from bridging_plugin.network.hub import load_transformer
from bridging_plugin.systems.pseudo_sentence.annotator import PseudoSentenceAnnotator
from bridging_plugin.systems.pseudo_sentence.inputs import PseudoSentences


class PseudoSentenceModel(AnnotatorModel):
    """Trains on the batches of the `mentions` data loader, and is scored on whole documents."""

    model_type = "pseudo_sentence_is"
    annotator: PseudoSentenceAnnotator

    def __init__(
        self, vocab: Vocabulary, block: dict[str, Any], serialization_dir: Optional[str] = None
    ) -> None:
        super().__init__(vocab, block, serialization_dir)
        # By `id`. Holding the document keeps its `id` from being reused.
        self._inputs: dict[int, tuple[Document, PseudoSentences]] = {}

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        name = block["encoder"]
        architecture = block.get("architecture") or load_transformer(name)[1].config.to_diff_dict()
        name = Path(name).resolve().name if Path(name).is_dir() else name
        return super().archived_block({**block, "encoder": name, "architecture": architecture})

    def forward(
        self, documents: list[Document], mentions: Optional[list[int]] = None
    ) -> dict[str, Any]:
        """`mentions`, if given, has an index into the mentions of each of `documents`."""
        if mentions is None:
            if self.training:
                raise BridgingError(
                    "this model trains on mentions: set data_loader.type to mentions"
                )
            return super().forward(documents)
        inputs, labels = [], []
        for gold, index in zip(documents, mentions, strict=True):
            inputs.append(self._pseudo_sentences(gold)[index])
            status = (gold.mentions or [])[index].status
            labels.append(self.vocab.get_token_index(status, STATUS_NAMESPACE))
        logits = self.network(inputs)
        targets = torch.tensor(labels, device=logits.device)
        return {"loss": torch.nn.functional.cross_entropy(logits, targets)}

    def _pseudo_sentences(self, gold: Document) -> PseudoSentences:
        if id(gold) not in self._inputs:
            given = self._given_mentions(gold)
            self._inputs[id(gold)] = gold, self.annotator.pseudo_sentences(given)
        return self._inputs[id(gold)][1]
