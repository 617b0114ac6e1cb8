"""One member of the ensemble: every trained layer between the encoder and the scores."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from bridging_plugin.core.settings import Labels
from bridging_plugin.network.detector import MentionDetector
from bridging_plugin.network.layers import (
    BiLstm,
    LayerMix,
    PairLayer,
    SpanEncoder,
    Spans,
    select,
    with_dummy,
)
from bridging_plugin.network.settings import ContextSettings, SpanSettings
from bridging_plugin.systems.cascade.features import ENTITY_FEATURES, Candidates, Passage, Salience
from bridging_plugin.systems.cascade.settings import CascadeSettings

# Standardized states are large for layers that start as PyTorch starts them.
_INPUT_SCALE = 0.4
# Antecedents are learned from few links, and overfit the words of a mention first.
_CORE_DROPOUT = 0.5
_SPANS_PER_BLOCK = 2048

_PAIR_DROPOUT = 0.2
_GATE_SCALE = 0.3


class Member(nn.Module):
    def __init__(
        self, settings: CascadeSettings, labels: Labels, encoder_size: int, pair_features: int
    ) -> None:
        super().__init__()
        size, state_size, dropout = settings.size, 2 * settings.lstm_size, settings.dropout
        context = ContextSettings(
            residual=True,
            lstm_size=settings.lstm_size,
            lstm_layers=1,
            input_dropout=dropout,
            dropout=dropout,
        )
        self.mix = LayerMix(context, len(settings.encoder.layers), encoder_size, _INPUT_SCALE)
        self.lstm = BiLstm(context, state_size)
        self.detector = MentionDetector(settings.mention_detector, state_size)
        self.spans = SpanEncoder(SpanSettings(size=size, dropout=dropout), state_size)
        self.entity_type = LabelLayer(size, len(labels.entity_types))
        self.coreference = CoreferenceScorer(size, pair_features, settings.coreference_shortlist)
        self.classifier = MentionClassifier(size, len(labels.statuses))
        self.core_meaning = nn.Sequential(nn.Dropout(_CORE_DROPOUT), nn.Linear(encoder_size, size))
        self.span_meaning = nn.Linear(size, size, bias=False)
        self.meaning_dropout = nn.Dropout(_CORE_DROPOUT)
        self.ranker = AntecedentRanker(
            size, pair_features + ENTITY_FEATURES, len(labels.link_types), settings.gated_features
        )

    def read(self, standardized: Tensor, passage: Passage) -> Tensor:
        """(tokens, layers, encoder size) -> (tokens, state size)"""
        return self.lstm(self.mix(standardized), passage.segment_of_token)

    def represent(self, states: Tensor, spans: Spans, cores: Tensor) -> tuple[Tensor, Tensor]:
        """Each mention's vector for coreference and status, and its meaning for bridging."""
        vectors = self.spans(states, spans, _SPANS_PER_BLOCK)
        meanings = _INPUT_SCALE * self.core_meaning(cores) + self.span_meaning(vectors)
        return vectors, self.meaning_dropout(meanings)


class CoreferenceScorer(nn.Module):
    """A bilinear score for every candidate, and a deeper one for the best few."""

    def __init__(self, size: int, features: int, shortlist: int) -> None:
        super().__init__()
        self._shortlist = shortlist
        self.query = nn.Linear(size, size + features)
        self.direct = nn.Linear(features, 1)
        self.pair = PairLayer(size, size, features, _PAIR_DROPOUT)
        self.output = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, 1))

    def forward(self, vectors: Tensor, pairs: Candidates) -> tuple[Tensor, Tensor]:
        """Coarse and fine scores, each (rows, options). Fine is -inf off the shortlist."""
        own = select(vectors, pairs.rows)
        query = 0.1 * self.query(own)
        query, weights = query[:, : own.size(1)], query[:, own.size(1) :] + self.direct.weight
        coarse = (query @ vectors.T).gather(1, pairs.candidates) + self.direct.bias
        coarse = coarse + (weights[:, None] @ pairs.features.mT)[:, 0]
        coarse = coarse.masked_fill(~pairs.exists, -torch.inf)

        kept, columns = coarse.topk(min(self._shortlist, coarse.size(1)), dim=1)
        others = pairs.candidates.gather(1, columns)
        features = pairs.features[torch.arange(len(own), device=own.device)[:, None], columns]
        terms = select(self.pair.antecedent(vectors), others)
        hidden = self.pair(own, select(vectors, others), terms, features)
        fine = kept + self.output(hidden)[:, :, 0]
        fine = torch.full_like(coarse, -torch.inf).scatter(1, columns, fine)
        return with_dummy(coarse), with_dummy(fine)


