"""Bringing each gold document together with its predictions, on the same tokens.

Where the sides have cut one text differently, a position counts the characters before it, white
space aside. The common tokens are the pieces between the positions at which any side's tokens
meet, so two mentions get the same pieces exactly if they have the same characters.
"""

import unicodedata
from bisect import bisect, bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise, zip_longest

from bridging_plugin.core.document import GAP, Dependency, Document, Span
from bridging_plugin.errors import InputError


def pair_documents(
    gold: Iterable[Document],
    *systems: Iterable[Document],
    ignore_words: bool = False,
    on_aligned: Callable[[], None] = lambda: None,
    on_unpredicted: Callable[[Document], None] | None = None,
    names: Sequence[str] = (),
) -> Iterator[tuple[Document, ...]]:
    """Each gold document, followed by each system's document of the same id, on the same tokens.

    Where the tokens differ and the text does not, white space aside, all are put on common tokens,
    and `on_aligned` is called. With `ignore_words`, the same number of tokens is enough.
    Documents are held only until their turn, so inputs in the same order stream.

    `on_unpredicted` gets each gold document that no system has, which is otherwise an error.
    `names` are what errors call the systems' documents.
    """
    streams = [_without_repeats(system) for system in systems]
    waiting: list[dict[str, Document]] = [{} for _ in systems]
    names = names or [
        "the predictions" if len(systems) == 1 else f"the predictions of system {chr(ord('A') + i)}"
        for i in range(len(systems))
    ]
    document = None
    for document in _without_repeats(gold):
        taken = [_take(document.id, *own) for own in zip(streams, waiting, strict=True)]
        predictions = [predicted for predicted in taken if predicted is not None]
        if not predictions and on_unpredicted:
            on_unpredicted(document)
            continue
        if len(predictions) < len(taken):
            raise InputError(_missing(document, taken, waiting, names), document.place)
        if all(_same_tokens(document, predicted, ignore_words) for predicted in predictions):
            yield document, *predictions
            continue
        for predicted, name in zip(predictions, names, strict=True):
            if _characters(predicted) != _characters(document):
                raise InputError(_first_difference(document, predicted, name), predicted.place)
        on_aligned()
        yield _on_common_tokens(document, *predictions)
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


def _take(id: str, stream: Iterator[Document], waiting: dict[str, Document]) -> Document | None:
    while id not in waiting and (document := next(stream, None)) is not None:
        waiting[document.id] = document
    return waiting.pop(id, None)


def _missing(
    gold: Document,
    taken: list[Document | None],
    waiting: list[dict[str, Document]],
    names: Sequence[str],
) -> str:
    lacking = taken.index(None)
    cause = f"gold document {gold.id!r} is missing from {names[lacking]}"
    for name, predicted in zip(names, taken, strict=True):
        if predicted is not None:
            return f"{cause}, but not from {name}; systems are compared on the same documents"
    if held := waiting[lacking]:
        cause += f"; the first unpaired id there is {next(iter(held))!r}"
    return f"{cause}; to score a part of the gold documents, use --only-predicted"


def _same_tokens(gold: Document, predicted: Document, ignore_words: bool) -> bool:
    if ignore_words:
        return len(gold.tokens) == len(predicted.tokens)
    return gold.tokens == predicted.tokens


def _first_difference(gold: Document, predicted: Document, name: str) -> str:
    """Each side's token at the first character that differs."""
    pairs = zip_longest(_characters(gold), _characters(predicted))
    position = next(position for position, (a, b) in enumerate(pairs) if a != b)
    index, other = (bisect(_token_edges(side), position) - 1 for side in (gold, predicted))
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


def _characters(document: Document) -> str:
    """The text without its white space, and with accents apart from their letters."""
    return _bare(document.prose())


def _bare(text: str) -> str:
    return unicodedata.normalize("NFD", GAP.sub("", text))


def _token_edges(document: Document) -> list[int]:
    """The position at which each token starts, followed by the number of `_characters`."""
    return list(accumulate((len(_bare(token)) for token in document.tokens), initial=0))


def _on_common_tokens(*documents: Document) -> tuple[Document, ...]:
    """Copies of documents that have equal `_characters`, with the layers that scoring reads."""
    cuts = sorted(set(chain.from_iterable(map(_token_edges, documents))))
    return tuple(_recut(document, cuts) for document in documents)


def _recut(original: Document, cuts: list[int]) -> Document:
    """The document's annotation, moved to the pieces between `cuts`."""
    text = original.prose()
    bare = {character: _bare(character) for character in set(text)}
    places = [index for index, character in enumerate(text) for _ in bare[character]]
    pieces = [text[places[start] : places[end - 1] + 1] for start, end in pairwise(cuts)]
    # Each token's first piece, followed by the number of pieces.
    first = [bisect_left(cuts, position) for position in _token_edges(original)]

    def moved(span: Span) -> Span:
        return first[span[0]], first[span[1]]

    def head(token: int | None) -> int | None:
        """The piece that stands for a token: `Ana` in `Ana's`, and `war` in `anti-war`."""
        own = () if token is None else reversed(range(first[token], first[token + 1]))
        return max(own, key=lambda piece: pieces[piece][0].isalnum(), default=None)

    mentions = {
        mention: replace(
            mention,
            start=first[mention.start],
            end=first[mention.end],
            head=head(mention.head),
            minimal=mention.minimal and moved(mention.minimal),
            parts=mention.parts and tuple(map(moved, mention.parts)),
        )
        for mention in original.mentions or ()
    }
    links = original.bridging and [
        replace(link, antecedent_span=link.antecedent_span and moved(link.antecedent_span))
        for link in original.bridging
    ]
    arcs = []  # A token's other pieces depend on the one that stands for it.
    for token, (governor, relation) in enumerate(chain.from_iterable(original.dependencies or ())):
        own, arc = head(token), Dependency(head(governor), relation)
        run = range(first[token], first[token + 1])
        arcs += [arc if piece == own else Dependency(own, "dep") for piece in run]
    sentences = [slice(*moved(span)) for span in pairwise(original.sentence_starts)]
    try:
        return original.with_mentions(
            mentions,
            mentions=original.mentions and list(mentions.values()),  # Two alike are an error.
            sentences=[pieces[sentence] for sentence in sentences],
            bridging=links,
            dependencies=[arcs[sentence] for sentence in sentences] if arcs else None,
            **dict.fromkeys(("tags", "lemmas", "parses", "named_entities", "speakers")),
        )
    except InputError as error:
        cause = f"{error.cause}, once tokens of white space are left out to align the two texts"
        raise InputError(cause, error.place) from None
