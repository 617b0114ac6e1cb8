"""The one path from text to links, for Python, `bridging predict` and `allennlp predict`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import repeat, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, SupportsIndex

import torch

from bridging_plugin.answers.context import in_context
from bridging_plugin.answers.names import add_heads_and_names
from bridging_plugin.core.arguments import LOAD_OPTIONS
from bridging_plugin.core.document import Context, Document
from bridging_plugin.core.files import user_path
from bridging_plugin.errors import BridgingError, InputError, warn
from bridging_plugin.formats.conll import refuse_skeleton
from bridging_plugin.formats.source import errors_at
from bridging_plugin.network.annotator import Annotator, build
from bridging_plugin.network.archive import read_archive
from bridging_plugin.network.encoder import OnEncoder, has_bfloat16
from bridging_plugin.review.reviewer import Review, Reviewer
from bridging_plugin.text.language import only_in, other_language
from bridging_plugin.text.tokenizer import MAX_TOKENS, SURROGATE, tokenize

SHIPPED = {name: Path(__file__).parent / f"pretrained/{name}.tar.gz" for name in ("fast", "best")}
DEFAULT_MODEL = "fast"
MAX_CONTEXT_CHARACTERS = 5_000

TOKENS_PER_BATCH = 4000
DOCUMENTS_PER_BATCH = 256

# It has none of the commonest words, so the language identifier is loaded too.
_WARM_UP = "Ana bought a small boat. Its mast was already cracked."

_ANY = 'to annotate it all the same, give --language any, or language="any" in Python'


class _NoText(InputError, TypeError):
    """Such as the NaN of an empty cell in pandas."""


class Resolver:
    """Finds mentions, their entities and statuses, and the bridging links between them.

    >>> document = Resolver.load()("Ana bought a boat. The mast was cracked.")
    >>> [(link.anaphor.text, link.antecedent.text) for link in document.bridging]
    [('The mast', 'a boat')]
    """

    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator
        self.review: Review | None = None
        """The second stage of `pipe`, after `unreviewed`, if there is a reviewer."""
        self._reopen: Callable[[], Resolver] | None = None
        if isinstance(annotator.network, OnEncoder):
            annotator.network.tuned.merge()

    @classmethod
    def load(
        cls,
        model: str | PathLike[str] | None = None,
        *,
        encoder: str | PathLike[str] | None = None,
        device: str | torch.device | None = None,
        threshold: float | None = None,
        precision: str | None = None,
        alternatives: int = 0,
        language: str | None = None,
        reviewer: Reviewer | None = None,
    ) -> "Resolver":
        """Open "fast" (the default), "best", or an archive that `allennlp train` wrote.

        `encoder` is a folder with a copy of the model's frozen encoder, to use in place of the hub.
        `device` is by default CUDA if there is one. `threshold` replaces the model's own: links
        with a lower score are left out. `precision` is the encoder's: "float32", the default, or
        "bfloat16", which is quicker on devices that have it and changes scores a little.
        `alternatives` keeps that many of each link's next likeliest entities. `language` replaces
        the model's own, and with "any" no text is passed over as foreign. A `reviewer` checks each
        result's unsure links and pronouns, and `threshold` then applies to the revised scores.
        """
        arguments = dict(locals())
        path = archive_path(model)
        archive = read_archive(path)
        block = archive.config["model"]
        if encoder is not None:
            if not isinstance(block.get("encoder"), dict):
                raise BridgingError(f"{path}: this model has no frozen encoder to name")
            block["encoder"]["name"] = str(user_path(encoder))
        if language is not None:
            block["language"] = language
        if threshold is not None and not 0 <= threshold <= 1:
            raise BridgingError(f"the threshold is {threshold}, but scores run from 0 to 1")
        target = _find_device(device)
        # New layers draw random weights; leave the caller's generator alone.
        with torch.random.fork_rng(devices=[]):
            annotator = build(block, archive.labels)
        if threshold is not None:
            annotator.set_threshold(threshold)
        if alternatives:
            annotator.keep_alternatives(alternatives)
        review = None if reviewer is None else Review(reviewer, annotator, threshold, alternatives)
        try:
            annotator.load_weights(archive.weights)
        except RuntimeError as error:
            raise BridgingError(
                f"{path}: damaged, its weights do not fit its config. "
                "Copy it again, or make it again with `allennlp train`"
            ) from error
        resolver = cls(annotator)
        resolver.review = review
        _set_precision(annotator, precision, target)
        annotator.network.eval().to(target)
        options: dict[str, Any] = {name: arguments[name] for name in LOAD_OPTIONS}
        options["model"] = path.resolve()
        resolver._reopen = partial(cls.load, reviewer=reviewer, **options)
        return resolver

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A pickle holds the arguments of `load`, and no weights."""
        return super().__reduce_ex__(protocol) if self._reopen is None else (self._reopen, ())

    def __call__(
        self, text: str | Document, *, gold_mentions: bool = False, context: str | None = None
    ) -> Document:
        """Annotate a text, or a copy of a document.

        A document keeps its tokens and syntax, and with `gold_mentions` its mentions' spans.
        Its entities, statuses and links are never read. `context` says what the text is about,
        such as "a kettle", so that links and pronouns can lead there.
        """
        return next(self.pipe([text], gold_mentions=gold_mentions, context=[context]))

    def pipe(
        self,
        texts: Iterable[str | Document],
        *,
        gold_mentions: bool = False,
        context: str | Iterable[str | None] | None = None,
    ) -> Iterator[Document]:
        """Annotate a stream in batches: one result for each input, in order.

        `context` is one string for all the texts, or has a string or `None` for each.
        """
        annotated = self.unreviewed(texts, gold_mentions=gold_mentions, context=context)
        return annotated if self.review is None else self.review.pipe(annotated)

    def unreviewed(
        self,
        texts: Iterable[str | Document],
        *,
        gold_mentions: bool = False,
        context: str | Iterable[str | None] | None = None,
    ) -> Iterator[Document]:
        """The model's part of `pipe`. With a reviewer, it keeps every link for `review` to see."""
        if isinstance(texts, str):
            raise TypeError("pipe takes many texts; for one, call the resolver itself")
        pairs = enumerate(_with_contexts(texts, context))
        annotate = partial(self._in_context, gold_mentions=gold_mentions)
        warned = False
        for batch in batches(_prepare(text, own, gold_mentions, n) for n, (text, own) in pairs):
            for result in only_in(self._annotator.language, batch, annotate):
                if result.not_annotated and not warned:
                    warned = True
                    place = result.place or repr(result.id)
                    warn(f"not annotated: {result.not_annotated}; {_ANY} (first in {place})")
                yield result

    def warm_up(self) -> None:
        """Load all that later texts would, so that a service's memory is steady from the start."""
        document = tokenize(_WARM_UP)
        if language := self._annotator.language:
            other_language(document, language)
        self._in_context([document], gold_mentions=False)
        if isinstance(self._annotator.network, OnEncoder):
            self._annotator.network.encoder.read_all_weights()

    def _in_context(self, batch: list[Document], gold_mentions: bool) -> list[Document]:
        annotate = partial(self._annotate, gold_mentions=gold_mentions)
        return list(map(add_heads_and_names, in_context(batch, annotate, self._find_mentions)))

    def _annotate(self, batch: list[Document], gold_mentions: bool) -> list[Document]:
        if not gold_mentions and not self._annotator.finds_mentions:
            batch = self._find_mentions(batch)
        return self._annotator.predict(batch)

    def _find_mentions(self, batch: list[Document]) -> list[Document]:
        finder = self._annotator if self._annotator.finds_mentions else self._mention_finder
        return [document.unannotated(keep_mentions=True) for document in finder.predict(batch)]

    @cached_property
    def _mention_finder(self) -> Annotator:
        warn("this model has no mention detector, so `fast` finds the mentions")
        return Resolver.load(device=next(self._annotator.network.parameters()).device)._annotator


