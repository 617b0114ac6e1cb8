"""What `constrained_mtl` can do beyond the paper. All of it is off unless a config asks for it.

`gumbridge.jsonnet` uses most of it: a mention detector, a status head that sees antecedents and
informs bridging, and links to whole entities.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from bridging_plugin.core.settings import Labels
from bridging_plugin.network.annotator import Heads
from bridging_plugin.network.detector import MentionDetector
from bridging_plugin.network.inputs import Pairs, Targets, candidate_indices
from bridging_plugin.network.layers import consistent_statuses, likelihood, select, with_dummy
from bridging_plugin.systems.constrained_mtl.losses import Scores
from bridging_plugin.systems.constrained_mtl.network import Decisions, MultiTaskNetwork, StatusHead
from bridging_plugin.systems.constrained_mtl.settings import (
    LossSettings,
    MultiTaskSettings,
    StatusSettings,
)

_MATCH_FEATURES = 3
# A tenth of the margin that equation 12 asks for.
_TIE = 0.1
_RIVALS = 3


class ExtendedNetwork(MultiTaskNetwork):
    def __init__(self, settings: MultiTaskSettings, labels: Labels) -> None:
        status, detector = settings.status, settings.mention_detector
        head = AntecedentStatusHead if status and status.sees_antecedents else StatusHead
        super().__init__(settings, labels, head)
        self._informs_bridging = status is not None and status.informs_bridging
        self.detector = MentionDetector(detector, self.lstm.size) if detector else None
        self.heads = Heads(settings.heads, self.spans.size, labels)
        self.warmup, self.tied_rows = Warmup(settings.loss), TiedRows()

    def score(self, vectors: Tensor, pairs: Pairs, rule_links: Tensor) -> Scores:
        scores = super().score(vectors, pairs, rule_links)
        if not self._informs_bridging or self.status is None or scores.status is None:
            return scores
        logits, is_bridging = scores.status, self.status.is_bridging
        log_odds = logits[:, is_bridging].logsumexp(1) - logits[:, ~is_bridging].logsumexp(1)
        return scores._replace(bridging=scores.bridging + log_odds[:, None])

    def losses(
        self, settings: LossSettings, scores: Scores, targets: Targets, rule_links: Tensor
    ) -> dict[str, Tensor]:
        losses = super().losses(settings, scores, targets, rule_links)
        if targets.bridging is not None:
            self.tied_rows.add(scores.bridging, targets.bridging)
            losses["antecedent"] = likelihood(scores.bridging[:, 1:], targets.bridging[:, 1:])
        return losses


class AntecedentStatusHead(StatusHead):
    """Also reads string matches, and a summary of the likely coreference antecedents."""

    def __init__(self, settings: StatusSettings, span_size: int, labels: Sequence[str]) -> None:
        super().__init__(settings, 3 * span_size + _MATCH_FEATURES, labels)

    def forward(self, spans: Tensor, pairs: Pairs, coreference: Tensor | None) -> Tensor:
        assert coreference is not None, "the settings check that the task is on"
        own = select(spans, pairs.rows)
        # Shape: (rows, candidates)
        shares = with_dummy(coreference).softmax(1)[:, 1:]
        likely = torch.bmm(shares[:, None], select(spans, pairs.antecedents))[:, 0]
        matches = [pairs.same_string.any(1).float(), pairs.same_head.any(1).float(), shares.sum(1)]
        return self.layers(torch.cat([own, likely, own * likely, torch.stack(matches, 1)], dim=1))


def link_to_entities(decisions: Decisions, scores: Tensor, threshold: float) -> Decisions:
    """Link to the likeliest mention of the likeliest entity, never to the mention's own."""
    entities = decisions.entities
    if entities is None:
        entities = torch.arange(len(scores), device=scores.device)
    shares = scores.softmax(1)[:, 1:]
    rows = (shares.sum(1) > threshold).nonzero()[:, 0]
    # Shape: (rows, candidates)
    others = entities[candidate_indices(rows, shares.size(1)).clamp(min=0)]
    shares = shares[rows] * (others != entities[rows, None])
    groups = (rows[:, None] * len(entities) + others).unique(return_inverse=True)[1]
    sums = shares.new_zeros(groups.numel()).index_add_(0, groups.flatten(), shares.flatten())
    best_sum, best = sums[groups].max(1, keepdim=True)
    in_best = groups == groups.gather(1, best)
    columns = (shares * in_best).argmax(1) + 1

    confidences, antecedents = scores.new_zeros(len(scores)), torch.full_like(entities, -1)
    confidences[rows] = best_sum[:, 0].clamp(max=1.0)
    antecedents[rows] = torch.where(shares.sum(1) > threshold, rows - columns, -1)
    return decisions._replace(antecedents=antecedents, confidences=confidences)


def agreeing_statuses(
    decisions: Decisions, logits: Tensor, is_bridging: Tensor, is_old: Tensor
) -> Tensor:
    """Each mention's best label among those that agree with its link and its entity."""
    is_later = None
    if (entities := decisions.entities) is not None:
        highest_before = torch.cat([entities.new_tensor([-1]), entities]).cummax(0).values[:-1]
        is_later = entities <= highest_before
    return consistent_statuses(logits, decisions.antecedents >= 0, is_later, is_bridging, is_old)


class Warmup(nn.Module):
    """The likelihood before the max-margin loss, after Wiseman et al. (2015).

    Checkpoints hold the count of documents, so `--recover` goes on.
    """

    documents: Tensor

    def __init__(self, settings: LossSettings) -> None:
        super().__init__()
        self._settings = settings
        self.register_buffer("documents", torch.tensor(0), persistent=settings.warmup > 0)

    @property
    def is_over(self) -> bool:
        return int(self.documents) >= self._settings.warmup

    def next_loss(self) -> LossSettings:
        """The settings of the loss for one more document."""
        is_over = self.is_over
        self.documents += self.training
        if is_over:
            return self._settings
        return self._settings.model_copy(update={"kind": "likelihood"})


class TiedRows:
    """The share of gold anaphors whose three best candidates the model cannot tell apart."""

    def __init__(self) -> None:
        self._tied = self._rows = 0

    def add(self, scores: Tensor, gold: Tensor) -> None:
        """Both are (mentions, options), with the dummy first."""
        candidates = scores.detach()[gold[:, 1:].any(1), 1:]
        if candidates.size(1) >= _RIVALS:
            best = candidates.topk(_RIVALS).values
            best = best[best[:, -1].isfinite()]
            self._tied += int((best[:, 0] - best[:, -1] < _TIE).sum())
            self._rows += len(best)

    def take(self) -> float | None:
        """The share since the last call, if there was a row to judge."""
        tied, rows = self._tied, self._rows
        self._tied = self._rows = 0
        return tied / rows if rows else None
