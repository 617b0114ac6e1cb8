"""Kobayashi, Hou & Ng (2022), "Constrained Multi-Task Learning for Bridging Resolution"."""

import logging

from bridging_plugin.models.base import AnnotatorModel

logger = logging.getLogger(__name__)

_MANY_TIED = 0.5


class ConstrainedMtl(AnnotatorModel):
    model_type = "constrained_mtl"

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = super().get_metrics(reset)
        if not reset or (tied := self.network.tied_rows.take()) is None:
            return metrics
        is_hinge = self.network.settings.loss.kind == "max_margin" and self.network.warmup.is_over
        if self.training and is_hinge and tied > _MANY_TIED:
            logger.warning(
                "The best candidates are tied for %.0f%% of the anaphors. If that lasts, the "
                "max-margin loss has collapsed: set model.loss.kind to margin_likelihood, which "
                "keeps its costs",
                100 * tied,
            )
        return metrics | {"tied_rows": tied}
