"""The marginal likelihood of a choice among options, of which several may be right."""

import torch
from torch import Tensor


def likelihood(scores: Tensor, gold: Tensor) -> Tensor:
    """The negative log of the right options' probability, summed over (mentions, options) rows."""
    scores, gold = learnable(scores, gold)
    return (scores.logsumexp(1) - scores.masked_fill(~gold, -torch.inf).logsumexp(1)).sum()


def learnable(scores: Tensor, gold: Tensor) -> tuple[Tensor, Tensor]:
    """Without the rows whose right options are all absent or masked."""
    rows = (gold & scores.isfinite()).any(1)
    return scores[rows], gold[rows]
