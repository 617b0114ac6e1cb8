"""The reader for any format, its folds, and the instance that it makes of a document."""

import hashlib
import json
import logging
import os
import random
import re
from collections import Counter, UserList
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Optional

from allennlp.common import FromParams, Tqdm
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField

from bridging_plugin.core import statuses
from bridging_plugin.core.document import Document
from bridging_plugin.corpora import CORPORA
from bridging_plugin.errors import BridgingError, InputError, warn
from bridging_plugin.formats import read_documents
from bridging_plugin.formats.conll import refuse_skeleton
from bridging_plugin.formats.jsonl import to_json
from bridging_plugin.network.archive import (
    ENTITY_TYPE_NAMESPACE,
    LINK_TYPE_NAMESPACE,
    STATUS_NAMESPACE,
)

PARTS = ("train", "dev", "test")

logger = logging.getLogger(__name__)


@dataclass
class Folds(FromParams):
    """Document k of the sorted ids is in fold k modulo `count`.

    Fold `index` is the test part, the next fold is the dev part, and the rest is for training.

    Args:
        part: The part that the reader gives.
        dev: False trains on the dev fold too, for a 9/1 split.
        seed: Shuffle the sorted ids first.
    """

    part: str
    index: int = 0
    count: int = 10
    dev: bool = True
    seed: Optional[int] = None

    def __post_init__(self) -> None:
        parts = PARTS if self.dev else ("train", "test")
        if self.part not in parts:
            raise BridgingError(f"folds.part is {self.part!r}; use one of {', '.join(parts)}")
        if self.count < len(parts) or not 0 <= self.index < self.count:
            raise BridgingError(
                f"folds.count is {self.count} and folds.index is {self.index}: the count must be "
                f"at least {len(parts)}, and the index from 0 to one below the count"
            )

    def select(self, ids: Iterable[str]) -> set[str]:
        ordered = sorted(set(ids))
        if len(ordered) < self.count:
            raise BridgingError(
                f"{len(ordered)} documents cannot fill {self.count} folds: lower the reader's "
                "folds.count, or set its folds to null to read them all"
            )
        if self.seed is not None:
            random.Random(self.seed).shuffle(ordered)
        parts = {self.index: "test", (self.index + 1) % self.count: "dev" if self.dev else "train"}
        return {
            name
            for k, name in enumerate(ordered)
            if parts.get(k % self.count, "train") == self.part
        }


class DocumentBatch(UserList[Document]):
    """AllenNLP logs and serialises its batches; this shows it only the documents' ids."""

    def to_json(self) -> list[str]:
        return [document.id for document in self]

    def __repr__(self) -> str:
        return repr(self.to_json())


class DocumentField(MetadataField):
    """Hands the whole document to the model, and its labels to the vocabulary."""

    __slots__ = ()

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for mention in self.metadata.mentions or ():
            if mention.status is not None:
                counter[STATUS_NAMESPACE][str(mention.status)] += 1
            if isinstance(entity_type := mention.attributes.get("entity_type"), str):
                counter[ENTITY_TYPE_NAMESPACE][entity_type] += 1
        for link in self.metadata.bridging or ():
            for link_type in link.types:
                counter[LINK_TYPE_NAMESPACE][link_type] += 1

    def batch_tensors(self, tensor_list: list[Document]) -> DocumentBatch:
        return DocumentBatch(tensor_list)

    def human_readable_repr(self) -> dict[str, Any]:
        return to_json(self.metadata)

    def __len__(self) -> int:
        return len(self.metadata.tokens)


def document_instance(document: Document) -> Instance:
    return Instance({"documents": DocumentField(document)})


def fingerprint_of(documents: Iterable[Document]) -> str:
    digest = hashlib.sha256()
    for document in documents:
        digest.update(json.dumps(to_json(document)).encode())
    return digest.hexdigest()


def without_part(document_id: str) -> str:
    """The id that all parts of one CoNLL document share."""
    return re.sub(r"#\d+$", "", document_id)


def _derive_and_report(documents: list[Document], path: str) -> None:
    statuses.derive_statuses(documents)
    labels = [mention.status for document in documents for mention in document.mentions or ()]
    if derived := Counter(label for label in labels if isinstance(label, statuses.Derived)):
        counts = ", ".join(f"{count:,} {label}" for label, count in derived.most_common())
        share = f"{derived.total():,} of {len(labels):,} mentions"
        warn(f"the statuses of {share} are derived from links and chains: {counts}", path)
    if missing := labels.count(None):
        warn(
            f"{missing:,} of {len(labels):,} mentions have no status, so none is learned or scored "
            "there. It is not derived where the corpus has statuses that links and chains cannot "
            "give, where a document lacks one of those layers, or for a non-referring mention",
            path,
        )


@DatasetReader.register("bridging_documents")
class DocumentReader(DatasetReader):
    """Gives an instance per document.

    Args:
        format: By default it follows each file's extension or header.
        ontonotes: The folder with the words of ISNotes; by default `$ONTONOTES_DIR`.
        folds: Read one part of a cross-validation split.
        derive_statuses: Fill in missing statuses from the links and chains.
    """

    default_format: Optional[str] = None

    def __init_subclass__(cls, corpus: Optional[str] = None, **kwargs: Any) -> None:
        """The reader of a `corpus` gets that corpus's name and format."""
        super().__init_subclass__(**kwargs)
        if corpus is not None:
            cls.default_format = CORPORA[corpus].format
            DatasetReader.register(corpus)(cls)

    def __init__(
        self,
        format: Optional[str] = None,
        ontonotes: Optional[str] = None,
        folds: Optional[Folds] = None,
        derive_statuses: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._format = format or self.default_format
        self._ontonotes = ontonotes or os.environ.get("ONTONOTES_DIR") or None
        self.folds = folds
        self._derives_statuses = derive_statuses

    def documents(self, path: str) -> list[Document]:
        documents = list(self._all_documents(path))
        if not documents:
            raise InputError("no documents to read here", path)
        if self._derives_statuses:  # From all the folds, so that each is treated alike.
            _derive_and_report(documents, path)
        if self.folds is not None:
            # The parts of one CoNLL document stay together.
            chosen = self.folds.select(without_part(document.id) for document in documents)
            documents = [document for document in documents if without_part(document.id) in chosen]
            logger.info("Reading only %s: %d documents", self.folds, len(documents))
        for document in documents:
            refuse_skeleton(document)
        return documents

    def fingerprint(self, path: str) -> str:
        """It changes whenever the documents that are read from `path` do."""
        return fingerprint_of(self.documents(path))

    def text_to_instance(self, document: Document) -> Instance:
        return document_instance(document)

    def _all_documents(self, path: str) -> Iterable[Document]:
        documents = read_documents(path, self._format, ontonotes=self._ontonotes)
        return Tqdm.tqdm(documents, desc="Reading", unit=" documents", delay=2)

    def _read(self, file_path: str) -> Iterator[Instance]:
        return map(self.text_to_instance, self.documents(str(file_path)))
