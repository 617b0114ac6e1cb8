"""Bringing each gold document together with its predictions."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.scoring.alignment import characters, on_common_tokens, token_edges


def pair_documents(
    gold: Iterable[Document],
    *systems: Iterable[Document],
    ignore_words: bool = False,
    on_aligned: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Document, ...]]:
    """Each gold document, followed by each system's document of the same id, on the same tokens.

    Where the tokens differ and the text does not, white space aside, all are put on common tokens,
    and `on_aligned` is called. With `ignore_words`, the same number of tokens is enough.
    Documents are held only until their turn, so inputs in the same order stream.
    """
    streams = [_without_repeats(system) for system in systems]
    waiting: list[dict[str, Document]] = [{} for _ in systems]
    names = [
        "the predictions" if len(systems) == 1 else f"the predictions of system {chr(ord('A') + i)}"
        for i in range(len(systems))
    ]
    document = None
    for document in _without_repeats(gold):
        predictions = [_take(document, *x) for x in zip(streams, waiting, names, strict=True)]
        if all(_same_tokens(document, predicted, ignore_words) for predicted in predictions):
            yield document, *predictions
            continue
        for predicted, name in zip(predictions, names, strict=True):
            if characters(predicted) != characters(document):
                raise InputError(_first_difference(document, predicted, name), predicted.place)
        on_aligned()
        yield on_common_tokens(document, *predictions)
    if document is None:
        raise InputError("there are no gold documents to score against")
    for stream, held in zip(streams, waiting, strict=True):
        if extra := next(iter(held.values()), None) or next(stream, None):
            raise InputError(f"document {extra.id!r} is not among the gold documents", extra.place)


def _without_repeats(documents: Iterable[Document]) -> Iterator[Document]:
    places: dict[str, str | None] = {}
    for document in documents:
        if document.id in places:
            first = f", first at {places[document.id]}" if places[document.id] else ""
            raise InputError(f"document {document.id!r} occurs twice{first}", document.place)
        places[document.id] = document.place
        yield document


def _take(
    gold: Document, stream: Iterator[Document], waiting: dict[str, Document], name: str
) -> Document:
    while gold.id not in waiting:
        document = next(stream, None)
        if document is None:
            hint = f"; the first unpaired id there is {next(iter(waiting))!r}" if waiting else ""
            raise InputError(f"gold document {gold.id!r} is missing from {name}{hint}", gold.place)
        waiting[document.id] = document
    return waiting.pop(gold.id)


def _same_tokens(gold: Document, predicted: Document, ignore_words: bool) -> bool:
    if ignore_words:
        return len(gold.tokens) == len(predicted.tokens)
    return gold.tokens == predicted.tokens


def _first_difference(gold: Document, predicted: Document, name: str) -> str:
    """Each side's token at the first character that differs."""
    pairs = zip_longest(characters(gold), characters(predicted))
    position = next(position for position, (a, b) in enumerate(pairs) if a != b)
    index, other = (bisect(token_edges(side), position) - 1 for side in (gold, predicted))
    expected, found = (
        repr(side.tokens[token]) if token < len(side.tokens) else "the end of the document"
        for side, token in ((gold, index), (predicted, other))
    )
    before = f" (after {' '.join(gold.tokens[max(index - 5, 0) : index])!r})" if index else ""
    if len(gold.tokens) == len(predicted.tokens):
        remedy = "if only the spellings differ, use --ignore-words"
    else:
        remedy = (
            f"they have {len(gold.tokens)} and {len(predicted.tokens)} tokens, which can be "
            "aligned only if the texts differ in nothing but white space"
        )
    return (
        f"document {gold.id!r}: token {index}{before} is {expected} in gold but {found} in "
        f"{name}; {remedy}"
    )
