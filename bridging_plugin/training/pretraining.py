"""Coreference pre-training (Kobayashi, Hou & Ng 2022, section 3.5) as an initializer."""

from typing import Any, Optional

import torch
from allennlp.common import Params
from allennlp.nn import Initializer

from bridging_plugin.errors import BridgingError
from bridging_plugin.network.archive import read_archive
from bridging_plugin.training.runs import as_json, cached_run

SHARED = ("encoder", "context", "spans", "pairs")


@Initializer.register("pretraining")
class Pretraining(Initializer):
    """Trains the model of a whole `config`, and copies its weights by name."""

    def __init__(self, config: dict[str, Any]) -> None:
        self._weights = read_archive(cached_run(config)).weights

    @classmethod
    def from_params(
        cls, params: Params, model_block: Optional[dict[str, Any]] = None, **_: Any
    ) -> "Pretraining":
        config = as_json(params.pop("config", keep_as_dict=True))
        params.assert_empty("pretraining")
        # Weights fit only the layers that they were trained in, so an override of these blocks
        # applies to both stages.
        shared = {name: block for name, block in (model_block or {}).items() if name in SHARED}
        return cls({**config, "model": config["model"] | shared})

    def __call__(self, tensor: torch.Tensor, parameter_name: str, **_: Any) -> None:
        weights = self._weights.get(parameter_name)
        if weights is None or weights.shape != tensor.shape:
            raise BridgingError(
                f"the pre-trained model has no {parameter_name} of shape {list(tensor.shape)}: "
                "give both stages the same sizes"
            )
        tensor.data.copy_(weights)
