"""Not in the paper: a guard against the max-margin loss giving every candidate the same score.

With costs 0.1, 5 and 5, that is the cheapest answer for a mention that is over 2% likely to be an
anaphor and has no antecedent likelier than not. Starting with the likelihood is the usual cure
(Wiseman et al. 2015).
"""

import torch
from torch import Tensor, nn

from bridging_plugin.systems.constrained_mtl.settings import LossSettings

# A tenth of the margin that equation 12 asks for.
_TIE = 0.1
_RIVALS = 3


class Warmup(nn.Module):
    """Counts the documents trained on. Checkpoints hold the count, so `--recover` goes on."""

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
