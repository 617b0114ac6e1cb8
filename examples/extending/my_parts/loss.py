from typing import Any

import torch
from torch import Tensor

from bridging_plugin import registry


@registry.losses.register("softmax_margin")
def softmax_margin(scores: Tensor, gold: Tensor, costs: Any) -> Tensor:
    """The likelihood, with each wrong option's score raised by the cost of choosing it."""
    reachable = (gold & scores.isfinite()).any(1)
    scores, gold = scores[reachable], gold[reachable]
    cost = torch.where(gold[:, :1], costs.false_link, costs.wrong_link).repeat(1, scores.size(1))
    cost[:, 0] = costs.false_new
    right = scores.masked_fill(~gold, -torch.inf)
    return ((scores + cost * ~gold).logsumexp(1) - right.logsumexp(1)).sum()
