"""From a passage's scores to typed, scored links, and to the chance of each mention's entity."""

from typing import NamedTuple

import torch
from torch import Tensor

from bridging_plugin.systems.cascade.settings import CoreferenceCalibration, LinkSettings
from bridging_plugin.systems.cascade.stages import Analysis

# Any mention of the entity is right, so the ranker's own favourite only settles near-ties.
_SHARE_POWER = 0.05
_SUREST = 1e-3


class Links(NamedTuple):
    """A row per link."""

    anaphors: Tensor
    distances: Tensor
    scores: Tensor
    """Both (links, choices), best first: how many mentions back a choice is, and its score. Each
    choice is of another entity, and a distance of 0 means that there are no more."""
    types: Tensor
    """(links, link types) probabilities."""


class Choices(NamedTuple):
    """One row of `Links`."""

    distances: list[int]
    scores: list[float]
    types: list[float]


def by_anaphor(links: Links) -> dict[int, Choices]:
    rows = zip(*(column.tolist() for column in links), strict=True)
    return {anaphor: Choices(*rest) for anaphor, *rest in rows}


def decode_links(settings: LinkSettings, analysis: Analysis, alternatives: int = 0) -> Links:
    """Link each anaphor to the candidate that makes the link likeliest to be right.

    It is right if both ends are mentions, the anaphor is one, and the entity is its antecedent, so
    four probabilities multiply. Only an entity's first mention can be an anaphor, which also keeps
    it from linking to its own entity.
    """
    found, screen = analysis.antecedents, analysis.classes.screen
    rows, ranking = found.anaphors, found.ranking
    # Shape: (anaphors, candidates)
    by_mention = ranking.antecedents.softmax(2).mean(0)
    by_entity = (found.same_entity @ by_mention[:, :, None])[:, :, 0]
    shares = by_mention / by_entity.clamp(min=1e-9)
    antecedent_chances = by_entity * found.candidate_chances
    if settings.cues:  # "The mast of the boat" spells its relation out, and so has no link.
        antecedent_chances = antecedent_chances * ~found.encloses
    merits = antecedent_chances * shares**_SHARE_POWER
    best, exists = _best_entities(merits, found.same_entity, 1 + alternatives)

    is_anaphor = (screen[:, rows] + ranking.evidence).sigmoid().mean(0)
    chances = (found.anaphor_chances * is_anaphor)[:, None] * antecedent_chances.gather(1, best)
    calibration = settings.calibration
    chances = (calibration.slope * chances.logit(1e-6) + calibration.intercept).sigmoid()
    is_first = analysis.entities.sizes[rows] == 1
    kept = found.passed & is_first & exists[:, 0] & (chances[:, 0] >= settings.threshold)
    types = ranking.link_types.sigmoid().mean(0)
    return Links(rows[kept], ((best + 1) * exists)[kept], chances[kept], types[kept])


def coreference_evidence(analysis: Analysis) -> Tensor:
    """(mentions, 4): the log-odds that `CoreferenceCalibration.later` weighs, and a 1."""
    entities = analysis.entities
    chances = torch.stack([entities.chances, entities.traced, analysis.vectors.chances], dim=1)
    return torch.nn.functional.pad(chances.logit(_SUREST), (0, 1), value=1.0)


def coreference_scores(settings: CoreferenceCalibration, analysis: Analysis) -> Tensor:
    """The chance that a mention corefers with its entity's first, or that a first one is first."""
    evidence = coreference_evidence(analysis)
    first = evidence[:, [0, 2, 3]] @ evidence.new_tensor(settings.first)
    later = evidence @ evidence.new_tensor(settings.later)
    return torch.where(analysis.entities.sizes == 1, first, later).sigmoid()


def _best_entities(merits: Tensor, same_entity: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The best candidate of each of the best entities, and whether it has any chance."""
    rows, choices = torch.arange(len(merits), device=merits.device), []
    for _ in range(min(count, merits.size(1))):
        merit, best = merits.max(1)
        choices.append((best, merit > 0))
        merits = merits * (1 - same_entity[rows, best])
    best, exists = (torch.stack(column, dim=1) for column in zip(*choices, strict=True))
    return best, exists
