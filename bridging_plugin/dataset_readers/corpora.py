"""A reader for each corpus. Only those that have options of their own are written out."""

import hashlib
import logging
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Optional

from allennlp.common import Tqdm

from bridging_plugin.core.document import Document
from bridging_plugin.corpora import CORPORA
from bridging_plugin.corpora.isnotes import DOCUMENT_IDS
from bridging_plugin.corpora.ontonotes import english_folders
from bridging_plugin.dataset_readers.documents import DocumentReader, Folds, without_part
from bridging_plugin.dataset_readers.scenes import scene_documents
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats import read_documents, reading

logger = logging.getLogger(__name__)

_SENTENCES = (2, 5)
_MOST_TOKENS = 120
_LOWER_CASED = 0.25

_MENTION_END = re.compile(rb"\)\S*[ \t\r]*$", re.MULTILINE)
_NOTHING_LEFT = (
    "every document here is excluded or has no coreference. Pre-training needs the rest of "
    "OntoNotes; training_config/ablations/no_pretraining.jsonnet trains without it"
)


class GumBridgeReader(DocumentReader, corpus="gumbridge"):
    """Reads GUMBridge or GUM. For training, it can add short texts to the corpus's long ones.

    Args:
        exclude_genres: Leave out these genres, as they are named in ids such as `GUM_news_fair`.
        excerpts: Add this many short excerpts of the documents that are read.
        scenes: Add this many short invented texts, in which position never tells the antecedent.
    """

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


class SwitchboardReader(DocumentReader, corpus="switchboard"):
    """Reads the dialogues that have information status, and leaves out the rest of the release.

    Args:
        split: Read one part of a fixed split. Unlike `folds`, cross-validation leaves it alone.
    """

    def __init__(self, split: Optional[Folds] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._split = split

    def _all_documents(self, path: str) -> list[Document]:
        dialogues = [d for d in super()._all_documents(path) if d.mentions is not None]
        if self._split is None or not dialogues:
            return dialogues
        chosen = self._split.select(dialogue.id for dialogue in dialogues)
        return [dialogue for dialogue in dialogues if dialogue.id in chosen]


class OntoNotesReader(DocumentReader, corpus="ontonotes"):
    """Reads OntoNotes, LitBank, OntoGUM and the reference scorer's files, if they have coreference.

    Args:
        split: In the release's tree, read only this split's English documents: `train`,
            `development` or `test`. A folder without such splits is read whole.
        exclude: Document ids, in full or only their last part, as in `wsj_1004`.
        exclude_isnotes: Also exclude the 50 documents of ISNotes.
        exclude_corpora: Also exclude every document in these folders or files, of any format.
    """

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

    def fingerprint(self, path: str) -> str:
        """From the files' bytes, since parsing the release takes a minute."""
        excluded = self._excluded()
        digest = hashlib.sha256(" ".join(sorted(excluded)).encode())
        for file in self._files(path, excluded):
            digest.update(file.read_bytes())
        return digest.hexdigest()

    def _all_documents(self, path: str) -> Iterable[Document]:
        excluded = self._excluded()
        files = reading.DocumentReader(self._files(path, excluded), self._format)
        documents = Tqdm.tqdm(files, desc="Reading coreference", unit=" documents")
        if kept := [document for document in documents if _article(document.id) not in excluded]:
            return kept
        raise InputError(_NOTHING_LEFT, path)

    def _excluded(self) -> set[str]:
        excluded = {_article(name) for name in self._exclude}
        for corpus in self._exclude_corpora:
            held_out = read_documents(corpus, ontonotes=self._ontonotes)
            excluded.update(_article(document.id) for document in held_out)
        return excluded

    def _files(self, path: str, excluded: set[str]) -> list[Path]:
        """Most of the release was never annotated for coreference, and would teach "none"."""
        found = reading.DocumentReader(english_folders(Path(path), self._split), self._format)
        files = [file for file, _ in found.inputs if file is not None]
        wanted = [file for file in files if file.stem not in excluded]
        kept = [f for f in wanted if self._format != "conll" or _MENTION_END.search(f.read_bytes())]
        counts = len(files), len(files) - len(wanted), len(wanted) - len(kept)
        logger.info("Of %d files, %d are excluded and %d have no coreference", *counts)
        if not kept:
            raise InputError(_NOTHING_LEFT, path)
        return kept


for _corpus in CORPORA.keys() - {"gumbridge", "ontonotes", "switchboard"}:
    _name = f"{_corpus.title()}Reader"  # A global, so that a loader's workers can unpickle it.
    globals()[_name] = type(_name, (DocumentReader,), {}, corpus=_corpus)


def _article(document_id: str) -> str:
    """One name for `nw/wsj/10/wsj_1004`, its parts, and ARRAU's `wsjarrau_1004`."""
    return without_part(document_id).rpartition("/")[2].replace("wsjarrau_", "wsj_")


def excerpts_of(documents: Sequence[Document], count: int, seed: int = 0) -> Iterator[Document]:
    """At most `count` runs of a few sentences, some in lower case, like users' own short texts."""
    generator = random.Random(seed)
    places = [(d, first) for d in documents for first in range(1, len(d.sentences) - 1)]
    for document, first in generator.sample(places, min(count, len(places))):
        starts = document.sentence_starts
        end = min(first + generator.randint(*_SENTENCES), len(document.sentences))
        while end > first + 1 and starts[end] - starts[first] > _MOST_TOKENS:
            end -= 1
        yield excerpt(document, first, end, lower_cased=generator.random() < _LOWER_CASED)


def excerpt(document: Document, first: int, end: int, lower_cased: bool = False) -> Document:
    """Sentences `first` to `end`. A status that rested on the text before them is dropped."""
    start, stop = document.sentence_starts[first], document.sentence_starts[end]
    cluster_of = document.clusters_by_mention()
    kept = {
        m: replace(m.moved(-start), head=None, minimal=None)
        for m in cluster_of
        if start <= m.start and m.end <= stop and not m.parts
    }
    for cluster in document.clusters:
        if cluster[0] not in kept and (inside := [kept[m] for m in cluster if m in kept]):
            inside[0].status = None
    links = []
    for link in document.bridging or ():
        if anaphor := kept.get(link.anaphor):
            cluster = cluster_of[link.antecedent] if link.antecedent else []
            if earlier := [kept[m] for m in cluster if m in kept and m < link.anaphor]:
                links.append(replace(link, anaphor=anaphor, antecedent=earlier[-1]))
            else:
                anaphor.status = None
    sentences = document.sentences[first:end]
    return Document(
        f"{document.id}:{first}",
        [[word.lower() for word in words] for words in sentences] if lower_cased else sentences,
        mentions=list(kept.values()),
        bridging=None if document.bridging is None else links,
    )
