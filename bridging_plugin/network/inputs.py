"""A document as tensors. Gold labels go into `Targets` alone, which only the losses read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bridging_plugin.core.document import Document, Mention
from bridging_plugin.network.layers import BUCKETS, Spans, bucket
from bridging_plugin.text.lexicon import POSSESSIVE_MARKERS, POSTMODIFIER_OPENERS

# An odd number, so that it has an inverse modulo 2**64.
_HASH_BASE = 0x9E3779B97F4A7C15

UNLABELLED = -100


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
    def of(cls, document: Document, device: torch.device, english: bool = True) -> "Words":
        sentences = torch.tensor(document.sentence_of_token, dtype=torch.long, device=device)
        return cls.of_tokens(document.tokens, sentences, english)

    @classmethod
    def of_tokens(cls, tokens: list[str], sentences: Tensor, english: bool = True) -> "Words":
        """Unless the words are `english`, only punctuation shows where a head is."""
        lowered = [token.lower() for token in tokens]
        columns = (
            # The suffix keeps an empty token from hashing to 0, which would drop out of a string.
            [hash(f"{word} ") for word in lowered],
            [word in POSTMODIFIER_OPENERS and (english or not word.isalpha()) for word in lowered],
            [english and word in POSSESSIVE_MARKERS for word in lowered],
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


def spans_of(mentions: list[Mention], device: torch.device) -> Spans:
    edges = torch.tensor([(m.start, m.end) for m in mentions], dtype=torch.long, device=device)
    return Spans(*edges.view(-1, 2).T.contiguous())


def candidate_indices(rows: Tensor, count: int) -> Tensor:
    """Shape (rows, candidates): the mentions before each row, nearest first; negative if none."""
    return rows[:, None] - torch.arange(1, count + 1, device=rows.device)


class Pairs(NamedTuple):
    """A block of mentions with their candidates. All but `rows` are (rows, candidates)."""

    rows: Tensor
    antecedents: Tensor
    """Mention indices; 0 where `exists` is false."""
    exists: Tensor
    sentences_apart: Tensor
    same_string: Tensor
    same_head: Tensor
    nested: Tensor

    @classmethod
    def of(cls, rows: Tensor, candidates: Tensor, spans: Spans, surface: Surface) -> "Pairs":
        own, other, exists = rows[:, None], candidates.clamp(min=0), candidates >= 0
        return cls(
            rows,
            other,
            exists,
            sentences_apart=surface.sentences[own] - surface.sentences[other],
            same_string=exists & (surface.strings[own] == surface.strings[other]),
            same_head=exists & (surface.heads[own] == surface.heads[other]),
            nested=exists & (spans.starts[own] < spans.ends[other]),
        )

    def surface_features(self) -> Tensor:
        distance = functional.one_hot(bucket(self.sentences_apart), BUCKETS)
        matches = torch.stack([self.same_string, self.same_head, self.nested], dim=2)
        return torch.cat([distance.float(), matches.float()], dim=2)


@dataclass
class Targets:
    """A layer that the document does not annotate is `None`, and gives no loss."""

    bridging: Tensor | None
    """(mentions, options), true where the option is right. All false for an anaphor whose
    antecedent is no mention or out of reach: a dummy target would fight constraint P1."""
    coreference: Tensor | None
    """(mentions, options). Likewise all false where every antecedent is out of reach, for P2."""
    statuses: Tensor
    """(mentions,) label indices, or `UNLABELLED`."""


def targets_of(
    document: Document, labels: Sequence[str], candidates: int, device: torch.device
) -> Targets:
    mentions = sorted(document.mentions or [])
    row_of = {mention: row for row, mention in enumerate(mentions)}
    entity_of: dict[Mention | None, int] = {
        m: entity for entity, ms in enumerate(document.clusters) for m in ms
    }
    label_index = {label: index for index, label in enumerate(labels)}

    def tensor(values: list[int]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=device)

    rows = torch.arange(len(mentions), device=device)
    entities = tensor([entity_of[mention] for mention in mentions])
    indices = candidate_indices(rows, candidates)
    # Shape: (mentions, candidates); -1 where there is no candidate.
    candidate_entities = entities[indices.clamp(min=0)].masked_fill(indices < 0, -1)

    coreference = None
    if document.has_entities:
        is_first = torch.isin(rows, tensor([row_of[min(own)] for own in document.clusters]))
        coreference = torch.cat([is_first[:, None], candidate_entities == entities[:, None]], dim=1)

    bridging = None
    if document.bridging is not None:
        anaphors = tensor([row_of[link.anaphor] for link in document.bridging])
        wanted = tensor([entity_of.get(link.antecedent, -2) for link in document.bridging])
        hits = (candidate_entities[anaphors] == wanted[:, None]).long()
        right = torch.zeros_like(indices).index_add_(0, anaphors, hits) > 0
        bridging = torch.cat([~torch.isin(rows, anaphors)[:, None], right], dim=1)

    statuses = tensor([label_index.get(mention.status or "", UNLABELLED) for mention in mentions])
    return Targets(bridging, coreference, statuses)