def archive_path(model: str | PathLike[str] | None) -> Path:
    """The file that `Resolver.load(model)` opens. A file called `best` is reached as `./best`."""
    if model is None:
        return SHIPPED[DEFAULT_MODEL]
    if isinstance(model, str) and model in SHIPPED:
        return SHIPPED[model]
    return user_path(model)


def check(document: Document, gold_mentions: bool) -> None:
    """Raise `InputError` for a document that cannot be annotated as asked."""
    refuse_skeleton(document)
    if len(document.tokens) > MAX_TOKENS:
        cause = f"has {len(document.tokens):,} tokens, and the limit is {MAX_TOKENS:,}: split it"
    elif document.context and len(document.context.text) > MAX_CONTEXT_CHARACTERS:
        cause = f"has a context of over {MAX_CONTEXT_CHARACTERS:,} characters: put that in the text"
    elif document.context and SURROGATE.search(document.context.text):
        cause = "has a context that is not UTF-8 text"
    elif gold_mentions and document.mentions is None:
        cause = "has no mentions: add them, or do not ask for gold mentions"
    else:
        return
    raise InputError(f"document {document.id!r} {cause}", document.place)


def _set_precision(annotator: Annotator, precision: str | None, device: torch.device) -> None:
    if precision in (None, "float32"):
        return
    if precision != "bfloat16":
        raise BridgingError(f"the precision is {precision!r}; use float32 or bfloat16")
    if not isinstance(annotator.network, OnEncoder):
        raise BridgingError("only cascade and constrained_mtl models can run in bfloat16")
    if not has_bfloat16(device):
        warn(f"this {device.type} has no bfloat16 of its own, so it is slower than float32 here")
    annotator.network.encoder.use_bfloat16()


