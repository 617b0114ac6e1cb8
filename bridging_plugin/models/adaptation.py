"""Starting a `cascade` model from a trained one, on data that may have other labels."""

import logging
from typing import Any

import torch
from allennlp.data import Vocabulary

from bridging_plugin.archive import NAMESPACES, read_archive
from bridging_plugin.errors import BridgingError
from bridging_plugin.models.base import labels_of
from bridging_plugin.resolver import archive_path
from bridging_plugin.settings import Labels

logger = logging.getLogger(__name__)

# The layers that have a row per label, in the order of `Labels`.
_LABEL_LAYERS = ("status", "link_type", "entity_type")


class BaseModel:
    """`name` is `fast`, `best` or an archive."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._archive = read_archive(archive_path(name))
        if (kind := self._archive.config["model"].get("type")) != "cascade":
            raise BridgingError(
                f"model.base: {name} is a {kind} model. Name fast, best or another cascade model"
            )

    def merge(self, block: dict[str, Any]) -> dict[str, Any]:
        """The base's settings, changed where `block` says so."""
        base = self._archive.config["model"]
        return _merged({key: base[key] for key in base if key != "initializer"}, block)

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
            network.load_state_dict(weights)
        except (RuntimeError, KeyError) as error:
            raise BridgingError(
                f"the weights of {self._name} do not fit this config: with model.base, leave out "
                "the encoder's layers, the members and the sizes"
            ) from error


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}
