"""Coreference pre-training (Kobayashi, Hou & Ng 2022, section 3.5) as an initializer."""

import hashlib
import json
import logging
from copy import deepcopy
from typing import Any, Optional

import torch
from allennlp.common import Params
from allennlp.data import DatasetReader
from allennlp.nn import Initializer

from bridging_plugin.archive import read_archive
from bridging_plugin.errors import BridgingError
from bridging_plugin.formats.jsonl import to_json
from bridging_plugin.locations import cache_folder
from bridging_plugin.training.experiments import as_json
from bridging_plugin.training.runs import train

logger = logging.getLogger(__name__)

SHARED = ("encoder", "context", "spans", "pairs")


@Initializer.register("pretraining")
class Pretraining(Initializer):
    """Trains the model of a whole `config`, and copies its weights by name.

    The run is cached by a hash of the config and of the documents that it reads, so it serves
    every fold, seed and ablation, and parallel runs wait for the one that got there first.
    """

    def __init__(self, config: dict[str, Any]) -> None:
        self.folder = cache_folder("pretraining") / _hash(config)
        logger.info("Pre-training, unless that is done, in %s", self.folder)
        self._weights = read_archive(train(config, self.folder)).weights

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


def _hash(config: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode())
    reader = DatasetReader.from_params(Params(deepcopy(config["dataset_reader"])))
    for document in reader.documents(config["train_data_path"]):
        digest.update(json.dumps(to_json(document)).encode())
    return digest.hexdigest()[:16]
