from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from bridging_plugin import Mention, registry
from bridging_plugin.parts import Head


@registry.heads.register("entity_type")
class EntityTypeHead(Head):
    def __init__(self, size: int, labels: Any, dropout: float = 0.2) -> None:
        super().__init__()
        self.types = list(labels.entity_types)
        self.layers = nn.Sequential(nn.Dropout(dropout), nn.Linear(size, len(self.types)))

    def loss(self, vectors: Tensor, mentions: Sequence[Mention]) -> Tensor:
        names = (mention.attributes.get("entity_type") for mention in mentions)
        gold = [self.types.index(name) if name in self.types else -1 for name in names]
        targets = vectors.new_tensor(gold).long()
        logits = self.layers(vectors)
        return nn.functional.cross_entropy(logits, targets, ignore_index=-1, reduction="sum")

    def annotate(self, vectors: Tensor, mentions: Sequence[Mention]) -> None:
        for mention, best in zip(mentions, self.layers(vectors).argmax(1).tolist(), strict=True):
            mention.attributes["entity_type"] = self.types[best]
