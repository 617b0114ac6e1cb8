"""The inside of an encoder: its layers, and the adapters (Hu et al. 2022) or top layers that learn.

Two layouts are known: BERT's, which RoBERTa and many others share, and ModernBERT's. Any other
encoder still gives states, but has no attention features and cannot be trained.

The modules here hold only the trained weights, so only those reach optimizers and archives. A
weight's name starts with its layer's number, the first being 1.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from operator import attrgetter
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional

from bridging_plugin.network.settings import TrainableSettings

_LAYOUTS = {"encoder.layer": "attention.self.query", "layers": "attn.Wqkv"}


class TunedWeights(nn.Module):
    """A frozen encoder has none. Whole layers are trained in place, and need no merging."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.ParameterDict()

    def are_fixed(self) -> bool:
        """As under the trainer's `no_grad`. The states of their layers can then be cached too."""
        return not any(weight.requires_grad for weight in self.parameters())

    def digest(self) -> str:
        return hashlib.sha256(save(self.state_dict())).hexdigest()

    def merge(self) -> None:
        """Fold these weights into the encoder's, once they are final."""


class WholeLayers(TunedWeights):
    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        for name, weight in layers.requires_grad_().named_parameters():
            self.weights[_key(name)] = weight


class Adapters(TunedWeights):
    """Adds `up @ down` to each linear map: by a hook on its output, until the two are merged."""

    def __init__(self, layers: nn.Module, rank: int) -> None:
        super().__init__()
        self._hooked = []
        for name, linear in layers.named_modules():
            if isinstance(linear, nn.Linear):
                down, up = _key(name, "down"), _key(name, "up")
                self.weights[down] = nn.Linear(linear.in_features, rank, bias=False).weight
                self.weights[up] = nn.Parameter(torch.zeros(linear.out_features, rank))
                hook = linear.register_forward_hook(partial(self._adapt, down, up))
                self._hooked.append((linear, down, up, hook))

    def _adapt(self, down: str, up: str, _: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        low_rank = functional.linear(inputs[0], self.weights[down])
        return output + functional.linear(low_rank, self.weights[up])

    @torch.no_grad()
    def merge(self) -> None:
        for linear, down, up, hook in self._hooked:
            linear.weight.addmm_(self.weights[up], self.weights[down])
            hook.remove()
        self._hooked = []


def tuned_weights(
    settings: TrainableSettings | None, stack: Sequence[nn.Module], frozen: int
) -> TunedWeights:
    """The weights that `settings` train, in the layers above the first `frozen` of `stack`."""
    if settings is None:
        return TunedWeights()
    top = nn.ModuleDict({str(n): layer for n, layer in enumerate(stack, start=1) if n > frozen})
    return WholeLayers(top) if settings.rank is None else Adapters(top, settings.rank)


def _key(*names: str) -> str:
    return "_".join(names).replace(".", "_")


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
