"""The pipeline component: annotating, and spaCy's protocol for saving and loading."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.util import minibatch

from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.integrations.spacy_component.annotations import set_annotations
from bridging_plugin.integrations.spacy_component.model import PortableModel
from bridging_plugin.integrations.spacy_component.tokens import to_document, words_of

ARCHIVE = "model.tar.gz"


class BridgingComponent(Pipe):
    def __init__(self, name: str, model: PortableModel, context: str | None = None) -> None:
        self.name = name
        self._model = model
        self._context = context

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            yield from self._survivors(docs)

    def _survivors(self, docs: Sequence[Doc]) -> Iterable[Doc]:
        """If a batch fails, each document is tried alone, so that only the culprit fails."""
        try:
            self._annotate(docs)
        except Exception as error:
            if isinstance(error, BridgingError) and not isinstance(error, InputError):
                raise  # No document is at fault if the model cannot load, or its reviewer is down.
            if len(docs) == 1:  # spaCy's default handler raises the error again.
                self.get_error_handler()(self.name, self, docs, error)
                return []
            return (survivor for doc in docs for survivor in self._survivors([doc]))
        return docs

    def _annotate(self, docs: Sequence[Doc]) -> None:
        words = [words_of(doc) for doc in docs]
        given = (doc._.bridging_context for doc in docs)
        contexts = [self._context if own is None else own for own in given]
        results = self._model.resolver().pipe(map(to_document, docs, words), context=contexts)
        for doc, own_words, result in zip(docs, words, results, strict=True):
            set_annotations(doc, own_words, result)

    def to_bytes(self, **_: Any) -> bytes:
        return self._model.archive

    def from_bytes(self, data: bytes, **_: Any) -> Self:
        self._model.replace(data, f"the bytes of the component {self.name!r}")
        return self

    def to_disk(self, path: str | Path, **_: Any) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, ARCHIVE).write_bytes(self._model.archive)

    def from_disk(self, path: str | Path, **_: Any) -> Self:
        file = Path(path, ARCHIVE)
        if not file.is_file():
            raise BridgingError(f"{file}: missing from the saved pipeline. Copy or save it again")
        self._model.replace(file.read_bytes(), str(file))
        return self
