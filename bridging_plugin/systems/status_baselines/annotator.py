"""What the four classifiers share: they give each given mention a status, and nothing else."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch import Tensor, nn

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels, ModelSettings
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.annotator import Annotator
from bridging_plugin.systems.rules.parser import (
    DEFAULT_PARSER,
    has_syntax,
    parse,
    with_cached_syntax,
)
from bridging_plugin.systems.status_baselines.mentions import (
    Edge,
    Features,
    ParsedMentions,
)
from bridging_plugin.text.spelling import plain_document

NO_CLASS = -1

_LAST_KEY = 2**32
"""Above every hash. Its row is zero, and stands for all unknown names."""


def hashes(names: Iterable[str]) -> np.ndarray:
    return np.fromiter((crc32(name.encode(errors="replace")) for name in names), np.int64)


def offsets(bags: Sequence[Features]) -> list[int]:
    """Where each bag starts among all their names, and where the last one ends."""
    return [0, *accumulate(map(len, bags))]


class FeatureMatrix(NamedTuple):
    """The training mentions' features."""

    keys: np.ndarray
    matrix: csr_matrix
    """Shape: (mentions, keys)"""

    @classmethod
    def of(cls, bags: Sequence[Features]) -> "FeatureMatrix":
        """A feature that occurs only once is left out."""
        found = hashes(chain.from_iterable(bags))
        keys, columns, counts = np.unique(found, return_inverse=True, return_counts=True)
        matrix = csr_matrix((np.ones(len(columns)), columns, offsets(bags)))
        return cls(keys[counts > 1], matrix[:, counts > 1].sorted_indices())


class WeightTable(nn.Module):
    """A row of weights for each known name. It takes its length from what it is filled with.

    It is two tensors, so an archive needs no vocabulary and no pickled object.
    """

    keys: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.tensor([_LAST_KEY]))
        self.weights = nn.Parameter(torch.zeros(1, columns))

    def fill(self, keys: np.ndarray, weights: np.ndarray) -> None:
        """`keys` are the names' `hashes`. Of two equal ones, the first counts."""
        keys, first = np.unique(keys, return_index=True)
        self.keys = torch.from_numpy(np.append(keys, _LAST_KEY)).to(self.keys)
        self.weights.data = torch.from_numpy(np.pad(weights[first], ((0, 1), (0, 0)))).to(
            self.weights
        )

    def forward(self, bags: Sequence[Features]) -> Tensor:
        """The sum of each bag's rows. Shape: (bags, columns)"""
        wanted = torch.from_numpy(hashes(chain.from_iterable(bags))).to(self.keys)
        rows = torch.searchsorted(self.keys, wanted)
        rows[self.keys[rows] != wanted] = len(self.keys) - 1
        starts = rows.new_tensor(offsets(bags)[:-1])
        return nn.functional.embedding_bag(rows, self.weights, starts, mode="sum")

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        length = state.get(f"{prefix}keys", self.keys).numel()
        self.keys = self.keys.new_zeros(length)
        self.weights.data = self.weights.new_zeros(length, self.weights.shape[1])
        super()._load_from_state_dict(state, prefix, *rest)


class LinearSettings(ModelSettings):
    parser: str = DEFAULT_PARSER
    """The spaCy pipeline for documents that bring no syntax."""
    extra_features: bool = True
    """Whether to add this package's features to the paper's."""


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
    def features(self, parsed: ParsedMentions) -> list[Features]:
        """For each mention, in the order of `parsed`."""

    @abstractmethod
    def decide(self, features: list[Features], edges: list[Edge | None]) -> list[int]:
        """The classes of one document's mentions."""

    @abstractmethod
    def learn(self, seen: FeatureMatrix, edges: list[Edge | None], classes: np.ndarray) -> None:
        """Set the weights from all the training mentions."""

    def classify(self, document: Document) -> dict[int, int]:
        parsed = self._read(document)
        classes = self.decide(self.features(parsed), parsed.edges)
        return dict(zip(parsed.order, classes, strict=True))

    def fit(self, golds: Sequence[Document]) -> None:
        """A mention without a status counts as context, but is no example and has no edges."""
        features: list[Features] = []
        edges: list[Edge | None] = []
        classes: list[int] = []
        for document, gold in self.examples(golds):
            parsed, rows = self._read(document), dict[int, int]()
            for index, own in enumerate(self.features(parsed)):
                if (label := gold[parsed.order[index]]) != NO_CLASS:
                    edge, rows[index] = parsed.edges[index], len(classes)
                    if edge and edge.target in rows:
                        edges.append(Edge(edge.relation, rows[edge.target]))
                    else:
                        edges.append(None)
                    features.append(own)
                    classes.append(label)
        self.learn(FeatureMatrix.of(features), edges, np.array(classes))

    @contextmanager
    def step(self, cached: bool) -> Iterator[None]:
        self._cached = cached
        try:
            yield
        finally:
            self._cached = False

    def _read(self, document: Document) -> ParsedMentions:
        if not has_syntax(document):
            document = (with_cached_syntax if self._cached else parse)(
                document, self.settings.parser
            )
        return ParsedMentions(document)


def fit_svm(matrix: csr_matrix, targets: np.ndarray, **options: Any) -> Any:
    """Only fitting needs scikit-learn, since a model keeps just the weights."""
    from sklearn.svm import LinearSVC

    # Every mention has a feature that serves as the intercept.
    svm = LinearSVC(fit_intercept=False, dual=True, tol=0.1, random_state=0, **options)
    return svm.fit(matrix, targets)
