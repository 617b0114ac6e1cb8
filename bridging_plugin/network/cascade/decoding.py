"""From a passage's scores to statuses and typed, scored links that agree with one another."""

from typing import NamedTuple

import torch
from torch import Tensor

from bridging_plugin.network.cascade.network import Scores
from bridging_plugin.network.cascade.settings import DecodingSettings


class Links(NamedTuple):
    """A row per link."""

    anaphors: Tensor
    distances: Tensor
    """How many mentions back the antecedent is."""
    scores: Tensor
    types: Tensor
    """(links, link types) probabilities."""


def decode_links(settings: DecodingSettings, scores: Scores, mention_chances: Tensor) -> Links:
    """Link each anaphor to the likeliest mention of its likeliest entity.

    A link is right if its anaphor is a mention, is an anaphor, and has that antecedent, so the
    three probabilities multiply. Only an entity's first mention can be an anaphor, which also
    keeps it from linking to its own entity.
    """
    rows, ranking = scores.anaphors, scores.ranking
    # Shape: (anaphors, candidates)
    by_mention = ranking.antecedents.softmax(2).mean(0)
    by_entity = (scores.same_entity @ by_mention[:, :, None])[:, :, 0]
    entity_chances, best = by_entity.max(1)
    of_best = scores.same_entity[torch.arange(len(rows), device=rows.device), best]
    distances = (by_mention * of_best).argmax(1) + 1

    anaphor_chances = (scores.screen[:, rows] + ranking.evidence).sigmoid().mean(0)
    chances = mention_chances[rows] * anaphor_chances * entity_chances
    calibration = settings.calibration
    chances = (calibration.slope * chances.logit(1e-6) + calibration.intercept).sigmoid()
    kept = scores.passed & (scores.entities.sizes[rows] == 1) & (chances >= settings.threshold)
    types = ranking.link_types.sigmoid().mean(0)
    return Links(rows[kept], distances[kept], chances[kept], types[kept])
