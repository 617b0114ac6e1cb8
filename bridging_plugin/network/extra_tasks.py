"""Extra heads: tasks that another package adds, on a model's mention vectors."""

import inspect
from collections.abc import Mapping, Sequence

from torch import Tensor, nn

from bridging_plugin import registry
from bridging_plugin.core.document import Mention
from bridging_plugin.core.settings import Labels
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.settings import HeadSettings


class Head(nn.Module):
    """Built as `Head(size, labels, **options)`. `vectors` is (mentions, size), in text order."""

    def loss(self, vectors: Tensor, mentions: Sequence[Mention]) -> Tensor:
        """The summed loss on gold mentions."""
        raise NotImplementedError

    def annotate(self, vectors: Tensor, mentions: Sequence[Mention]) -> None:
        """Write on the predicted mentions, usually in their `attributes`."""


class Heads(nn.Module):
    """All the heads that a config names, as one."""

    def __init__(self, blocks: Mapping[str, HeadSettings], size: int, labels: Labels) -> None:
        super().__init__()
        self._weighted: list[tuple[float, Head]] = []
        for name, block in blocks.items():
            kind, options = registry.heads.get(name), block.model_extra or {}
            try:
                inspect.signature(kind).bind(size, labels, **options)
            except TypeError as error:
                raise BridgingError(f"bad model settings: model.heads.{name}: {error}") from None
            self._weighted.append((block.weight, kind(size, labels, **options)))
            self.add_module(f"{name.replace('.', '_')}_head", self._weighted[-1][1])

    def loss(self, vectors: Tensor, mentions: Sequence[Mention]) -> Tensor | float:
        return sum(weight * head.loss(vectors, mentions) for weight, head in self._weighted)

    def annotate(self, vectors: Tensor, mentions: Sequence[Mention]) -> None:
        for _, head in self._weighted:
            head.annotate(vectors, mentions)
