"""Kobayashi, Hou & Ng (2022), "Constrained Multi-Task Learning for Bridging Resolution"."""

from allennlp.models import Model

from bridging_plugin.models.base import AnnotatorModel


@Model.register("constrained_mtl")
class ConstrainedMtl(AnnotatorModel):
    model_type = "constrained_mtl"
