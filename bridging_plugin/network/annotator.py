"""What every model type is: a network, a function on documents, and a loss to train it by.

AllenNLP's models and `Resolver` both build their annotator with `build`, and predict through it.
A `Head` is a task that another package adds, on a model's mention vectors.
"""

import inspect
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from bridging_plugin import registry
from bridging_plugin.core.document import Document, Mention
from bridging_plugin.core.settings import ANY_LANGUAGE, Labels, ModelSettings
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.settings import HeadSettings
from bridging_plugin.text.spelling import plain_document


class Annotator(ABC):
    Settings: ClassVar[type[ModelSettings]] = ModelSettings
    """What a config's `model` block may say."""
    network: Any
    """A `torch.nn.Module` with all that an archive holds weights for."""
    finds_mentions = False
    takes_threshold = False
    """Whether `settings.decoding.threshold` decides which links are kept."""

    def __init__(self, settings: Any, labels: Labels) -> None:
        self.settings = settings
        self.labels = labels

    @property
    def language(self) -> str | None:
        """The code of the one language that the model reads, if that is known."""
        return None if self.settings.language == ANY_LANGUAGE else self.settings.language

    @classmethod
    def build(cls, block: Mapping[str, Any], labels: Labels) -> Self:
        return cls(cls.Settings.parse(block), labels)

    @abstractmethod
    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        """Annotate documents that have no gold labels, and mentions unless `finds_mentions`."""

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """`annotate`, so that no model sees how an accent was typed, or an invisible mark."""
        plain = list(map(plain_document, documents))
        return [
            result
            if seen is own
            else replace(result, sentences=own.sentences, text=own.text, markup=own.markup)
            for own, seen, result in zip(documents, plain, self.annotate(plain), strict=True)
        ]

    def loss(self, documents: Sequence[Document]) -> Tensor | None:
        """The summed loss on gold documents, if the model learns from whole documents."""
        return None

    def step(self, cached: bool) -> AbstractContextManager[None]:
        """Around one batch of training or evaluation. With `cached`, slow work is kept on disk."""
        return nullcontext()

    def set_threshold(self, threshold: float) -> None:
        """From now on, leave out the links that have a lower score."""
        if not self.takes_threshold:
            raise BridgingError(
                "only a cascade model, or one with entity decoding, takes a threshold"
            )
        decoding = self.settings.decoding.model_copy(update={"threshold": threshold})
        self.settings = self.settings.model_copy(update={"decoding": decoding})

    def keep_alternatives(self, count: int) -> None:
        """From now on, give each link up to `count` of its next likeliest entities."""
        raise BridgingError("only a cascade model, such as fast or best, gives alternatives")

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        """`weights` are an archive's, whose names start with `network.`."""
        nn.ModuleDict({"network": self.network}).load_state_dict(weights)


def build(block: Mapping[str, Any], labels: Labels) -> Annotator:
    """The untrained annotator for a config's `model` block and a corpus's labels."""
    return registry.models.get(str(block.get("type"))).build(block, labels)


class Head(nn.Module):
    """Built as `Head(size, labels, **options)`. `vectors` is (mentions, size), in text order."""

    def loss(self, vectors: Tensor, mentions: Sequence[Mention]) -> Tensor:
        """The summed loss on gold mentions."""
        raise NotImplementedError

    def annotate(self, vectors: Tensor, mentions: Sequence[Mention]) -> None:
        """Write on the predicted mentions, usually in their `attributes`."""

    def metric_counts(
        self, vectors: Tensor, mentions: Sequence[Mention]
    ) -> Mapping[str, tuple[float, float]]:
        """Each metric's numerator and denominator on gold mentions. Both are summed over a pass."""
        return {}


class Heads(nn.Module):
    """All the heads that a config names, as one."""

    def __init__(self, blocks: Mapping[str, HeadSettings], size: int, labels: Labels) -> None:
        super().__init__()
        self._weighted: dict[str, tuple[float, Head]] = {}
        self.counts: Counter[Any] = Counter()
        """By a metric's name and then 0 or 1: its numerator and denominator, until reported."""
        for name, block in blocks.items():
            kind, options = registry.heads.get(name), block.model_extra or {}
            try:
                inspect.signature(kind).bind(size, labels, **options)
            except TypeError as error:
                raise BridgingError(f"bad model settings: model.heads.{name}: {error}") from None
            self._weighted[name] = block.weight, (head := kind(size, labels, **options))
            self.add_module(f"{name.replace('.', '_')}_head", head)

    def loss(self, vectors: Tensor, mentions: Sequence[Mention]) -> Tensor | float:
        """The same mentions count for the heads' metrics."""
        self._count(vectors, mentions)
        return sum(share * head.loss(vectors, mentions) for share, head in self._weighted.values())

    @torch.no_grad()
    def _count(self, vectors: Tensor, mentions: Sequence[Mention]) -> None:
        for name, (_, head) in self._weighted.items():
            for metric, parts in head.metric_counts(vectors, mentions).items():
                if not isinstance(parts, tuple | list) or len(parts) != 2:
                    raise BridgingError(
                        f"the head {name!r} gives {parts!r} for its metric {metric!r}: give a "
                        "numerator and a denominator, such as the right answers and all answers"
                    )
                self.counts.update({(f"{name}_{metric}", n): float(parts[n]) for n in (0, 1)})

    def annotate(self, vectors: Tensor, mentions: Sequence[Mention]) -> None:
        for _, head in self._weighted.values():
            head.annotate(vectors, mentions)
