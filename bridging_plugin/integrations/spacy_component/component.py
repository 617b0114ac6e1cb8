"""The pipeline component, whose model follows its pipeline to disk and to other processes."""

import inspect
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

import torch
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Token
from spacy.util import minibatch

from bridging_plugin.core.document import GAP, Document
from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.integrations.spacy_component.annotations import set_annotations
from bridging_plugin.resolver import Resolver, archive_path
from bridging_plugin.review.endpoint import KEY_VARIABLE
from bridging_plugin.review.reviewer import Reviewer
from bridging_plugin.text.sentences import BLANK_LINE, sentence_starts
from bridging_plugin.text.spelling import VisibleText

ARCHIVE = "model.tar.gz"

_SECRET = re.compile(r"key|token|secret|passw|auth|^sig|^code$", re.IGNORECASE)


class BridgingComponent(Pipe):
    """It holds an archive's bytes, and makes a `Resolver` from them on first use.

    A missing archive is no error until it is needed: `spacy.load` builds a component from its
    old config, whose path may be gone, and only then hands it the saved copy.
    """

    def __init__(
        self,
        name: str,
        model: str | None = None,
        context: str | None = None,
        review: Any = None,
        **options: Any,
    ) -> None:
        self.name = name
        self._context = context
        self._options = options
        self._reviewer = None if review is None else _reviewer(review)
        self._origin = str(archive_path(model))
        """What errors call the archive."""
        self._archive: bytes | None = None
        self._resolver: Resolver | None = None
        self._process = os.getpid()
        with suppress(OSError):
            self._archive = archive_path(model).read_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        """A spawned worker loads the encoder itself, rather than have it sent down a pipe."""
        return type(self).__new__, (type(self),), vars(self) | {"_resolver": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)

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
        results = self._loaded().pipe(map(to_document, docs, words), context=contexts)
        for doc, own_words, result in zip(docs, words, results, strict=True):
            set_annotations(doc, own_words, result)

    def _loaded(self) -> Resolver:
        if os.getpid() != self._process:
            # A forked worker inherits OpenMP's thread pool without its threads, and would wait
            # for them for ever. Spawned workers would each try to use every core.
            torch.set_num_threads(1)
        if self._resolver is None:
            with TemporaryDirectory() as folder:
                self.to_disk(folder)
                copy = str(Path(folder, ARCHIVE))
                try:
                    self._resolver = Resolver.load(copy, **self._options, reviewer=self._reviewer)
                except BridgingError as error:
                    raise BridgingError(str(error).replace(copy, self._origin)) from error.__cause__
        return self._resolver

    def to_bytes(self, **_: Any) -> bytes:
        if self._archive is None:
            raise BridgingError(
                f"{self._origin}: cannot read this archive. "
                "Set `model` to fast, best, or the model.tar.gz that `allennlp train` wrote"
            )
        return self._archive

    def from_bytes(self, data: bytes, **_: Any) -> Self:
        self._archive, self._resolver = data, None
        self._origin = f"the bytes of the component {self.name!r}"
        return self

    def to_disk(self, path: str | Path, **_: Any) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, ARCHIVE).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, **_: Any) -> Self:
        file = Path(path, ARCHIVE)
        if not file.is_file():
            raise BridgingError(f"{file}: missing from the saved pipeline. Copy or save it again")
        self._archive, self._resolver, self._origin = file.read_bytes(), None, str(file)
        return self


def words_of(doc: Doc) -> list[Token]:
    return [token for token in doc if not GAP.fullmatch(token.text)]


def to_document(doc: Doc, words: Sequence[Token]) -> Document:
    """What the model reads: spaCy's tokens, less those that are white space.

    Sentences start where the pipeline says so, and after a blank line. Where it says nothing, they
    start where they would in plain text.
    """
    text = doc.text
    spans = [(word.idx, word.idx + len(word)) for word in words]
    visible = VisibleText(text)
    seen = [(visible.offset(start), visible.offset(end)) for start, end in spans]
    guesses = set(sentence_starts(visible.text, seen))
    sentences: list[list[str]] = []
    for index, word in enumerate(words):
        if (
            not index
            or BLANK_LINE.search(text, spans[index - 1][1], word.idx)
            # spaCy may start a sentence at the white space before its first word.
            or any(doc[i].is_sent_start for i in range(words[index - 1].i + 1, word.i + 1))
            or (word.is_sent_start is None and index in guesses)
        ):
            sentences.append([])
        sentences[-1].append(word.text)
    return Document("doc", sentences, text)


def _reviewer(settings: Any) -> Reviewer:
    """From the config's `review`. spaCy saves the config, so it may hold no key."""
    known = inspect.signature(Reviewer).parameters.keys() - {"key"}
    if not isinstance(settings, dict) or not {"url", "model"} <= settings.keys():
        raise BridgingError('`review` needs both an address and a model: {"url": …, "model": …}')
    url = urlsplit(str(settings["url"]))
    if "key" in settings or "@" in url.netloc or any(map(_SECRET.search, parse_qs(url.query))):
        raise BridgingError(
            f"`review` holds a key, which spaCy would save: put it in {KEY_VARIABLE}"
        )
    if unknown := settings.keys() - known:
        raise BridgingError(f"`review` has no {min(unknown)!r}; it has {', '.join(sorted(known))}")
    return Reviewer(**settings)
