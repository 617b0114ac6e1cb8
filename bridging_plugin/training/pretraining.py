"""Coreference pre-training (Kobayashi, Hou & Ng 2022, section 3.5) as an initializer."""

from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.common import Params
from allennlp.nn import Initializer

from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.archive import read_archive
from bridging_plugin.training.runs import as_json, cached_run

SHARED = ("encoder", "context", "spans", "pairs")
_TUNED = "network.tuned."


@Initializer.register("pretraining")
class Pretraining(Initializer):
    """Copies weights by name from an `archive`, or from a whole `config`, which it trains first."""

    def __init__(self, archive: Path) -> None:
        self._weights = read_archive(archive).weights
        self._is_tuned = any(name.startswith(_TUNED) for name in self._weights)

    @classmethod
    def from_params(
        cls, params: Params, model_block: Optional[dict[str, Any]] = None, **_: Any
    ) -> "Pretraining":
        # Weights fit only the layers that they were trained in, so an override of these blocks
        # applies to both stages.
        shared = {name: block for name, block in (model_block or {}).items() if name in SHARED}
        archive = params.pop("archive", None)
        config = {} if archive else as_json(params.pop("config", keep_as_dict=True))
        params.assert_empty("pretraining")
        if not archive:
            return cls(cached_run({**config, "model": config["model"] | shared}))
        own = cls(user_path(archive))
        if own._is_tuned and not shared.get("encoder", {}).get("trainable"):
            raise BridgingError(f"{archive} has a tuned encoder: give both stages its `trainable`")
        return own

    def __call__(self, tensor: torch.Tensor, parameter_name: str, **_: Any) -> None:
        if parameter_name.startswith(_TUNED) and not self._is_tuned:
            return
        weights = self._weights.get(parameter_name)
        if weights is None or weights.shape != tensor.shape:
            raise BridgingError(
                f"the pre-trained model has no {parameter_name} of shape {list(tensor.shape)}: "
                "give both stages the same sizes"
            )
        tensor.data.copy_(weights)