class MentionClassifier(nn.Module):
    """Information status, and whether a mention is a bridging anaphor at all."""

    def __init__(self, size: int, statuses: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(3 * size + 3, size),
            nn.ReLU(),
            nn.Dropout(_PAIR_DROPOUT),
            nn.Linear(size, size),
            nn.ReLU(),
            nn.Dropout(_PAIR_DROPOUT),
        )
        self.status = LabelLayer(size, statuses)
        self.anaphor = nn.Linear(size, 1)
        nn.init.constant_(self.anaphor.bias, -2.5)

    def forward(
        self, vectors: Tensor, pairs: Candidates, coreference: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits of shape (rows, statuses) and (rows,)."""
        own = select(vectors, pairs.rows)
        chances = coreference.softmax(1)[:, 1:]
        weights = chances.new_zeros(len(own), len(vectors))
        likely = weights.scatter_add(1, pairs.candidates, chances) @ vectors
        parts = [own, likely, own * likely, pairs.matches, chances.sum(1, keepdim=True)]
        hidden = self.layers(torch.cat(parts, dim=1))
        return self.status(hidden), self.anaphor(hidden)[:, 0]


class Ranking(NamedTuple):
    antecedents: Tensor
    """(anaphors, candidates) logits."""
    evidence: Tensor
    """(anaphors,): what the candidates add to the logit of being an anaphor."""
    link_types: Tensor


class AntecedentRanker(nn.Module):
    """Scores each candidate both as a mention and as the mean of its entity's mentions."""

    def __init__(self, size: int, features: int, link_types: int, gated: bool) -> None:
        super().__init__()
        self.entity = nn.Linear(size, size, bias=False)
        self.pair = PairLayer(size, size, features, _PAIR_DROPOUT)
        self.direct = nn.Linear(features, 1, bias=False)
        self.gate = nn.Linear(size, features) if gated else None
        for weight in self.gate.parameters() if self.gate else ():
            nn.init.zeros_(weight)
        self.output = nn.Linear(size, 1, bias=False)
        self.summary = nn.Sequential(
            nn.Linear(3 * size, size), nn.ReLU(), nn.Dropout(_PAIR_DROPOUT)
        )
        self.evidence = nn.Linear(size, 1)
        self.link_type = LabelLayer(size, link_types)

    def forward(
        self, meanings: Tensor, vectors: Tensor, pairs: Candidates, known: Salience
    ) -> Ranking:
        """`known.features` already holds the pairs' own."""
        own, others = select(meanings, pairs.rows), select(meanings, pairs.candidates)
        entities = known.same_entity @ others / known.same_entity.sum(2, keepdim=True)
        terms = select(self.pair.antecedent(meanings), pairs.candidates) + self.entity(entities)
        hidden = self.pair(own, (others + entities) / 2, terms, known.features)
        logits = (self.output(hidden) + self.direct(known.features))[:, :, 0]
        if self.gate is not None:
            logits = logits + _GATE_SCALE * (self.gate(own)[:, None] @ known.features.mT)[:, 0]
        logits = logits.masked_fill(~pairs.exists, -torch.inf)
        expected = (logits.softmax(1).detach()[:, None] @ hidden)[:, 0]
        summary = self.summary(torch.cat([select(vectors, pairs.rows), own, expected], dim=1))
        return Ranking(logits, self.evidence(summary)[:, 0], self.link_type(summary))


class LabelLayer(nn.Module):
    """A linear layer with a row per label. It may have none, which `nn.Linear` warns of."""

    def __init__(self, size: int, labels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(labels, size) * 0.02)
        self.bias = nn.Parameter(torch.zeros(labels))

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs @ self.weight.T + self.bias
