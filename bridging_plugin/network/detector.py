"""The mention detector. The paper has none: it takes mentions as given."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bridging_plugin.network.layers import Spans, select
from bridging_plugin.network.settings import DetectorSettings

SPANS_PER_BLOCK = 4096


class MentionDetector(nn.Module):
    """Scores every span within a sentence, from its ends, their neighbours and its width."""

    def __init__(self, settings: DetectorSettings, state_size: int) -> None:
        super().__init__()
        self._settings = settings
        self.start = nn.Linear(2 * state_size, settings.hidden_size)
        self.end = nn.Linear(2 * state_size, settings.hidden_size)
        self.width = nn.Embedding(settings.max_width, settings.hidden_size)
        self.output = nn.Linear(2 * settings.hidden_size, 1)
        nn.init.normal_(self.width.weight, std=0.1)
        # About one span in fifty is a mention; starting there saves the first epoch.
        nn.init.constant_(self.output.bias, -4.0)

    def forward(
        self, states: Tensor, sentences: Tensor, texts: Tensor | None = None
    ) -> tuple[Spans, Tensor]:
        """All spans and their logits. `texts` gives each token's text, if there are several."""
        spans = self._enumerate(sentences)
        padded = functional.pad(states, (0, 0, 1, 1))
        before, after = padded[:-2], padded[2:]
        if texts is not None:
            before = before * (texts == texts.roll(1))[:, None]
            after = after * (texts == texts.roll(-1))[:, None]
        opening = self.start(torch.cat([before, states], dim=1))
        closing = self.end(torch.cat([states, after], dim=1))
        of_sum, of_product = self.output.weight[0].chunk(2)
        logits = []
        for starts, ends in zip(*(edges.split(SPANS_PER_BLOCK) for edges in spans), strict=True):
            first, last = select(opening, starts), select(closing, ends - 1)
            hidden = select(self.width.weight, ends - starts - 1) + first
            hidden += last
            logits.append(hidden.relu_() @ of_sum + (first * last) @ of_product + self.output.bias)
        return spans, torch.cat(logits)

    def loss(self, states: Tensor, sentences: Tensor, gold: Spans) -> Tensor:
        spans, logits = self(states, sentences)
        return functional.binary_cross_entropy_with_logits(
            logits, among(spans, gold).float(), reduction="sum"
        )

    def detect(self, states: Tensor, sentences: Tensor) -> Spans:
        spans, logits = self(states, sentences)
        return likely_mentions(spans, logits.sigmoid(), self._settings.threshold)[0]

    def _enumerate(self, sentences: Tensor) -> Spans:
        tokens = torch.arange(len(sentences), device=sentences.device)
        room = torch.searchsorted(sentences, sentences, right=True) - tokens
        starts, steps = _ranges(room.clamp(max=self._settings.max_width))
        return Spans(starts, starts + steps + 1)


def among(spans: Spans, others: Spans) -> Tensor:
    return torch.isin((spans.starts << 32) + spans.ends, (others.starts << 32) + others.ends)


def likely_mentions(spans: Spans, chances: Tensor, threshold: float) -> tuple[Spans, Tensor]:
    """The spans above the threshold, less the weaker of any two that cross, and their chances."""
    found = chances > threshold
    spans, scores = Spans(spans.starts[found], spans.ends[found]), chances[found]
    indices = torch.arange(len(scores), device=scores.device)
    # Pair each span with the later ones that start inside it.
    left, steps = _ranges(torch.searchsorted(spans.starts, spans.ends) - indices - 1)
    right = left + steps + 1
    cross = (spans.starts[right] > spans.starts[left]) & (spans.ends[right] > spans.ends[left])
    keep = torch.ones_like(scores, dtype=torch.bool)
    keep[torch.where(scores[left] < scores[right], left, right)[cross]] = False
    return Spans(spans.starts[keep], spans.ends[keep]), scores[keep]


def _ranges(counts: Tensor) -> tuple[Tensor, Tensor]:
    """Every pair (i, j) with j < counts[i], in order."""
    owners = torch.repeat_interleave(counts)
    firsts = counts.cumsum(0) - counts
    return owners, torch.arange(len(owners), device=counts.device) - firsts[owners]
