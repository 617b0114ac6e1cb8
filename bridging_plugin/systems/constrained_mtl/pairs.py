"""The bridging and coreference pair scorers, which share their first layer (equation 4)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from bridging_plugin.network.inputs import Spans, Surface
from bridging_plugin.network.layers import BUCKETS, FEATURE_SIZE, RowDropout, bucket, select
from bridging_plugin.network.pairs import PairLayer
from bridging_plugin.systems.constrained_mtl.settings import PairSettings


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
        distance = nn.functional.one_hot(bucket(self.sentences_apart), BUCKETS)
        matches = torch.stack([self.same_string, self.same_head, self.nested], dim=2)
        return torch.cat([distance.float(), matches.float()], dim=2)


class SharedLayer(PairLayer):
    """The layer over [g_i; g_j; g_i * g_j; features] that the two tasks share."""

    def __init__(self, settings: PairSettings, span_size: int) -> None:
        features = BUCKETS + 3 if settings.surface_features else 0
        super().__init__(span_size, settings.hidden_size, features, settings.dropout)
        self.distance = _embedded(BUCKETS, settings.hidden_size)

    def read(self, spans: Tensor, pairs: Pairs, rule_terms: Tensor | int) -> Tensor:
        """(mentions, span size) -> (rows, candidates, hidden size)"""
        first = int(pairs.antecedents.min()) if pairs.antecedents.numel() else 0
        # The block's candidates all lie in this stretch of mentions.
        nearby = spans[first : first + sum(pairs.antecedents.shape)]
        others = pairs.antecedents - first
        distances = torch.arange(1, others.size(1) + 1, device=spans.device)
        terms = select(self.antecedent(nearby), others)
        terms = terms + self.distance(bucket(distances)) + rule_terms
        surface = None if self.features is None else pairs.surface_features()
        return self(select(spans, pairs.rows), select(nearby, others), terms, surface)


class PairScorer(nn.Module):
    """Raw scores, each (rows, candidates), with minus infinity where there is no candidate."""

    def __init__(
        self, settings: PairSettings, span_size: int, coreference: bool, rule_feature: bool
    ) -> None:
        super().__init__()
        size = settings.hidden_size
        self.shared = SharedLayer(settings, span_size)
        # A pair without a rule link adds nothing, so weights pre-trained without rules fit as is.
        self.rule = _embedded(1, size) if rule_feature else None
        self.bridging = self._head(settings)
        self.coreference = self._head(settings) if coreference else None

    def forward(
        self, spans: Tensor, pairs: Pairs, rule_links: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """`rule_links` is r_ij, of shape (rows, candidates). Returns bridging and coreference."""
        rule_terms = 0
        if self.rule is not None:
            rule_terms = rule_links[:, :, None] * self.rule(pairs.rows.new_zeros(1))
        hidden = self.shared.read(spans, pairs, rule_terms)

        def score(head: nn.Module) -> Tensor:
            return head(hidden)[:, :, 0].masked_fill(~pairs.exists, -torch.inf)

        return score(self.bridging), None if self.coreference is None else score(self.coreference)

    @staticmethod
    def _head(settings: PairSettings) -> nn.Module:
        size = settings.hidden_size
        return nn.Sequential(
            nn.Linear(size, size), nn.ReLU(), RowDropout(settings.dropout), nn.Linear(size, 1)
        )


def _embedded(values: int, size: int) -> nn.Module:
    """A feature's embedding, and its share of the linear layer that reads it."""
    return nn.Sequential(
        nn.Embedding(values, FEATURE_SIZE), nn.Linear(FEATURE_SIZE, size, bias=False)
    )
