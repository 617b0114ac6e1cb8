"""An AllenNLP metric per annotation layer. They count exactly what `bridging score` counts."""

from collections import Counter
from typing import Any

import torch.distributed
from allennlp.common.util import is_distributed
from allennlp.training.metrics import Metric

from bridging_plugin.core.document import Document
from bridging_plugin.core.statuses import Derived
from bridging_plugin.scoring import Counts, ScoreSettings, pool, summarize
from bridging_plugin.scoring.counts import count_layer
from bridging_plugin.scoring.matching import Matching
from bridging_plugin.scoring.measures import MEASURES

_PARTS = ("precision", "recall", "f1")


def of_all_workers(counts: Counts) -> Counts:
    if not is_distributed():
        return counts
    of_workers: list[Any] = [None] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(of_workers, counts)
    return pool(of_workers)


class LayerMetric(Metric):
    """Called with a gold and a predicted document. A layer that either lacks gives no figures."""

    layers: tuple[str, ...]
    prefix = ""

    def __init__(self) -> None:
        self._counts: Counts = Counter()

    def __call__(self, gold: Document, predicted: Document) -> None:
        matching = Matching(gold, predicted, ScoreSettings())
        for layer in self.layers:
            self._counts.update(count_layer(matching, layer))
        self._counts["derived"] += sum(isinstance(m.status, Derived) for m in gold.mentions or ())

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        """With `reset`, distributed workers pool their counts, so all of them must call it."""
        counts = self._counts
        if reset:
            self.reset()
            counts = of_all_workers(counts)
        summary = summarize(counts)
        scores = {name: summary[name] for name, layer in MEASURES.items() if layer in self.layers}
        scores |= {f"is_{label}": row for label, row in (summary["status"] or {}).items()}
        figures: dict[str, float] = {}
        for name, score in scores.items():
            if isinstance(score, dict):
                figures |= {f"{name}_{part}": float(score[part]) for part in _PARTS}
            elif score is not None:
                figures[name] = float(score)
        if counts["derived"] and "is_accuracy" in figures:
            figures["derived_statuses"] = counts["derived"] / counts["is_accuracy.gold"]
        return {self.prefix + name: value for name, value in figures.items()}

    def reset(self) -> None:
        self._counts = Counter()


@Metric.register("bridging")
class BridgingMetric(LayerMetric):
    """Recognition and resolution."""

    layers = ("bridging",)


@Metric.register("information_status")
class StatusMetric(LayerMetric):
    """Accuracy, and precision, recall and F per class."""

    layers = ("status",)


@Metric.register("mentions")
class MentionMetric(LayerMetric):
    layers = ("mentions",)


@Metric.register("coreference")
class CoreferenceMetric(LayerMetric):
    """MUC, B-cubed, CEAF-e, their mean (the CoNLL score) and anaphor recognition."""

    layers = ("coreference",)


class AllLayers(LayerMetric):
    """Several metrics as one, with a prefix on their figures' names."""

    def __init__(self, prefix: str = "", mentions: bool = False) -> None:
        super().__init__()
        self.prefix = prefix
        self.layers = ("bridging", "status", "coreference") + ("mentions",) * mentions
