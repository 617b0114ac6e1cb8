"""Tokens as word pieces, a text as overlapping windows of them, and windows as padded batches."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from bridging_plugin.network.settings import EncoderSettings
from bridging_plugin.text.spelling import plain_word

# Byte-level vocabularies tell " ." from ".", and their encoders were trained on running text.
# So tokens are spaced as a writer would space them.
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?)\]%”’-]|\.\.\.|n['’]t|['’](s|d|m|ll|re|ve)", re.IGNORECASE)
_NO_SPACE_AFTER = frozenset("([$“‘-")

PIECES_PER_BATCH = 1024
# About what one more call of the encoder costs.
PADDING_PER_BATCH = 32


def word_pieces(tokenizer: Any, tokens: Sequence[str]) -> list[list[int]]:
    """Each token's piece ids. A token that has none, such as an empty one, is the unknown piece."""
    words = [
        token if previous in _NO_SPACE_AFTER or _NO_SPACE_BEFORE.fullmatch(token) else f" {token}"
        for previous, token in zip(["", *tokens], tokens, strict=False)
    ]
    distinct = list(dict.fromkeys(words))
    if not distinct:
        return []
    # Tokenizers refuse lone surrogates.
    texts = [plain_word(word).encode(errors="replace").decode() for word in distinct]
    # `split_special_tokens` keeps a typed "[SEP]" as text.
    encoded = tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
    pieces = dict(zip(distinct, encoded["input_ids"], strict=True))
    for word in distinct:
        if not word.startswith(" "):
            pieces[word] = _without_space(tokenizer, pieces[word])
    return [pieces[word] or [tokenizer.unk_token_id] for word in words]


def _without_space(tokenizer: Any, pieces: list[int]) -> list[int]:
    """SentencePiece, as in XLM-R, puts its sign for a space before any text that it is given."""
    spelt = "".join(tokenizer.convert_ids_to_tokens(pieces))
    if not spelt.startswith("▁") or tokenizer.unk_token_id in pieces:
        return pieces
    return [piece.id for piece in tokenizer.backend_tokenizer.model.tokenize(spelt[1:])]


class Window(NamedTuple):
    pieces: Tensor
    """Piece ids, with the opening and closing special pieces."""
    words: Tensor
    """Where in `pieces` the words that this window answers for begin."""


class Batch(NamedTuple):
    ids: Tensor
    mask: Tensor
    """Both (windows, pieces)."""
    words: Tensor
    """Where each word begins, counted through the flattened `ids`."""

    @classmethod
    def of(cls, windows: Sequence[Window], padding: int, device: torch.device) -> "Batch":
        pieces = [window.pieces for window in windows]
        ids = pad_sequence(pieces, batch_first=True, padding_value=padding)
        mask = pad_sequence([torch.ones_like(row) for row in pieces], batch_first=True)
        words = torch.cat([window.words + row * ids.size(1) for row, window in enumerate(windows)])
        return cls(ids.to(device), mask.to(device), words.to(device))

    def at_words(self, states: Tensor) -> Tensor:
        """(windows, pieces, size) -> (words, size)"""
        return states.flatten(0, 1).index_select(0, self.words)


def windows_of(
    tokenizer: Any, settings: EncoderSettings, tokens: Sequence[str]
) -> Iterator[Window]:
    if not tokens:
        return
    window, left, right = settings.window, settings.left_context, settings.right_context
    by_word = word_pieces(tokenizer, tokens)
    pieces = list(chain.from_iterable(by_word))
    lengths = torch.tensor([len(word) for word in by_word])
    first_pieces = lengths.cumsum(0) - lengths
    count = 1 if len(pieces) <= left + window + right else -(-len(pieces) // window)
    edges = [len(pieces) * index // count for index in range(count + 1)]
    word_edges = torch.searchsorted(first_pieces, torch.tensor(edges)).tolist()
    opening, closing = tokenizer.cls_token_id, tokenizer.sep_token_id
    for (start, end), (first, last) in zip(pairwise(edges), pairwise(word_edges), strict=True):
        if first < last:  # Otherwise the window lies inside one huge token.
            offset = max(0, start - left)
            ids = torch.tensor([opening, *pieces[offset : end + right], closing])
            yield Window(ids, first_pieces[first:last] - offset + 1)


def by_length(
    lengths: Sequence[int], pieces: int = PIECES_PER_BATCH, padding: int = PADDING_PER_BATCH
) -> Iterator[list[int]]:
    """Indices, longest first, in groups of at most `pieces`, of which `padding` may be padding."""
    group: list[int] = []
    padded = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        width = lengths[group[0] if group else index]
        padded += width - lengths[index]
        if group and ((len(group) + 1) * width > pieces or padded > padding):
            yield group
            group, padded = [], 0
        group.append(index)
    if group:
        yield group
