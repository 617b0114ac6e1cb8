"""From scores to entities, statuses and links.

Ties go to the dummy and then to the nearest candidate, because `argmax` takes the first.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from bridging_plugin.network.inputs import candidate_indices
from bridging_plugin.systems.constrained_mtl.losses import Scores
from bridging_plugin.systems.constrained_mtl.settings import DecodingSettings


class Decisions(NamedTuple):
    """A value per mention."""

    entities: Tensor | None
    """Numbered from 0 in order of first mention."""
    antecedents: Tensor
    """The bridging antecedent's index, or -1."""
    confidences: Tensor

    @property
    def is_later_mention(self) -> Tensor | None:
        if self.entities is None:
            return None
        highest_before = torch.cat([self.entities.new_tensor([-1]), self.entities])
        return self.entities <= highest_before.cummax(0).values[:-1]


def decode(settings: DecodingSettings, scores: Scores) -> Decisions:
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
        if settings.method == "entity":
            groups = rows if entities is None else entities
            confidences, choices = _choose_entities(bridging, groups, settings.threshold)
        else:
            confidences, choices = bridging.softmax(1).amax(1), bridging.argmax(1)
    # An option's column is its distance in mentions.
    return Decisions(entities, torch.where(choices > 0, rows - choices, -1), confidences)


def _entities(parents: Tensor) -> Tensor:
    """Follow coreference links to each chain's first mention, halving the way at every step."""
    for _ in range(len(parents).bit_length()):
        parents = parents[parents]
    return parents.unique(return_inverse=True)[1]


def _choose_entities(scores: Tensor, entities: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    """Link to the likeliest mention of the likeliest entity, never to the mention's own."""
    chances = scores.softmax(1)[:, 1:]
    rows = (chances.sum(1) > threshold).nonzero()[:, 0]
    # Shape: (rows, candidates)
    others = entities[candidate_indices(rows, chances.size(1)).clamp(min=0)]
    chances = chances[rows] * (others != entities[rows, None])
    groups = (rows[:, None] * len(entities) + others).unique(return_inverse=True)[1]
    sums = chances.new_zeros(groups.numel()).index_add_(0, groups.flatten(), chances.flatten())
    best_sum, best = sums[groups].max(1, keepdim=True)
    in_best = groups == groups.gather(1, best)
    columns = (chances * in_best).argmax(1) + 1

    confidences, choices = scores.new_zeros(len(scores)), torch.zeros_like(entities)
    confidences[rows] = best_sum[:, 0].clamp(max=1.0)
    choices[rows] = columns * (chances.sum(1) > threshold)
    return confidences, choices
