from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn, tensor

from bridging_plugin import Mention, registry
from bridging_plugin.parts import Head


@registry.heads.register("entity_type")
class EntityTypeHead(Head):
    def __init__(self, size: int, labels: Any, dropout: float = 0.2) -> None:
        super().__init__()
        self.types = list(labels.entity_types)
        self.layers = nn.Sequential(nn.Dropout(dropout), nn.Linear(size, len(self.types)))

    def loss(self, vectors: Tensor, mentions: Sequence[Mention]) -> Tensor:
        logits, targets = self.layers(vectors), self._gold(mentions).to(vectors.device)
        return nn.functional.cross_entropy(logits, targets, ignore_index=-1, reduction="sum")

    def annotate(self, vectors: Tensor, mentions: Sequence[Mention]) -> None:
        for mention, best in zip(mentions, self.layers(vectors).argmax(1).tolist(), strict=True):
            mention.attributes["entity_type"] = self.types[best]

    def metric_counts(self, vectors: Tensor, mentions: Sequence[Mention]) -> dict[str, Any]:
        """Reported as `entity_type_accuracy`."""
        best, gold = self.layers(vectors).argmax(1).cpu(), self._gold(mentions)
        return {"accuracy": ((best == gold).sum(), (gold >= 0).sum())}

    def _gold(self, mentions: Sequence[Mention]) -> Tensor:
        names = (mention.attributes.get("entity_type") for mention in mentions)
        return tensor([self.types.index(n) if n in self.types else -1 for n in names]).long()
