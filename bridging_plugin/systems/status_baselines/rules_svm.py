"""The `rules_svm` model, after Rahman and Ng (2012): an SVM over rules' answers and words."""

import numpy as np

from bridging_plugin.core.settings import Labels
from bridging_plugin.systems.status_baselines import svm
from bridging_plugin.systems.status_baselines.annotator import LinearAnnotator
from bridging_plugin.systems.status_baselines.features import extra_features, unigrams
from bridging_plugin.systems.status_baselines.guidelines import first_rules
from bridging_plugin.systems.status_baselines.reading import Reading
from bridging_plugin.systems.status_baselines.relations import Link
from bridging_plugin.systems.status_baselines.settings import RulesSvmSettings
from bridging_plugin.systems.status_baselines.table import Design, Features, Table


class RulesSvmAnnotator(LinearAnnotator):
    Settings = RulesSvmSettings

    def __init__(self, settings: RulesSvmSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        self.network = Table(len(labels.statuses))

    def features(self, reading: Reading) -> list[Features]:
        return [
            [
                "bias",
                f"first rule={rule.name}",
                f"rules say={rule.status}",
                f"string={phrase.text}",
                *unigrams(phrase),
                *(extra_features(phrase, reading) if self.settings.extra_features else ()),
            ]
            for phrase, rule in zip(reading.phrases, first_rules(reading), strict=True)
        ]

    def decide(self, features: list[Features], links: list[Link | None]) -> list[int]:
        return self.network(features).argmax(1).tolist()

    def learn(self, design: Design, links: list[Link | None], classes: np.ndarray) -> None:
        count = len(self.labels.statuses)
        weights = svm.multiclass(design.matrix, classes, count, self.settings.cost)
        self.network.fill(design.keys, weights)
