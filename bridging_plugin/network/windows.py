"""Tokens as word pieces, a text as overlapping windows of them, and windows as padded batches."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bridging_plugin.network.settings import EncoderSettings
from bridging_plugin.text.spelling import plain_word

# Byte-level vocabularies tell " ." from ".", and their encoders were trained on running text.
# So tokens are spaced as a writer would space them.
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?)\]%”’-]|\.\.\.|n['’]t|['’](s|d|m|ll|re|ve)", re.IGNORECASE)
_NO_SPACE_AFTER = frozenset("([$“‘-")

PIECES_PER_BATCH = 1024
# About what one more call of the encoder costs.
PADDING_PER_BATCH = 32

_LONGEST_PACKED = 256
_MOST_ROWS = 16
# In a row of this many pieces, a base-size encoder's attention costs as much as all else.
_COSTLY_WIDTH = 4608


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
    owners: Tensor
    """Which of its row's windows a piece belongs to, from 1. Padding has 0."""
    positions: Tensor
    """A piece's place in its window. All three are (rows, pieces)."""
    words: Tensor
    """Where each word begins, counted through the flattened `ids`."""
    shares_rows: bool

    @classmethod
    def of(cls, rows: Sequence[Sequence[Window]], padding: int, device: torch.device) -> "Batch":
        """The windows of a row lie end to end."""
        width = max(sum(len(window.pieces) for window in row) for row in rows)
        ids = torch.full((len(rows), width), padding)
        owners, positions, words = torch.zeros_like(ids), torch.zeros_like(ids), []
        for number, row in enumerate(rows):
            start = 0
            for owner, (pieces, own_words) in enumerate(row, 1):
                place = number, slice(start, start + len(pieces))
                ids[place], owners[place] = pieces, owner
                positions[place] = torch.arange(len(pieces))
                words.append(own_words + number * width + start)
                start += len(pieces)
        moved = (part.to(device) for part in (ids, owners, positions, torch.cat(words)))
        return cls._make([*moved, len(words) > len(rows)])

    def inputs(self, first_position: int | None) -> dict[str, Tensor]:
        """What a transformer needs beside `ids` to read each window as if it were alone."""
        if not self.shares_rows:
            return {"attention_mask": self.owners}
        assert first_position is not None, "only some encoders' windows may share a row"
        # Shape: (rows, 1, pieces, pieces), to add to every head's logits.
        mask = (self.owners[:, None, :, None] == self.owners[:, None, None, :]).float().log()
        return {"attention_mask": mask, "position_ids": self.positions + first_position}

    def at_words(self, states: Tensor) -> Tensor:
        """(rows, pieces, size) -> (words, size)"""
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


def unpacked(lengths: Sequence[int]) -> Iterator[list[list[int]]]:
    """Batches of rows of indices, with a row for each."""
    return ([[index] for index in group] for group in by_length(lengths))


def packed(lengths: Sequence[int]) -> Iterator[list[list[int]]]:
    """As `unpacked`, but short windows share rows.

    A few texts seldom have like lengths, and would need either much padding or a call each.
    """
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    for rows in unpacked([lengths[i] for i in order if lengths[i] > _LONGEST_PACKED]):
        yield [[order[place]] for (place,) in rows]
    group: list[int] = []
    total = 0
    for index in (i for i in order if lengths[i] <= _LONGEST_PACKED):
        if total + lengths[index] > PIECES_PER_BATCH:
            yield _in_rows(group, lengths)
            group, total = [], 0
        group.append(index)
        total += lengths[index]
    if group:
        yield _in_rows(group, lengths)


def _in_rows(group: list[int], lengths: Sequence[int]) -> list[list[int]]:
    """Each window goes to the shortest row. More rows need more padding, but less attention."""
    choices = []
    for count in range(1, min(len(group), _MOST_ROWS) + 1):
        rows, widths = [list[int]() for _ in range(count)], [0] * count
        for index in group:
            shortest = widths.index(min(widths))
            rows[shortest].append(index)
            widths[shortest] += lengths[index]
        choices.append((count * max(widths) * (_COSTLY_WIDTH + max(widths)), rows))
    return min(choices)[1]
