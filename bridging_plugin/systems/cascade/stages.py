"""What each stage of the cascade makes of a passage. Logits have a first axis of `members`."""

from typing import NamedTuple

from torch import Tensor

from bridging_plugin.systems.cascade.chains import Entities
from bridging_plugin.systems.cascade.features import Mentions
from bridging_plugin.systems.cascade.passages import Passage
from bridging_plugin.systems.cascade.scorers import Ranking


class Reading(NamedTuple):
    """The stages that work on tokens."""

    passage: Passage
    encoded: Tensor
    """(tokens, layers, encoder size)"""
    states: list[Tensor]
    """Each member's (tokens, state size)."""


class Vectors(NamedTuple):
    vectors: Tensor
    meanings: Tensor
    """Both (mentions, members, size)."""
    chances: Tensor
    """(mentions,), from the detector; 1 for a given mention."""


class Coreference(NamedTuple):
    coarse: Tensor
    fine: Tensor
    """Both (members, mentions, options)."""


class Classes(NamedTuple):
    entity_types: Tensor
    statuses: Tensor
    screen: Tensor
    """(members, mentions): being an anaphor, before any candidate has been seen."""


class Antecedents(NamedTuple):
    anaphors: Tensor
    """(anaphors,) indices of the mentions that `ranking` is for."""
    passed: Tensor
    """(anaphors,) false where a mention is there for training only."""
    ranking: Ranking
    same_entity: Tensor
    anaphor_chances: Tensor
    candidate_chances: Tensor
    """(anaphors,) and (anaphors, candidates): the detector's chance that each is a mention."""
    encloses: Tensor
    """(anaphors, candidates): whether one of the two lies within the other."""


class Analysis(NamedTuple):
    """Every stage's result for the mentions of one passage."""

    mentions: Mentions
    vectors: Vectors
    coreference: Coreference
    entities: Entities
    classes: Classes
    antecedents: Antecedents
