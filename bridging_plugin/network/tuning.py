"""The trained part of an encoder: low-rank adapters (Hu et al. 2022), or whole top layers.

These modules hold only the trained weights, so only those reach optimizers and archives. A weight's
name starts with its layer's number, the first being 1.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

import torch
from safetensors.torch import save
from torch import nn

from bridging_plugin.errors import BridgingError
from bridging_plugin.network.settings import TrainableSettings


class TunedWeights(nn.Module):
    """A frozen encoder has none. Whole layers need neither method: they are trained in place."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.ParameterDict()

    def are_fixed(self) -> bool:
        """As under the trainer's `no_grad`. The states of their layers can then be cached too."""
        return not any(weight.requires_grad for weight in self.parameters())

    def digest(self) -> str:
        return hashlib.sha256(save(self.state_dict())).hexdigest()

    def attach(self) -> None:
        """Make the encoder follow these weights as they learn."""

    def merge(self) -> None:
        """Fold these weights into the encoder's, once they are final."""


class WholeLayers(TunedWeights):
    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        for name, weight in layers.requires_grad_().named_parameters():
            self.weights[_key(name)] = weight


class Adapters(TunedWeights):
    """Adds `up @ down` to each linear map. Training needs `peft`, and prediction does not."""

    def __init__(self, layers: nn.Module, rank: int) -> None:
        super().__init__()
        self._rank = rank
        self._linears = {n: m for n, m in layers.named_modules() if isinstance(m, nn.Linear)}
        self._outside = [layers]  # In a list, so that they do not become a submodule.
        self._wrappers: list[Any] = []
        for name, linear in self._linears.items():
            down = nn.Linear(linear.in_features, rank, bias=False).weight
            self.weights[_key(name, "down")] = down
            self.weights[_key(name, "up")] = nn.Parameter(torch.zeros(linear.out_features, rank))

    def attach(self) -> None:
        try:
            from peft import LoraConfig, inject_adapter_in_model
        except ImportError:
            raise BridgingError("adapters need peft: run `bridging install-allennlp`") from None
        names = list(self._linears)
        config = LoraConfig(r=self._rank, lora_alpha=self._rank, target_modules=names)
        layers = inject_adapter_in_model(config, self._outside[0])
        self._wrappers = [layers.get_submodule(name) for name in names]
        for name, wrapper in zip(names, self._wrappers, strict=True):
            wrapper.lora_A.default.weight = self.weights[_key(name, "down")]
            wrapper.lora_B.default.weight = self.weights[_key(name, "up")]

    @torch.no_grad()
    def merge(self) -> None:
        for wrapper in self._wrappers:
            wrapper.merge()
        for name, linear in () if self._wrappers else self._linears.items():
            linear.weight.addmm_(self.weights[_key(name, "up")], self.weights[_key(name, "down")])
        self._wrappers, self._linears = [], {}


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
