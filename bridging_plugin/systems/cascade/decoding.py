"""From a passage's scores to statuses and typed, scored links that agree with one another."""

from typing import NamedTuple

from torch import Tensor

from bridging_plugin.systems.cascade.settings import LinkSettings
from bridging_plugin.systems.cascade.stages import Analysis

# Any mention of the entity is right, so the ranker's own favourite only settles near-ties.
_SHARE_POWER = 0.05


class Links(NamedTuple):
    """A row per link."""

    anaphors: Tensor
    distances: Tensor
    """How many mentions back the antecedent is."""
    scores: Tensor
    types: Tensor
    """(links, link types) probabilities."""


def decode_links(settings: LinkSettings, analysis: Analysis) -> Links:
    """Link each anaphor to the candidate that makes the link likeliest to be right.

    It is right if both ends are mentions, the anaphor is one, and the entity is its antecedent, so
    four probabilities multiply. Only an entity's first mention can be an anaphor, which also keeps
    it from linking to its own entity.
    """
    scores, screen = analysis.antecedents, analysis.classes.screen
    rows, ranking = scores.anaphors, scores.ranking
    # Shape: (anaphors, candidates)
    by_mention = ranking.antecedents.softmax(2).mean(0)
    by_entity = (scores.same_entity @ by_mention[:, :, None])[:, :, 0]
    shares = by_mention / by_entity.clamp(min=1e-9)
    antecedent_chances = by_entity * scores.candidate_chances
    if settings.cues:  # "The mast of the boat" spells its relation out, and so has no link.
        antecedent_chances = antecedent_chances * ~scores.encloses
    best = (antecedent_chances * shares**_SHARE_POWER).argmax(1, keepdim=True)

    is_anaphor = (screen[:, rows] + ranking.evidence).sigmoid().mean(0)
    chances = scores.anaphor_chances * is_anaphor * antecedent_chances.gather(1, best)[:, 0]
    possible = chances > 0 if settings.cues else True
    calibration = settings.calibration
    chances = (calibration.slope * chances.logit(1e-6) + calibration.intercept).sigmoid()
    kept = (
        possible
        & scores.passed
        & (analysis.entities.sizes[rows] == 1)
        & (chances >= settings.threshold)
    )
    types = ranking.link_types.sigmoid().mean(0)
    return Links(rows[kept], best[kept, 0] + 1, chances[kept], types[kept])
