"""How salient each predicted entity is to an anaphor."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from bridging_plugin.network.layers import BUCKETS, bucket
from bridging_plugin.systems.cascade.chains import Entities
from bridging_plugin.systems.cascade.features import Candidates, Mentions

ENTITY_FEATURES = BUCKETS + 14

_LOOKAHEAD = 30
_LARGEST_SIZE = 40


class Salience(NamedTuple):
    features: Tensor
    """(anaphors, candidates, features)"""
    same_entity: Tensor
    """(anaphors, candidates, candidates), 1.0 where two candidates corefer."""


def salience(mentions: Mentions, entities: Entities, pairs: Candidates) -> Salience:
    """Each candidate's entity: its recency, its size, and its place around the anaphor."""
    own, others = pairs.rows[:, None], pairs.candidates
    ids = entities.ids[others].masked_fill(~pairs.exists, -1)
    same = (ids[:, :, None] == ids[:, None, :]).float()

    def count(condition: Tensor) -> Tensor:
        """How many mentions of each candidate's entity meet the condition."""
        return (same @ condition.float()[:, :, None])[:, :, 0]

    # The mentions after the anaphor. The next segment may not have been read yet.
    ahead = own + torch.arange(1, _LOOKAHEAD + 1, device=own.device)
    known = ahead < len(entities.ids)
    ahead = ahead * known
    known &= mentions.documents[ahead] == mentions.documents[own]
    known &= mentions.segments[ahead] == mentions.segments[own]
    recurs = (ids[:, :, None] == entities.ids[ahead][:, None]) & known[:, None]
    within = (recurs & (mentions.ends[ahead] <= mentions.ends[own])[:, None]).any(2)

    nearer = same.tril(-1).sum(2)
    is_latest = nearer == 0
    sentences_apart = mentions.sentences[own] - mentions.sentences[others]
    gaps = mentions.starts[own] - mentions.ends[others]
    columns = [
        is_latest,
        nearer.log1p(),
        same.sum(2).log(),
        entities.sizes[others].clamp(max=_LARGEST_SIZE).log(),
        entities.sizes[others] == 1,
        entities.in_opening[others],
        count(sentences_apart <= 1).log1p(),
        count(sentences_apart == 0) > 0,
        count(mentions.ends[others] > mentions.ends[own]) > 0,
        within | (count(mentions.starts[others] == mentions.starts[own]) > 0),
        recurs.sum(2).log1p(),
        mentions.depths[others].clamp(max=2),
        gaps.clamp(min=0).log1p() / 2,
        (mentions.ends - mentions.starts)[others].log(),
    ]
    recency = functional.one_hot(bucket(is_latest.cumsum(1) - 1), BUCKETS) * is_latest[:, :, None]
    scalars = torch.stack([column.float() for column in columns], dim=2)
    return Salience(torch.cat([recency.float(), scalars], dim=2), same)
