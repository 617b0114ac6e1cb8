"""The constrained multi-task network of Kobayashi, Hou & Ng (2022), section 3."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from bridging_plugin.core.settings import Labels
from bridging_plugin.network.context import BiLstm, LayerMix
from bridging_plugin.network.detector import MentionDetector
from bridging_plugin.network.encoder import OnEncoder
from bridging_plugin.network.extra_tasks import Heads
from bridging_plugin.network.inputs import Spans, Words, candidate_indices
from bridging_plugin.network.layers import with_dummy
from bridging_plugin.network.spans import SpanEncoder
from bridging_plugin.network.targets import Targets
from bridging_plugin.systems.constrained_mtl.collapse import TiedRows, Warmup
from bridging_plugin.systems.constrained_mtl.constraints import Evidence, constrain, margin
from bridging_plugin.systems.constrained_mtl.losses import Scores, link_losses, status_loss
from bridging_plugin.systems.constrained_mtl.pairs import Pairs, PairScorer
from bridging_plugin.systems.constrained_mtl.settings import MultiTaskSettings
from bridging_plugin.systems.constrained_mtl.status import StatusHead

MENTIONS_PER_BLOCK = 64


class MultiTaskNetwork(OnEncoder):
    def __init__(self, settings: MultiTaskSettings, labels: Labels) -> None:
        super().__init__(settings.encoder)
        self.settings = settings
        self.mix = LayerMix(settings.context, len(settings.encoder.layers), self.encoder.size)
        self.lstm = BiLstm(settings.context, self.mix.size)
        self.spans = SpanEncoder(settings.spans, self.lstm.size)
        rule_feature = settings.rules is not None and settings.rules.use == "feature"
        self.pairs = PairScorer(settings.pairs, self.spans.size, settings.coreference, rule_feature)
        status, detector = settings.status, settings.mention_detector
        self.status = StatusHead(status, self.spans.size, labels.statuses) if status else None
        self.detector = MentionDetector(detector, self.lstm.size) if detector else None
        self.heads = Heads(settings.heads, self.spans.size, labels)
        self.warmup, self.tied_rows = Warmup(settings.loss), TiedRows()

    def represent(self, states: Tensor, spans: Spans) -> Tensor:
        """g_i for each mention, from the BiLSTM's `states`."""
        return self.spans(states, spans, 16 * MENTIONS_PER_BLOCK)

    def forward(self, vectors: Tensor, words: Words, spans: Spans, rule_links: Tensor) -> Scores:
        """Score the mentions, given their `vectors` and r_ij as (mentions, candidates)."""
        surface = words.surface(spans)
        blocks = []
        for rows in torch.arange(len(vectors), device=self.device).split(MENTIONS_PER_BLOCK):
            pairs = Pairs.of(rows, candidate_indices(rows, rule_links.size(1)), spans, surface)
            blocks.append(self._score(vectors, pairs, rule_links[rows]))
        bridging, coreference, status = zip(*blocks, strict=True)
        return Scores(torch.cat(bridging), _join(coreference), _join(status))

    def candidate_count(self, mentions: int) -> int:
        return max(1, min(self.settings.pairs.candidates, mentions - 1))

    def losses(self, scores: Scores, targets: Targets, rule_links: Tensor) -> dict[str, Tensor]:
        """The unweighted terms of equation 11."""
        settings = self.warmup.next_loss()
        if targets.bridging is not None:
            self.tied_rows.add(scores.bridging, targets.bridging)
        losses = link_losses(settings, scores, targets, rule_links, self.training)
        if self.status is not None and scores.status is not None:
            losses["status"] = status_loss(
                scores.status, targets.statuses, self.status.is_bridging, settings.status_costs
            )
        return losses

    def _score(self, vectors: Tensor, pairs: Pairs, rule_links: Tensor) -> Scores:
        bridging, coreference = self.pairs(vectors, pairs, rule_links)
        logits = bridging_margin = old_margin = None
        if self.status is not None and self.settings.status is not None:
            logits = self.status(vectors, pairs, coreference)
            bridging_margin = margin(logits, self.status.is_bridging)
            old_margin = margin(logits, self.status.is_old)
            if self.settings.status.informs_bridging:
                bridging = bridging + self.status.bridging_log_odds(logits)[:, None]
        coreference = None if coreference is None else with_dummy(coreference)
        seen = Evidence(with_dummy(bridging), coreference, bridging_margin, old_margin, pairs)
        if self.settings.constraints is not None:
            seen = constrain(self.settings.constraints, seen)
        return Scores(seen.bridging, seen.coreference, logits)


def _join(blocks: Sequence[Any]) -> Tensor | None:
    return None if blocks[0] is None else torch.cat(list(blocks))
