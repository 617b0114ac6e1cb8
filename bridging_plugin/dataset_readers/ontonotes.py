"""Coreference corpora in the CoNLL-2012 columns, less the documents that must stay unseen."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Optional

from allennlp.data import DatasetReader

from bridging_plugin.core.document import Document
from bridging_plugin.corpora.isnotes import DOCUMENT_IDS
from bridging_plugin.dataset_readers.documents import DocumentReader, without_part
from bridging_plugin.formats import read_documents

logger = logging.getLogger(__name__)


@DatasetReader.register("ontonotes")
class OntoNotesReader(DocumentReader):
    """Reads OntoNotes, LitBank, OntoGUM and the reference scorer's files.

    Args:
        split: In the release's tree, read only this split's English documents: `train`,
            `development` or `test`. A folder without such splits is read whole.
        exclude: Document ids, in full or only their last part, as in `wsj_1004`.
        exclude_isnotes: Also exclude the 50 documents of ISNotes.
        exclude_corpora: Also exclude every document in these folders or files, of any format.
    """

    default_format = "conll"

    def __init__(
        self,
        split: Optional[str] = None,
        exclude: Optional[list[str]] = None,
        exclude_isnotes: bool = False,
        exclude_corpora: Optional[list[str]] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._split = split
        self._exclude = [*(exclude or ()), *(DOCUMENT_IDS if exclude_isnotes else ())]
        self._exclude_corpora = exclude_corpora or []

    def _all_documents(self, path: str) -> Iterable[Document]:
        excluded = {_article(name) for name in self._exclude}
        for corpus in self._exclude_corpora:
            held_out = read_documents(corpus, ontonotes=self._ontonotes)
            excluded.update(_article(document.id) for document in held_out)
        folders = _english_folders(Path(path), self._split) or [Path(path)]
        documents = [d for folder in folders for d in read_documents(folder, self._format)]
        kept = [document for document in documents if _article(document.id) not in excluded]
        logger.info("Excluded %d of %d documents", len(documents) - len(kept), len(documents))
        return kept


def _article(document_id: str) -> str:
    """One name for `nw/wsj/10/wsj_1004`, its parts, and ARRAU's `wsjarrau_1004`."""
    return without_part(document_id).rpartition("/")[2].replace("wsjarrau_", "wsj_")


def _english_folders(root: Path, split: Optional[str]) -> list[Path]:
    """The release has Arabic and Chinese beside English, under `SPLIT/data/LANGUAGE`."""
    return sorted(root.glob(f"**/{split or '*'}/data/english"))
