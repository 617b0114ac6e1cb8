"""The one path from text to links, for Python, `bridging predict` and `allennlp predict`."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from bridging_plugin import annotators
from bridging_plugin.annotators import Annotator
from bridging_plugin.archive import read_archive
from bridging_plugin.document import Document
from bridging_plugin.errors import BridgingError, InputError, warn
from bridging_plugin.formats.text import tokenize

SHIPPED = {name: Path(__file__).parent / f"pretrained/{name}.tar.gz" for name in ("fast", "best")}
DEFAULT_MODEL = "fast"
MAX_TOKENS = 1_000_000

TOKENS_PER_BATCH = 4000
DOCUMENTS_PER_BATCH = 256


class Resolver:
    """Finds mentions, their entities and statuses, and the bridging links between them.

    >>> document = Resolver.load()("Ana bought a boat. The mast was cracked.")
    >>> [(link.anaphor.text, link.antecedent.text) for link in document.bridging]
    [('The mast', 'a boat')]
    """

    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator

    @classmethod
    def load(
        cls,
        model: str | PathLike[str] | None = None,
        *,
        encoder: str | PathLike[str] | None = None,
        device: str | torch.device | None = None,
        threshold: float | None = None,
    ) -> "Resolver":
        """Open "fast" (the default), "best", or an archive that `allennlp train` wrote.

        `encoder` is a folder with a copy of the model's frozen encoder, to use in place of the hub.
        `device` is by default CUDA if there is one. `threshold` replaces the model's own: links
        with a lower score are left out.
        """
        path = archive_path(model)
        archive = read_archive(path)
        block = archive.config["model"]
        if encoder is not None:
            if not isinstance(block.get("encoder"), dict):
                raise BridgingError(f"{path}: this model has no frozen encoder to name")
            block["encoder"]["name"] = str(Path(encoder).expanduser())
        if threshold is not None:
            _set_threshold(block, threshold)
        target = _find_device(device)
        # New layers draw random weights; leave the caller's generator alone.
        with torch.random.fork_rng(devices=[]):
            annotator = annotators.build(block, archive.labels)
        try:
            torch.nn.ModuleDict({"network": annotator.network}).load_state_dict(archive.weights)
        except RuntimeError as error:
            raise BridgingError(
                f"{path}: damaged, its weights do not fit its config. "
                "Copy it again, or make it again with `allennlp train`"
            ) from error
        annotator.network.eval().to(target)
        return cls(annotator)

    def __call__(self, text: str | Document, *, gold_mentions: bool = False) -> Document:
        """Annotate a text, or a copy of a document.

        A document keeps its tokens and syntax, and with `gold_mentions` its mentions' spans.
        Its entities, statuses and links are never read.
        """
        return next(self.pipe([text], gold_mentions=gold_mentions))

    def pipe(
        self, texts: Iterable[str | Document], *, gold_mentions: bool = False
    ) -> Iterator[Document]:
        """Annotate a stream in batches: one result for each input, in order."""
        if isinstance(texts, str):
            raise TypeError("pipe takes many texts; for one, call the resolver itself")
        for batch in batches(_prepare(text, gold_mentions) for text in texts):
            if not gold_mentions and not self._annotator.finds_mentions:
                found = self._mention_finder.annotate(batch)
                batch = [document.unannotated(keep_mentions=True) for document in found]
            yield from self._annotator.annotate(batch)

    @cached_property
    def _mention_finder(self) -> Annotator:
        warn("this model has no mention detector, so `fast` finds the mentions")
        return Resolver.load()._annotator


def archive_path(model: str | PathLike[str] | None) -> Path:
    """The file that `Resolver.load(model)` opens. A file called `best` is reached as `./best`."""
    if model is None:
        return SHIPPED[DEFAULT_MODEL]
    if isinstance(model, str) and model in SHIPPED:
        return SHIPPED[model]
    return Path(model).expanduser()


def check(document: Document, gold_mentions: bool) -> None:
    """Raise `InputError` for a document that cannot be annotated as asked."""
    if len(document.tokens) > MAX_TOKENS:
        cause = f"has {len(document.tokens):,} tokens, and the limit is {MAX_TOKENS:,}: split it"
    elif gold_mentions and document.mentions is None:
        cause = "has no mentions: add them, or do not ask for gold mentions"
    else:
        return
    raise InputError(f"document {document.id!r} {cause}", document.place)


def _set_threshold(block: dict[str, Any], threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise BridgingError(f"the threshold is {threshold}, but scores run from 0 to 1")
    decoding = block.setdefault("decoding", {})
    if block.get("type") != "cascade" and decoding.get("method") != "entity":
        raise BridgingError("only a cascade model, or one with entity decoding, takes a threshold")
    decoding["threshold"] = threshold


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


def _prepare(text: str | Document, gold_mentions: bool) -> Document:
    if not isinstance(text, str | Document):
        raise TypeError(f"expected a str or a Document, not {type(text).__name__}")
    document = tokenize(text) if isinstance(text, str) else text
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
