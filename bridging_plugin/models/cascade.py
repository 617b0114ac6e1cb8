"""The model type of `best` and `fast`, which can start from a trained model with other labels."""

import logging
from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.data import Vocabulary

from bridging_plugin import registry
from bridging_plugin.core.settings import ALLENNLP_KEYS, Labels, merged
from bridging_plugin.errors import BridgingError
from bridging_plugin.models.base import AnnotatorModel, labels_of
from bridging_plugin.network.archive import NAMESPACES, read_archive
from bridging_plugin.resolver import archive_path
from bridging_plugin.training.runs import cached_run

logger = logging.getLogger(__name__)

# The layers that have a row per label, in the order of `Labels`.
_LABEL_LAYERS = ("status", "link_type", "entity_type")
# The parts that a model may have and its base lack.
_MAY_BE_ADDED = ("tuned.", "heads.")


class Cascade(AnnotatorModel):
    """With `base` in its block, it starts from that model's settings and weights."""

    model_type = "cascade"

    @classmethod
    def from_block(
        cls, vocab: Vocabulary, block: dict[str, Any], serialization_dir: Optional[str]
    ) -> AnnotatorModel:
        own = {key: value for key, value in block.items() if key != "base"}
        if block.get("base") is None:
            return super().from_block(vocab, own, serialization_dir)
        base = StartingPoint(block["base"], own)
        base.extend(vocab)
        model = super().from_block(vocab, base.block, serialization_dir)
        model.base_language = base.language
        base.copy_weights(model.network, model.annotator.labels)
        return model

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        own = {key: value for key, value in block.items() if key != "base"}
        base = block.get("base")
        return super().archived_block(own if base is None else StartingPoint(base, own).block)


def is_label_layer(weight_name: str) -> bool:
    return weight_name.split(".")[-2] in _LABEL_LAYERS


class StartingPoint:
    """`source` is `fast`, `best`, an archive, or a whole config, which is trained first."""

    def __init__(self, source: str | dict[str, Any], block: dict[str, Any]) -> None:
        path = archive_path(source) if isinstance(source, str) else _first_stage(source, block)
        self._name = source if isinstance(source, str) else str(path)
        self._archive = read_archive(path)
        kind = self._archive.config["model"].get("type")
        if registry.models.family(kind) != "cascade":
            raise BridgingError(
                f"model.base: {self._name} is a {kind} model. Name fast, best or another cascade "
                "model"
            )
        base = dict(self._archive.config["model"])
        self.language: str | None = base.pop("language", None)
        self.labels = self._archive.labels
        self.block = merged({key: base[key] for key in base if key not in ALLENNLP_KEYS}, block)
        """The base's settings, changed where `block` says so."""

    def extend(self, vocab: Vocabulary) -> None:
        """Keep each inventory of the base to which the data adds nothing. Others replace it."""
        inventories = zip(NAMESPACES, labels_of(vocab), self._archive.labels, strict=True)
        for namespace, own, known in inventories:
            if new := [label for label in own if label not in known]:
                logger.warning("The data's %s replace the base's, for it has %s", namespace, new)
            elif known:
                vocab.add_tokens_to_namespace(list(known), namespace)

    def copy_weights(self, network: torch.nn.Module, labels: Labels) -> None:
        """A label that both models have keeps its weights; a new one starts at random."""
        fresh = network.state_dict()
        weights = {name.removeprefix("network."): w for name, w in self._archive.weights.items()}
        try:
            for layer, own, known in zip(_LABEL_LAYERS, labels, self._archive.labels, strict=True):
                rows = [row for row, label in enumerate(own) if label in known]
                sources = [known.index(own[row]) for row in rows]
                for name in fresh:
                    if name.split(".")[-2:-1] == [layer]:
                        fresh[name][rows] = weights[name][sources]
                        weights[name] = fresh[name]
            added = {name: fresh[name] for name in fresh if name.startswith(_MAY_BE_ADDED)}
            network.load_state_dict(added | weights)
        except (RuntimeError, KeyError) as error:
            raise BridgingError(
                f"the weights of {self._name} do not fit this config: with model.base, leave out "
                "the encoder's layers and rank, the members and the sizes"
            ) from error


def _first_stage(config: dict[str, Any], block: dict[str, Any]) -> Path:
    """Weights fit only the layers that they were trained in, so both stages share those."""
    shared = {key: block[key] for key in block if key not in (*ALLENNLP_KEYS, "decoding", "heads")}
    model = merged(config.get("model"), merged(shared, {"encoder": {"trainable": None}}))
    return cached_run({**config, "model": model})
