"""Tokens to word pieces."""

import re
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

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
    # Tokenizers refuse lone surrogates, and byte-level ones tell "é" from "e" with an accent added.
    texts = [normalize("NFC", word.encode(errors="replace").decode()) for word in distinct]
    # `split_special_tokens` keeps a typed "[SEP]" as text.
    encoded = tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
    pieces = dict(zip(distinct, encoded["input_ids"], strict=True))
    return [pieces[word] or [tokenizer.unk_token_id] for word in words]
