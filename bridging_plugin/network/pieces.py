"""Tokens to word pieces."""

import re
from collections.abc import Sequence
from typing import Any

from bridging_plugin.text.spelling import plain_word

# Byte-level vocabularies tell " ." from ".", and their encoders were trained on running text.
# So tokens are spaced as a writer would space them.
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?)\]%”’-]|\.\.\.|n['’]t|['’](s|d|m|ll|re|ve)", re.IGNORECASE)
_NO_SPACE_AFTER = frozenset("([$“‘-")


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
