"""The rules of Rösiger, Riester and Kuhn (2018) as a model, for the `no_op` trainer."""

from typing import Any

from allennlp.models import Model

from bridging_plugin.models.base import AnnotatorModel


@Model.register("rule_based")
class RuleBasedModel(AnnotatorModel):
    model_type = "rule_based"

    @classmethod
    def archived_block(cls, block: dict[str, Any]) -> dict[str, Any]:
        """The rules learn from no data, and their words are English."""
        return super().archived_block({**block, "language": block.get("language") or "en"})
