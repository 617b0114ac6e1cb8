"""The model type of `best` and `fast`."""

from typing import Any, Optional

from allennlp.data import Vocabulary
from allennlp.models import Model

from bridging_plugin.models.adaptation import BaseModel
from bridging_plugin.models.base import AnnotatorModel


@Model.register("cascade")
class Cascade(AnnotatorModel):
    """With `base` in its block, it starts from that model's settings and weights."""

    model_type = "cascade"

    @classmethod
    def from_block(
        cls, vocab: Vocabulary, block: dict[str, Any], serialization_dir: Optional[str]
    ) -> AnnotatorModel:
        own = {key: value for key, value in block.items() if key != "base"}
        if block.get("base") is None:
            return super().from_block(vocab, own, serialization_dir)
        base = BaseModel(block["base"], own)
        base.extend(vocab)
        model = super().from_block(vocab, base.block, serialization_dir)
        model.base_language = base.language
        base.copy_weights(model.network, model.annotator.labels)
        return model

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        own = {key: value for key, value in block.items() if key != "base"}
        base = block.get("base")
        return super().archived_block(own if base is None else BaseModel(base, own).block)
