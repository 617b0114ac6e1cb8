"""Putting annotations of one text on the same tokens, where each side has cut it differently.

A position counts the characters before it, white space aside. The common tokens are the pieces
between the positions at which any side's tokens meet, so two mentions get the same pieces exactly
if they have the same characters.
"""

import unicodedata
from dataclasses import replace
from itertools import accumulate, chain, pairwise

from bridging_plugin.core.document import GAP, Dependency, Document, Mention, Span, SplitAntecedent
from bridging_plugin.errors import InputError


def characters(document: Document) -> str:
    """The text without its white space, and with accents apart from their letters."""
    return _bare(document.prose())


def _bare(text: str) -> str:
    return unicodedata.normalize("NFD", GAP.sub("", text))


def token_edges(document: Document) -> list[int]:
    """The position at which each token starts, followed by the number of `characters`."""
    return list(accumulate((len(_bare(token)) for token in document.tokens), initial=0))


def on_common_tokens(*documents: Document) -> tuple[Document, ...]:
    """Copies of documents that have equal `characters`, with the layers that scoring reads."""
    edges = list(map(token_edges, documents))
    cuts = sorted(set(chain.from_iterable(edges)))
    piece_at = {position: piece for piece, position in enumerate(cuts)}
    return tuple(
        _Recut(document, cuts, [piece_at[position] for position in own]).document()
        for document, own in zip(documents, edges, strict=True)
    )


class _Recut:
    """A document's annotation, moved to the pieces between `cuts`."""

    def __init__(self, original: Document, cuts: list[int], first_piece: list[int]) -> None:
        self.original = original
        self.first_piece = first_piece
        """Each token's, followed by the number of pieces."""
        text = original.prose()
        bare = {character: _bare(character) for character in set(text)}
        places = [index for index, character in enumerate(text) for _ in bare[character]]
        self.pieces = [text[places[start] : places[end - 1] + 1] for start, end in pairwise(cuts)]

    def document(self) -> Document:
        original = self.original
        moved = {id(mention): self._mention(mention) for mention in original.mentions or ()}
        links = original.bridging and [
            replace(
                link,
                anaphor=moved[id(link.anaphor)],
                antecedent=link.antecedent and moved[id(link.antecedent)],
                antecedent_span=link.antecedent_span and self._span(link.antecedent_span),
            )
            for link in original.bridging
        ]
        splits = original.split_antecedents and [
            SplitAntecedent(moved[id(split.anaphor)], [moved[id(m)] for m in split.antecedents])
            for split in original.split_antecedents
        ]
        sentences = [slice(*self._span(span)) for span in pairwise(original.sentence_starts)]
        arcs = self._dependencies()
        try:
            return Document(
                original.id,
                [self.pieces[sentence] for sentence in sentences],
                original.text,
                mentions=original.mentions and list(moved.values()),
                bridging=links,
                split_antecedents=splits,
                dependencies=[arcs[sentence] for sentence in sentences] if arcs else None,
                place=original.place,
                markup=original.markup,
            )
        except InputError as error:
            cause = f"{error.cause}, once tokens of white space are left out to align the two texts"
            raise InputError(cause, error.place) from None

    def _span(self, span: Span) -> Span:
        return self.first_piece[span[0]], self.first_piece[span[1]]

    def _head(self, token: int) -> int | None:
        """The piece that stands for a token: `Ana` in `Ana's`, and `war` in `anti-war`."""
        pieces = reversed(range(*self._span((token, token + 1))))
        return max(pieces, key=lambda piece: self.pieces[piece][0].isalnum(), default=None)

    def _mention(self, mention: Mention) -> Mention:
        start, end = self._span((mention.start, mention.end))
        return replace(
            mention,
            start=start,
            end=end,
            head=None if mention.head is None else self._head(mention.head),
            minimal=mention.minimal and self._span(mention.minimal),
            parts=mention.parts and tuple(map(self._span, mention.parts)),
        )

    def _dependencies(self) -> list[Dependency]:
        """One per piece. A token's other pieces depend on the one that stands for it."""
        arcs = []
        tokens = chain.from_iterable(self.original.dependencies or ())
        for token, (governor, relation) in enumerate(tokens):
            head = self._head(token)
            own = Dependency(None if governor is None else self._head(governor), relation)
            pieces = range(*self._span((token, token + 1)))
            arcs += [own if piece == head else Dependency(head, "dep") for piece in pieces]
        return arcs
