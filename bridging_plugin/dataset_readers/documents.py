"""The reader for any format, on which the corpus readers build."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, Optional

from allennlp.data import DatasetReader, Instance

from bridging_plugin.core.document import Document
from bridging_plugin.dataset_readers.fields import document_instance
from bridging_plugin.dataset_readers.folds import Folds
from bridging_plugin.errors import InputError
from bridging_plugin.formats import read_documents
from bridging_plugin.formats.conll.reader import refuse_skeleton

logger = logging.getLogger(__name__)


def without_part(document_id: str) -> str:
    """The id that all parts of one CoNLL document share."""
    return re.sub(r"#\d+$", "", document_id)


@DatasetReader.register("bridging_documents")
class DocumentReader(DatasetReader):
    """Gives an instance per document.

    Args:
        format: By default it follows each file's extension or header.
        ontonotes: The folder with the words of ISNotes; by default `$ONTONOTES_DIR`.
        folds: Read one part of a cross-validation split.
    """

    default_format: Optional[str] = None

    def __init__(
        self,
        format: Optional[str] = None,
        ontonotes: Optional[str] = None,
        folds: Optional[Folds] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._format = format or self.default_format
        self._ontonotes = ontonotes or os.environ.get("ONTONOTES_DIR") or None
        self._folds = folds

    def documents(self, path: str) -> list[Document]:
        documents = list(self._all_documents(path))
        if not documents:
            raise InputError("no documents to read here", path)
        if self._folds is not None:
            # The parts of one CoNLL document stay together.
            chosen = self._folds.select(without_part(document.id) for document in documents)
            documents = [document for document in documents if without_part(document.id) in chosen]
            logger.info("Reading only %s: %d documents", self._folds, len(documents))
        for document in documents:
            refuse_skeleton(document)
        return documents

    def text_to_instance(self, document: Document) -> Instance:
        return document_instance(document)

    def _all_documents(self, path: str) -> Iterable[Document]:
        return read_documents(path, self._format, ontonotes=self._ontonotes)

    def _read(self, file_path: str) -> Iterator[Instance]:
        return map(self.text_to_instance, self.documents(str(file_path)))
