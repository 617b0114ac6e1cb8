"""The `collective` and `cascade_collective` models, after Hou, Markert and Strube (2013, 2018)."""

import numpy as np
import torch
from torch import nn

from bridging_plugin.core.settings import Labels
from bridging_plugin.systems.status_baselines import crf, svm
from bridging_plugin.systems.status_baselines.annotator import LinearAnnotator
from bridging_plugin.systems.status_baselines.features import local_features
from bridging_plugin.systems.status_baselines.reading import Reading
from bridging_plugin.systems.status_baselines.relations import Link, Relation
from bridging_plugin.systems.status_baselines.settings import CascadeSettings, CollectiveSettings
from bridging_plugin.systems.status_baselines.table import Design, Features, Table


class CollectiveAnnotator(LinearAnnotator):
    """Labels all the mentions of a document together."""

    Settings = CollectiveSettings

    def __init__(self, settings: CollectiveSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        classes = len(labels.statuses)
        self.network = nn.ModuleDict({"local": Table(classes)})
        self.network.register_buffer("joint", torch.zeros(len(Relation), classes, classes))

    def features(self, reading: Reading) -> list[Features]:
        return local_features(reading, self.settings.extra_features)

    def decide(self, features: list[Features], links: list[Link | None]) -> list[int]:
        local, joint = self.network.local(features), self.network.joint
        return crf.best_classes(local.numpy(force=True), joint.numpy(force=True), links)

    def learn(self, design: Design, links: list[Link | None], classes: np.ndarray) -> None:
        settings = self.settings
        if not settings.joint:  # The joint weights then stay 0.
            links = [None] * len(links)
        count = len(self.labels.statuses)
        local, joint = crf.fit(
            design.matrix, links, classes, count, settings.cost, settings.iterations
        )
        self.network.local.fill(design.keys, local)
        self.network.joint.copy_(torch.from_numpy(joint))


class CascadeCollectiveAnnotator(CollectiveAnnotator):
    """Asks an SVM for each rare class, rarest first. The first yes overrules the joint label."""

    Settings = CascadeSettings

    def __init__(self, settings: CascadeSettings, labels: Labels) -> None:
        super().__init__(settings, labels)
        # A column per class. That of a frequent class is 0, so it never says yes.
        self.network.minority = Table(len(labels.statuses))
        self.network.register_buffer("rarest_first", torch.arange(len(labels.statuses)))

    def decide(self, features: list[Features], links: list[Link | None]) -> list[int]:
        order = self.network.rarest_first.tolist()
        answers = (self.network.minority(features) > 0).tolist()
        return [
            next((label for label in order if says_yes[label]), joint)
            for says_yes, joint in zip(answers, super().decide(features, links), strict=True)
        ]

    def learn(self, design: Design, links: list[Link | None], classes: np.ndarray) -> None:
        super().learn(design, links, classes)
        settings = self.settings
        shares = np.bincount(classes, minlength=len(self.labels.statuses)) / len(classes)
        weights = np.zeros((len(design.keys), len(shares)))
        for label in np.flatnonzero((shares > 0) & (shares < settings.minority_share)):
            weights[:, label] = svm.one_against_rest(
                design.matrix, classes == label, settings.svm_cost, settings.balance
            )
        self.network.minority.fill(design.keys, weights)
        self.network.rarest_first.copy_(torch.from_numpy(shares.argsort(kind="stable")))
