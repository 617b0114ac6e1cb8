"""Each model type as a function from documents to annotated documents.

The AllenNLP models and `Resolver` both predict through these, and build them with `build`.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, Protocol

import torch

from bridging_plugin.document import Document
from bridging_plugin.errors import BridgingError
from bridging_plugin.settings import Labels

_MODULES = {
    "cascade": "cascade",
    "constrained_mtl": "multitask",
    "pseudo_sentence_is": "pseudo_sentence",
    "rule_based": "rule_based",
}


class Annotator(Protocol):
    @property
    def network(self) -> torch.nn.Module:
        """All that an archive holds weights for."""

    @property
    def finds_mentions(self) -> bool: ...

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        """Annotate documents that have no gold labels, and mentions unless `finds_mentions`."""


def build(block: Mapping[str, Any], labels: Labels) -> Annotator:
    """The untrained annotator for a config's `model` block and a corpus's labels."""
    kind = str(block.get("type"))
    if kind not in _MODULES:
        raise BridgingError(f"the model's type is {kind!r}, not one of {', '.join(_MODULES)}")
    return import_module(f"{__name__}.{_MODULES[kind]}").build(block, labels)
