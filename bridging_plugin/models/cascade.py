"""The model type of `best` and `fast`."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Optional

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from bridging_plugin.annotators.cascade import CascadeAnnotator
from bridging_plugin.document import Document
from bridging_plugin.models.adaptation import BaseModel
from bridging_plugin.models.base import AnnotatorModel
from bridging_plugin.models.frozen import FrozenEncoderModel
from bridging_plugin.network.cascade.training import document_loss


@Model.register("cascade")
class Cascade(FrozenEncoderModel):
    """With `base` in its block, it starts from that model's settings and weights."""

    model_type = "cascade"
    annotator: CascadeAnnotator

    @classmethod
    def from_params(
        cls, params: Params, vocab: Vocabulary, serialization_dir: Optional[str] = None, **_: Any
    ) -> AnnotatorModel:
        name = params.pop("base", None)
        if name is None:
            return super().from_params(params, vocab, serialization_dir)
        base = BaseModel(name)
        base.extend(vocab)
        block = base.merge(params.as_dict(quiet=True))
        model = super().from_params(Params(block), vocab, serialization_dir)
        base.copy_weights(model.network, model.annotator.labels)
        return model

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        own = {key: value for key, value in block.items() if key != "base"}
        name = block.get("base")
        return super().archived_block(own if name is None else BaseModel(name).merge(own))

    def _step(self, gold: Document) -> tuple[Tensor, Optional[Document]]:
        annotator = self.annotator
        given, tokens_only = self._given_mentions(gold), gold.unannotated(keep_mentions=False)

        @cache
        def encode_one(tokens: tuple[str, ...], device: torch.device) -> Tensor:
            return self._encode([tokens], device)[0]

        def encode(texts: Sequence[Sequence[str]], device: torch.device) -> list[Tensor]:
            return [encode_one(tuple(tokens), device) for tokens in texts]

        partial = annotator.settings.partial_mentions
        found = (
            annotator.annotate([tokens_only], encode)[0] if partial or not self.training else None
        )
        others = found if partial else None
        loss = document_loss(annotator.network, annotator.labels, gold, encode, others)
        if self.training or found is None:
            return loss, None
        (predicted,) = annotator.annotate([given], encode)
        self._metrics(gold, predicted)
        self._end_to_end_metrics(gold, found)
        return loss, predicted
