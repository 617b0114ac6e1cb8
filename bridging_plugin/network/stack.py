"""What we rely on inside a transformer: its list of layers, and their queries and keys.

Two layouts are known: BERT's, which RoBERTa and many others share, and ModernBERT's. Any other
encoder still gives states, but has no attention features and cannot be trained.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from operator import attrgetter
from typing import Any

from torch import Tensor, nn

_LAYOUTS = {"encoder.layer": "attention.self.query", "layers": "attn.Wqkv"}


def layer_stack(model: nn.Module) -> list[nn.Module]:
    """The model's layers from the bottom up, or none if its layout is unknown."""
    for layers, queries in _LAYOUTS.items():
        try:
            attrgetter(queries)(attrgetter(layers)(model)[0])
        except AttributeError:
            continue
        return list(attrgetter(layers)(model))
    return []


def query_and_key(layer: Any, states: Tensor) -> tuple[Tensor, Tensor]:
    """What the layer's heads make of (rows, size) states. ModernBERT's positions are left out."""
    if hasattr(layer, "attn"):
        queries, keys, _ = layer.attn.Wqkv(layer.attn_norm(states)).chunk(3, dim=1)
        return queries, keys
    return layer.attention.self.query(states), layer.attention.self.key(states)


def passing_on(layers: Sequence[nn.Module]) -> AbstractContextManager[None]:
    """Skip these layers, to compute only the ones beneath them."""
    return _standing_in(layers, lambda states, *_, **__: states)


def giving(layers: Sequence[nn.Module], states: Tensor) -> AbstractContextManager[None]:
    """Skip these layers, whose output is known to be `states`."""
    return _standing_in(layers, lambda *_, **__: states)


@contextmanager
def _standing_in(layers: Sequence[nn.Module], forward: Callable[..., Tensor]) -> Iterator[None]:
    """The model's own `forward` still runs, and so still makes the masks and positions."""
    for layer in layers:
        layer.forward = forward
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward
