"""The constrained multi-task network of Kobayashi, Hou & Ng (2022), section 3."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from bridging_plugin.core.settings import Labels
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.encoder import OnEncoder
from bridging_plugin.network.inputs import Pairs, Targets, Words, candidate_indices
from bridging_plugin.network.layers import (
    BUCKETS,
    FEATURE_SIZE,
    BiLstm,
    LayerMix,
    PairLayer,
    RowDropout,
    SpanEncoder,
    Spans,
    bucket,
    learns_on_cpu,
    select,
    with_dummy,
)
from bridging_plugin.systems.constrained_mtl.constraints import Evidence, constrain, margin
from bridging_plugin.systems.constrained_mtl.losses import Scores, link_losses, status_loss
from bridging_plugin.systems.constrained_mtl.phrases import Phrases
from bridging_plugin.systems.constrained_mtl.settings import (
    DecodingSettings,
    LossSettings,
    MultiTaskSettings,
    PairSettings,
    StatusSettings,
)
from bridging_plugin.systems.constrained_mtl.sparse import Products, TwoLayers

MENTIONS_PER_BLOCK = 64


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
        terms = terms + self.distance(bucket(distances))
        terms += rule_terms
        surface = None if self.features is None else pairs.surface_features()
        own = select(spans, pairs.rows)
        if not learns_on_cpu(spans):
            return self(own, select(nearby, others), terms, surface)
        products = Products.apply(own, nearby, others, self.product.weight)
        return self.finish(products, own, terms, surface)


class PairHead(nn.Sequential):
    """One task's own layers: (rows, candidates, size) -> (rows, candidates)."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__(nn.Linear(size, size), nn.ReLU(), RowDropout(dropout), nn.Linear(size, 1))

    def forward(self, input: Tensor) -> Tensor:
        if not learns_on_cpu(input):
            return super().forward(input)[:, :, 0]
        layers: list[Any] = list(self)
        first, _, dropout, last = layers
        # A row's candidates share their mask, so it can fall on the last layer's weights.
        weights = dropout(last.weight.expand(len(input), 1, -1))[:, 0]
        return TwoLayers.apply(input, first.weight, first.bias, weights) + last.bias


class PairScorer(nn.Module):
    """Equations 1 and 4. Scores are (rows, candidates), and minus infinity for no candidate."""

    def __init__(
        self, settings: PairSettings, span_size: int, coreference: bool, rule_feature: bool
    ) -> None:
        super().__init__()
        size = settings.hidden_size
        self.shared = SharedLayer(settings, span_size)
        # A pair without a rule link adds nothing, so weights pre-trained without rules fit as is.
        self.rule = _embedded(1, size) if rule_feature else None
        self.bridging = PairHead(size, settings.dropout)
        self.coreference = PairHead(size, settings.dropout) if coreference else None

    def forward(
        self, spans: Tensor, pairs: Pairs, rule_links: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """`rule_links` is r_ij, of shape (rows, candidates). Returns bridging and coreference."""
        # Early mentions have few candidates, and columns without any are not computed.
        reach = max(1, int(pairs.exists.any(0).sum()))
        near = Pairs(pairs.rows, *(values[:, :reach].contiguous() for values in pairs[1:]))
        rule_terms = 0
        if self.rule is not None:
            rule_terms = rule_links[:, :reach, None] * self.rule(pairs.rows.new_zeros(1))
        hidden = self.shared.read(spans, near, rule_terms)

        def score(head: nn.Module) -> Tensor:
            scores = functional.pad(head(hidden), (0, rule_links.size(1) - reach))
            return scores.masked_fill(~pairs.exists, -torch.inf)

        return score(self.bridging), None if self.coreference is None else score(self.coreference)


def _embedded(values: int, size: int) -> nn.Module:
    """A feature's embedding, and its share of the linear layer that reads it."""
    return nn.Sequential(
        nn.Embedding(values, FEATURE_SIZE), nn.Linear(FEATURE_SIZE, size, bias=False)
    )


class StatusHead(nn.Module):
    """The information status head (equations 2 and 3)."""

    is_bridging: Tensor
    is_old: Tensor
    """Masks over the labels."""

    def __init__(self, settings: StatusSettings, span_size: int, labels: Sequence[str]) -> None:
        super().__init__()
        self.labels = list(labels)
        is_bridging = [label in settings.bridging_labels for label in labels]
        needs_some = settings.bridging_labels or settings.informs_bridging
        if (needs_some and not any(is_bridging)) or all(is_bridging):
            raise BridgingError(
                f"the data has the statuses {self.labels}, and model.status.bridging_labels is "
                f"{list(settings.bridging_labels)}: name some of them there, or set model.status "
                "to null for data without information status"
            )
        is_old = [label == settings.old_label for label in labels]
        self.register_buffer("is_bridging", torch.tensor(is_bridging), persistent=False)
        self.register_buffer("is_old", torch.tensor(is_old), persistent=False)
        self.layers = nn.Sequential(
            nn.Linear(span_size, settings.hidden_size),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.hidden_size, settings.hidden_size),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.hidden_size, len(labels)),
        )

    def forward(self, spans: Tensor, pairs: Pairs, coreference: Tensor | None) -> Tensor:
        """Logits of shape (rows, labels), from each mention's own span."""
        return self.layers(select(spans, pairs.rows))


class MultiTaskNetwork(OnEncoder):
    def __init__(
        self, settings: MultiTaskSettings, labels: Labels, head: type[StatusHead] = StatusHead
    ) -> None:
        super().__init__(settings.encoder)
        self.settings = settings
        self.mix = LayerMix(settings.context, len(settings.encoder.layers), self.encoder.size)
        self.lstm = BiLstm(settings.context, self.mix.size)
        self.spans = SpanEncoder(settings.spans, self.lstm.size)
        rule_feature = settings.rules is not None and settings.rules.use == "feature"
        self.pairs = PairScorer(settings.pairs, self.spans.size, settings.coreference, rule_feature)
        status = settings.status
        self.status = head(status, self.spans.size, labels.statuses) if status else None

    def represent(self, states: Tensor, spans: Spans) -> Tensor:
        """g_i for each mention, from the BiLSTM's `states`."""
        return self.spans(states, spans, 16 * MENTIONS_PER_BLOCK)

    def forward(
        self, vectors: Tensor, words: Words, spans: Spans, rule_links: Tensor, text: Phrases
    ) -> Scores:
        """Score the mentions, given their `vectors` and r_ij as (mentions, candidates)."""
        surface = words.surface(spans)
        blocks = []
        for rows in torch.arange(len(vectors), device=self.device).split(MENTIONS_PER_BLOCK):
            pairs = Pairs.of(rows, candidate_indices(rows, rule_links.size(1)), spans, surface)
            scores = self.score(vectors, pairs, rule_links[rows])
            blocks.append(self._constrain(scores, pairs, text))
        bridging, coreference, status = zip(*blocks, strict=True)
        return Scores(torch.cat(bridging), _join(coreference), _join(status))

    def candidate_count(self, mentions: int) -> int:
        return max(1, min(self.settings.pairs.candidates, mentions - 1))

    def losses(
        self, settings: LossSettings, scores: Scores, targets: Targets, rule_links: Tensor
    ) -> dict[str, Tensor]:
        """The unweighted terms of equation 11."""
        losses = link_losses(settings, scores, targets, rule_links, self.training)
        if self.status is not None and scores.status is not None:
            losses["status"] = status_loss(
                scores.status, targets.statuses, self.status.is_bridging, settings.status_costs
            )
        return losses

    def score(self, vectors: Tensor, pairs: Pairs, rule_links: Tensor) -> Scores:
        """The three tasks on their own, still without the dummy antecedent."""
        bridging, coreference = self.pairs(vectors, pairs, rule_links)
        logits = None if self.status is None else self.status(vectors, pairs, coreference)
        return Scores(bridging, coreference, logits)

    def _constrain(self, scores: Scores, pairs: Pairs, text: Phrases) -> Scores:
        bridging, coreference, logits = scores
        bridging_margin = old_margin = None
        if self.status is not None and logits is not None:
            bridging_margin = margin(logits, self.status.is_bridging)
            old_margin = margin(logits, self.status.is_old)
        coreference = None if coreference is None else with_dummy(coreference)
        seen = Evidence(with_dummy(bridging), coreference, bridging_margin, old_margin, pairs, text)
        if self.settings.constraints is not None:
            seen = constrain(self.settings.constraints, seen)
        return Scores(seen.bridging, seen.coreference, logits)


def _join(blocks: Sequence[Any]) -> Tensor | None:
    return None if blocks[0] is None else torch.cat(list(blocks))


class Decisions(NamedTuple):
    """A value per mention."""

    entities: Tensor | None
    """Numbered from 0 in order of first mention."""
    antecedents: Tensor
    """The bridging antecedent's index, or -1."""
    confidences: Tensor


def decode(settings: DecodingSettings, scores: Scores) -> Decisions:
    """Ties go to the dummy and then to the nearest candidate, as `argmax` takes the first."""
    bridging, coreference = scores.bridging, scores.coreference
    rows = torch.arange(len(bridging), device=bridging.device)
    entities: Tensor | None
    if settings.method == "joint" and coreference is not None:
        confidences, choices = torch.cat([bridging, coreference[:, 1:]], dim=1).softmax(1).max(1)
        candidates = bridging.size(1) - 1
        entities = _entities(rows - (choices - candidates).clamp(min=0))
        choices = choices * (choices <= candidates)
    else:
        entities = None if coreference is None else _entities(rows - coreference.argmax(1))
        confidences, choices = bridging.softmax(1).amax(1), bridging.argmax(1)
    # An option's column is its distance in mentions.
    return Decisions(entities, torch.where(choices > 0, rows - choices, -1), confidences)


def _entities(parents: Tensor) -> Tensor:
    """Follow coreference links to each chain's first mention, halving the way at every step."""
    for _ in range(len(parents).bit_length()):
        parents = parents[parents]
    return parents.unique(return_inverse=True)[1]
