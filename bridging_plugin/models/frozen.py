"""What the models on a frozen encoder share."""

from collections.abc import Sequence
from typing import Any, Optional

import torch
from allennlp.data import Vocabulary
from torch import Tensor

from bridging_plugin.document import Document
from bridging_plugin.metrics.layers import AllLayers
from bridging_plugin.models.base import AnnotatorModel
from bridging_plugin.network.cache import cached_states
from bridging_plugin.network.hub import portable_name


class FrozenEncoderModel(AnnotatorModel):
    """Scores on given mentions, and with a mention detector also from tokens (`end_to_end_*`)."""

    def __init__(
        self, vocab: Vocabulary, block: dict[str, Any], serialization_dir: Optional[str] = None
    ) -> None:
        super().__init__(vocab, block, serialization_dir)
        self._end_to_end_metrics = AllLayers("end_to_end_", mentions=True)
        self._in_training_run = False

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        encoder = {**block["encoder"], "name": portable_name(block["encoder"]["name"])}
        return super().archived_block({**block, "encoder": encoder})

    def forward(self, documents: list[Document]) -> dict[str, Any]:
        self._in_training_run |= self.training
        losses, predicted = zip(*map(self._step, documents), strict=True)
        output = {"loss": torch.stack(losses).sum()}
        return output if self.training else {**output, "documents": list(predicted)}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        end_to_end = self._end_to_end_metrics.get_metric(reset) if reset else {}
        return super().get_metrics(reset) | end_to_end

    def _step(self, gold: Document) -> tuple[Tensor, Optional[Document]]:
        """The loss; and unless training, the prediction on given mentions, which it also scores."""
        raise NotImplementedError

    def _encode(self, texts: Sequence[Sequence[str]], device: torch.device) -> list[Tensor]:
        """Only a training run uses the cache, so `evaluate` scores what `predict` predicts."""
        encoder = self.annotator.network.encoder
        if self._in_training_run:
            return [cached_states(encoder, tokens, device) for tokens in texts]
        return encoder.encode(texts, device)
