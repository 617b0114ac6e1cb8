"""What another package builds its own parts on. See `docs/extending.md`."""

from bridging_plugin.network.annotator import Annotator, Head
from bridging_plugin.systems.cascade.annotator import CascadeAnnotator
from bridging_plugin.systems.constrained_mtl.annotator import MultiTaskAnnotator
from bridging_plugin.systems.constrained_mtl.constraints import Evidence, Violation
from bridging_plugin.systems.constrained_mtl.phrases import Phrase, Syntax

__all__ = [
    "Annotator",
    "CascadeAnnotator",
    "Evidence",
    "Head",
    "MultiTaskAnnotator",
    "Phrase",
    "Syntax",
    "Violation",
]
