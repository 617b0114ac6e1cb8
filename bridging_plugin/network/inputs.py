"""What the network may see of a document, as tensors. No gold label passes through here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.text.lexicon import POSSESSIVE_MARKERS, POSTMODIFIER_OPENERS

# An odd number, so that it has an inverse modulo 2**64.
_HASH_BASE = 0x9E3779B97F4A7C15


class Spans(NamedTuple):
    """Mentions, sorted by start and then by end."""

    starts: Tensor
    ends: Tensor


class Surface(NamedTuple):
    """Per mention, numbers that are equal where the sentence, string or head word is."""

    sentences: Tensor
    strings: Tensor
    heads: Tensor


@dataclass
class Words:
    """A value per token."""

    sentences: Tensor
    forms: Tensor
    """The same number for the same lower-cased word."""
    opens_postmodifier: Tensor
    is_possessive: Tensor

    @classmethod
    def of(cls, document: Document, device: torch.device) -> "Words":
        sentences = torch.tensor(document.sentence_of_token, dtype=torch.long, device=device)
        return cls.of_tokens(document.tokens, sentences)

    @classmethod
    def of_tokens(cls, tokens: list[str], sentences: Tensor) -> "Words":
        lowered = [token.lower() for token in tokens]
        columns = (
            # The suffix keeps an empty token from hashing to 0, which would drop out of a string.
            [hash(f"{word} ") for word in lowered],
            [word in POSTMODIFIER_OPENERS for word in lowered],
            [word in POSSESSIVE_MARKERS for word in lowered],
        )
        return cls(sentences, *map(sentences.new_tensor, columns))

    def surface(self, spans: Spans) -> Surface:
        heads = self.forms[self.head_tokens(spans)]
        return Surface(self.sentences[spans.starts], self._string_hashes(spans), heads)

    def head_tokens(self, spans: Spans) -> Tensor:
        """`heads.surface_head` for all spans at once."""
        openers = self.opens_postmodifier.nonzero()[:, 0]
        openers = torch.cat([openers, openers.new_tensor([len(self.forms)])])
        next_opener = openers[torch.searchsorted(openers, spans.starts, right=True)]
        last = torch.minimum(spans.ends, next_opener) - 1
        return last - self.is_possessive[last] * (last > spans.starts)

    def _string_hashes(self, spans: Spans) -> Tensor:
        """Polynomial hashes modulo 2**64, from prefix sums, so that width costs nothing."""
        forms = self.forms.cpu().numpy().astype(np.uint64)
        powers, inverses = (
            np.full(len(forms), base, dtype=np.uint64).cumprod()
            for base in (_HASH_BASE, pow(_HASH_BASE, -1, 2**64))
        )
        sums = np.concatenate([np.zeros(1, dtype=np.uint64), (forms * powers).cumsum()])
        starts, ends = spans.starts.cpu().numpy(), spans.ends.cpu().numpy()
        hashes = (sums[ends] - sums[starts]) * inverses[starts]
        return torch.from_numpy(hashes.view(np.int64)).to(self.forms.device)


def in_text_order(mentions: list[Mention]) -> list[Mention]:
    """The order of the `mentions` axis."""
    return sorted(mentions, key=lambda mention: (mention.start, mention.end))


def spans_of(mentions: list[Mention], device: torch.device) -> Spans:
    edges = torch.tensor([(m.start, m.end) for m in mentions], dtype=torch.long, device=device)
    return Spans(*edges.view(-1, 2).T.contiguous())


def candidate_indices(rows: Tensor, count: int) -> Tensor:
    """Shape (rows, candidates): the mentions before each row, nearest first; negative if none."""
    return rows[:, None] - torch.arange(1, count + 1, device=rows.device)
