"""The readers of particular corpora."""

from typing import Any, Optional

from allennlp.data import DatasetReader

from bridging_plugin.core.document import Document
from bridging_plugin.dataset_readers.documents import DocumentReader
from bridging_plugin.dataset_readers.excerpts import excerpts_of
from bridging_plugin.dataset_readers.folds import Folds
from bridging_plugin.dataset_readers.scenes import scene_documents
from bridging_plugin.errors import warn


@DatasetReader.register("gumbridge")
class GumBridgeReader(DocumentReader):
    """Reads GUMBridge or GUM. For training, it can add short texts to the corpus's long ones.

    Args:
        exclude_genres: Leave out these genres, as they are named in ids such as `GUM_news_fair`.
        excerpts: Add this many short excerpts of the documents that are read.
        scenes: Add this many short invented texts, in which position never tells the antecedent.
    """

    default_format = "gum"

    def __init__(
        self,
        exclude_genres: Optional[list[str]] = None,
        excerpts: int = 0,
        scenes: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._excluded = tuple(f"GUM_{genre}_" for genre in exclude_genres or ())
        self._excerpts, self._scenes = excerpts, scenes

    def documents(self, path: str) -> list[Document]:
        documents = super().documents(path)
        return [
            *documents,
            *excerpts_of(documents, self._excerpts),
            *scene_documents(self._scenes),
        ]

    def _all_documents(self, path: str) -> list[Document]:
        documents = list(super()._all_documents(path))
        for prefix in self._excluded:
            if not any(document.id.startswith(prefix) for document in documents):
                warn(f"exclude_genres: no document's id starts with {prefix}", path)
        return [document for document in documents if not document.id.startswith(self._excluded)]


@DatasetReader.register("isnotes")
class IsNotesReader(DocumentReader):
    default_format = "isnotes"


@DatasetReader.register("bashi")
class BashiReader(DocumentReader):
    default_format = "bashi"


@DatasetReader.register("arrau")
class ArrauReader(DocumentReader):
    default_format = "arrau"


@DatasetReader.register("switchboard")
class SwitchboardReader(DocumentReader):
    """Reads the dialogues that have information status, and leaves out the rest of the release.

    Args:
        split: Read one part of a fixed split. Unlike `folds`, cross-validation leaves it alone.
    """

    default_format = "switchboard"

    def __init__(self, split: Optional[Folds] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._split = split

    def _all_documents(self, path: str) -> list[Document]:
        dialogues = [d for d in super()._all_documents(path) if d.mentions is not None]
        if self._split is None or not dialogues:
            return dialogues
        chosen = self._split.select(dialogue.id for dialogue in dialogues)
        return [dialogue for dialogue in dialogues if dialogue.id in chosen]
