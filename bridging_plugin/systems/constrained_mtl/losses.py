"""The losses of equations 11 to 13, each summed over mentions.

`scores` and `gold` are (mentions, options). A row whose right options are all absent or masked
is left out.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from bridging_plugin import registry
from bridging_plugin.network.inputs import UNLABELLED, Targets
from bridging_plugin.network.layers import learnable, likelihood
from bridging_plugin.systems.constrained_mtl.settings import (
    LinkCosts,
    LossSettings,
    StatusCosts,
    Undersampling,
)


class Scores(NamedTuple):
    """The network's output."""

    bridging: Tensor
    coreference: Tensor | None
    status: Tensor | None
    """(mentions, labels) logits."""


def max_margin(scores: Tensor, gold: Tensor, costs: LinkCosts) -> Tensor:
    """Equation 12."""
    scores, gold = learnable(scores, gold)
    return _hinge(scores, gold, _costs(gold, costs))


def margin_likelihood(scores: Tensor, gold: Tensor, costs: LinkCosts) -> Tensor:
    """Departure: softmax-margin (Gimpel & Smith 2010), with the costs of equation 12.

    Under that equation, with costs 0.1, 5 and 5, equal scores are the cheapest answer for a mention
    that is over 2% likely to be an anaphor and has no antecedent likelier than not.
    """
    return likelihood(scores + _costs(gold, costs), gold)


def cost_free_likelihood(scores: Tensor, gold: Tensor, costs: LinkCosts) -> Tensor:
    """The loss of Yu & Poesio (2020), which the paper uses for ARRAU and for pre-training."""
    return likelihood(scores, gold)


def rule_loss(scores: Tensor, gold: Tensor, rule_links: Tensor) -> Tensor:
    """Equation 13: the rule's antecedent must lead every wrong one. The dummy plays no part."""
    scores, gold = scores[:, 1:], gold[:, 1:]
    rows = (rule_links & scores.isfinite()).any(1)
    return _hinge(scores[rows], rule_links[rows], (~gold & ~rule_links)[rows].float())


def status_loss(logits: Tensor, gold: Tensor, is_bridging: Tensor, costs: StatusCosts) -> Tensor:
    weights = torch.where(is_bridging, costs.bridging, costs.other)
    return functional.cross_entropy(logits, gold, weights, ignore_index=UNLABELLED, reduction="sum")


def link_losses(
    settings: LossSettings, scores: Scores, targets: Targets, rule_links: Tensor, training: bool
) -> dict[str, Tensor]:
    """The unweighted losses on links, keyed as in `LossWeights`."""
    loss = registry.losses.get(settings.kind)
    losses = {}
    joint = settings.kind == "joint_likelihood" and targets.bridging is not None
    if targets.bridging is not None:
        row_scores, gold = scores.bridging, targets.bridging
        if joint and scores.coreference is not None and targets.coreference is not None:
            row_scores = torch.cat([row_scores, scores.coreference[:, 1:]], dim=1)
            gold = torch.cat([gold, targets.coreference[:, 1:]], dim=1)
            gold[:, 0] &= targets.coreference[:, 0]
        if training and settings.undersampling is not None:
            gold = gold & _kept_rows(settings.undersampling, targets.bridging, targets.coreference)
        losses["bridging"] = loss(row_scores, gold, settings.bridging_costs)
        losses["rule"] = rule_loss(scores.bridging, targets.bridging, rule_links)
    if not joint and scores.coreference is not None and targets.coreference is not None:
        losses["coreference"] = loss(
            scores.coreference, targets.coreference, settings.coreference_costs
        )
    return losses


def _costs(gold: Tensor, costs: LinkCosts) -> Tensor:
    """Of choosing each option, which is 0 for a right one."""
    cost = torch.where(gold[:, :1], costs.false_link, costs.wrong_link).repeat(1, gold.size(1))
    cost[:, 0] = costs.false_new
    return cost.masked_fill(gold, 0.0)


def _kept_rows(rates: Undersampling, bridging: Tensor, coreference: Tensor | None) -> Tensor:
    """(mentions, 1), drawn afresh at every step. Bridging anaphors always stay."""
    is_first = torch.ones_like(bridging[:, :1]) if coreference is None else coreference[:, :1]
    kept = torch.where(is_first, rates.first_mention, rates.later_mention)
    return ~bridging[:, :1] | (torch.rand_like(kept) < kept)


def _hinge(scores: Tensor, wanted: Tensor, cost: Tensor) -> Tensor:
    """The costliest margin violation against the best `wanted` option, which must cost 0."""
    best = scores.masked_fill(~wanted, -torch.inf).max(1, keepdim=True).values
    # Absent options are zeroed before the product, since 0 * -inf is NaN.
    violations = (1 + scores - best).masked_fill(~scores.isfinite(), 0.0)
    return (cost * violations).max(1).values.sum()
