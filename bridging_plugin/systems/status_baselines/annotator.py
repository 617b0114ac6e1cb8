"""What the four classifiers share: they give each given mention a status, and nothing else."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.annotator import Annotator
from bridging_plugin.systems.rules.parse_cache import with_cached_syntax
from bridging_plugin.systems.rules.parser import has_syntax, parse
from bridging_plugin.systems.status_baselines.reading import Reading
from bridging_plugin.systems.status_baselines.relations import Link
from bridging_plugin.systems.status_baselines.table import Design, Features
from bridging_plugin.text.spelling import plain_document

NO_CLASS = -1


class StatusAnnotator(Annotator):
    def __init__(self, settings: Any, labels: Labels) -> None:
        super().__init__(settings, labels)
        if len(labels.statuses) < 2:
            raise BridgingError("the training data needs at least two information statuses")
        self._classes = {status: index for index, status in enumerate(labels.statuses)}

    @abstractmethod
    def classify(self, document: Document) -> dict[int, int]:
        """Each mention's class by its index. There is at least one mention."""

    @torch.no_grad()
    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        annotated = []
        for document in documents:
            classes = self.classify(document) if document.mentions else {}
            mentions = [
                replace(mention, status=self.labels.statuses[classes[index]])
                for index, mention in enumerate(document.mentions or ())
            ]
            annotated.append(replace(document, mentions=mentions))
        return annotated

    def examples(self, golds: Sequence[Document]) -> Iterator[tuple[Document, list[int]]]:
        """Each document that has mentions, as prediction would see it, and its gold classes."""
        for gold in golds:
            if gold.mentions:
                classes = [self._classes.get(m.status or "", NO_CLASS) for m in gold.mentions]
                yield plain_document(gold.unannotated(keep_mentions=True)), classes


class LinearAnnotator(StatusAnnotator):
    """Reads syntax, and is fitted to all training documents at once by the `fit` trainer."""

    _cached = False

    @abstractmethod
    def features(self, reading: Reading) -> list[Features]:
        """For each mention of the reading."""

    @abstractmethod
    def decide(self, features: list[Features], links: list[Link | None]) -> list[int]:
        """The classes of one document's mentions."""

    @abstractmethod
    def learn(self, design: Design, links: list[Link | None], classes: np.ndarray) -> None:
        """Set the weights from all the training mentions."""

    def classify(self, document: Document) -> dict[int, int]:
        reading = self._read(document)
        classes = self.decide(self.features(reading), reading.links)
        return dict(zip(reading.order, classes, strict=True))

    def fit(self, golds: Sequence[Document]) -> None:
        """A mention without a status counts as context, but is no example and has no links."""
        features: list[Features] = []
        links: list[Link | None] = []
        classes: list[int] = []
        for document, gold in self.examples(golds):
            reading, rows = self._read(document), dict[int, int]()
            for index, own in enumerate(self.features(reading)):
                if (label := gold[reading.order[index]]) != NO_CLASS:
                    link, rows[index] = reading.links[index], len(classes)
                    if link and link.target in rows:
                        links.append(Link(link.relation, rows[link.target]))
                    else:
                        links.append(None)
                    features.append(own)
                    classes.append(label)
        self.learn(Design.of(features), links, np.array(classes))

    @contextmanager
    def step(self, cached: bool) -> Iterator[None]:
        self._cached = cached
        try:
            yield
        finally:
            self._cached = False

    def _read(self, document: Document) -> Reading:
        if not has_syntax(document):
            document = (with_cached_syntax if self._cached else parse)(
                document, self.settings.parser
            )
        return Reading(document)
