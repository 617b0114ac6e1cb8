"""Information statuses that agree with the links and entities beside them."""

import torch
from torch import Tensor


def consistent_statuses(
    scores: Tensor, is_linked: Tensor, is_later: Tensor | None, is_bridging: Tensor, is_old: Tensor
) -> Tensor:
    """The best label among those that agree with each mention's links, if the inventory has any.

    `is_linked` and `is_later` (than its entity's first mention) have a value per mention, and
    `is_bridging` and `is_old` one per label.
    """
    allowed = (~is_bridging).expand_as(scores)
    if is_later is not None and is_old.any() and not (is_old | is_bridging).all():
        allowed = allowed & (is_old == is_later[:, None])
    if is_bridging.any():
        allowed = torch.where(is_linked[:, None], is_bridging, allowed)
    return scores.masked_fill(~allowed, -torch.inf).argmax(1)