def _find_device(name: str | torch.device | None) -> torch.device:
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.ones(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:  # Each backend has its own.
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise BridgingError(
            f"cannot use the device {str(name)!r} ({cause}). Name another, such as cpu or cuda:0"
        ) from None


def _with_contexts(
    texts: Iterable[str | Document], context: str | Iterable[str | None] | None
) -> Iterator[tuple[Any, Any]]:
    if context is None or isinstance(context, str):
        yield from zip(texts, repeat(context))
        return
    missing = object()
    for position, pair in enumerate(zip_longest(texts, context, fillvalue=missing)):
        if any(part is missing for part in pair):
            fewer = "texts" if pair[0] is missing else "contexts"
            raise InputError(f"the {fewer} end after {position}: give one context for each text")
        yield pair


def _prepare(
    text: str | Document, context: str | None, gold_mentions: bool, position: int
) -> Document:
    place = f"the input at position {position}"
    if not isinstance(text, str | Document):
        raise _NoText(f"expected a str or a Document, not {type(text).__name__}", place)
    if not isinstance(context, str | None):
        raise _NoText(f"expected a str or None as context, not {type(context).__name__}", place)
    with errors_at(place):
        document = tokenize(text) if isinstance(text, str) else text
        if context is not None:
            document = replace(document, context=Context(context) if context.strip() else None)
        check(document, gold_mentions)
    return document.unannotated(keep_mentions=gold_mentions)


def batches(documents: Iterator[Document]) -> Iterator[list[Document]]:
    """The groups in which `pipe` annotates documents."""
    batch: list[Document] = []
    tokens = 0
    try:
        for document in documents:
            batch.append(document)
            tokens += len(document.tokens)
            if tokens >= TOKENS_PER_BATCH or len(batch) == DOCUMENTS_PER_BATCH:
                yield batch
                batch, tokens = [], 0
    except InputError:
        if batch:  # The good documents before a bad one still get their results.
            yield batch
        raise
    if batch:
        yield batch
