"""The ensemble. Its members score each stage apart, and share the decisions between stages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from bridging_plugin.network.cascade.entities import Chains, Entities, Salience, salience
from bridging_plugin.network.cascade.features import (
    SURFACE_FEATURES,
    Mentions,
    Standardizer,
    describe_mentions,
    describe_pairs,
)
from bridging_plugin.network.cascade.member import Member
from bridging_plugin.network.cascade.passages import Passage
from bridging_plugin.network.cascade.scorers import Ranking
from bridging_plugin.network.cascade.settings import CascadeSettings
from bridging_plugin.network.detector import likely_mentions
from bridging_plugin.network.encoder import OnFrozenEncoder
from bridging_plugin.network.inputs import Spans
from bridging_plugin.settings import Labels

Encode = Callable[[Sequence[Sequence[str]], torch.device], list[Tensor]]
Table = TypeVar("Table", bound=tuple[Tensor, ...])


class Reading(NamedTuple):
    """A passage, after the stages that work on tokens."""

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


class Scores(NamedTuple):
    """For a passage's mentions. Logits have a first axis of `members`."""

    mentions: Mentions
    entities: Entities
    coarse_coreference: Tensor
    coreference: Tensor
    """Both (members, mentions, options)."""
    statuses: Tensor
    entity_types: Tensor
    screen: Tensor
    """(members, mentions): being an anaphor, before any candidate has been seen."""
    anaphors: Tensor
    """(anaphors,) indices of the mentions that `ranking` is for."""
    passed: Tensor
    """(anaphors,) false where a mention is there for training only."""
    ranking: Ranking
    same_entity: Tensor
    anaphor_chances: Tensor
    candidate_chances: Tensor
    """(anaphors,) and (anaphors, candidates): the detector's chance that each is a mention."""


@dataclass
class Memory:
    """What a batch's earlier passages leave to the next: their last mentions, as candidates."""

    chains: Chains
    tables: tuple[Mentions, Vectors, Entities] | None = None


class CascadeNetwork(OnFrozenEncoder):
    def __init__(self, settings: CascadeSettings, labels: Labels) -> None:
        super().__init__(settings.encoder)
        self.settings = settings
        self.standardizer = Standardizer(len(settings.encoder.layers), self.encoder.size)
        heads = self.encoder.attention_heads() if settings.attention_features else 0
        self.members: Any = torch.nn.ModuleList(
            Member(settings, labels, self.encoder.size, SURFACE_FEATURES + heads)
            for _ in range(settings.members)
        )

    def read(self, passage: Passage, encode: Encode | None = None) -> Reading:
        segments = passage.segments
        parts = (encode or self.encoder.encode)([s.encoder_input for s in segments], self.device)
        encoded = torch.cat([part[s.context :] for part, s in zip(parts, segments, strict=True)])
        self.standardizer.observe(encoded)
        standardized = self.standardizer(encoded)
        return Reading(passage, encoded, [m.read(standardized, passage) for m in self.members])

    def score_spans(self, reading: Reading) -> tuple[Spans, Tensor]:
        """All spans, and their logits as (members, spans)."""
        passage = reading.passage
        spans, logits = zip(
            *(
                member.detector(states, passage.words.sentences, passage.segment_of_token)
                for member, states in zip(self.members, reading.states, strict=True)
            ),
            strict=True,
        )
        return spans[0], torch.stack(logits)

    def detect(self, reading: Reading) -> tuple[Spans, Tensor]:
        """The mentions, and the chance that each is one."""
        spans, logits = self.score_spans(reading)
        threshold = self.settings.mention_detector.threshold
        return likely_mentions(spans, logits.sigmoid().mean(0), threshold)

    def forward(
        self,
        reading: Reading,
        spans: Spans,
        memory: Memory,
        chances: Tensor | None = None,
        also_rank: Tensor | None = None,
    ) -> Scores:
        """Score at least one mention. Training ranks the gold anaphors too, by `also_rank`."""
        settings = self.settings
        encoder = self.encoder if settings.attention_features else None
        new = describe_mentions(reading.passage, spans, reading.encoded, self.standardizer, encoder)
        represented = (
            member.represent(states, spans, new.cores)
            for member, states in zip(self.members, reading.states, strict=True)
        )
        if chances is None:
            chances = new.cores.new_ones(len(spans.starts))
        new_vectors = Vectors._make([*_stack(represented, dim=1), chances])
        earlier = memory.tables or (None, None, None)
        mentions = _join(earlier[0], new)
        vectors, meanings, chances = joined = _join(earlier[1], new_vectors)
        reach = settings.coreference_candidates
        pairs = describe_pairs(mentions, len(vectors) - len(spans.starts), reach)

        def classify(member: Member, own: Tensor) -> tuple[Tensor, ...]:
            coarse, fine = member.coreference(own, pairs)
            entity_types = member.entity_type(own[-len(spans.starts) :])
            return coarse, fine, entity_types, *member.classifier(own, pairs, fine)

        coarse, fine, entity_types, statuses, screen = _stack(
            map(classify, self.members, vectors.unbind(1))
        )
        distances = coreference_distances(fine.softmax(2).mean(0))
        new_entities = memory.chains.extend(distances, new.sentences)
        entities = _join(earlier[2], new_entities)

        passed = screen.sigmoid().mean(0) > settings.screen
        wanted = passed if also_rank is None else passed | also_rank
        anaphors = (wanted & pairs.exists[:, 0]).nonzero()[:, 0]
        ranked = pairs.narrow(anaphors, settings.bridging_candidates)
        features, same_entity = salience(mentions, entities, ranked)
        known = Salience(torch.cat([ranked.features, features], dim=2), same_entity)
        rankings = (
            member.ranker(meanings[:, index], vectors[:, index], ranked, known)
            for index, member in enumerate(self.members)
        )
        memory.tables = _last(mentions, reach), _last(joined, reach), _last(entities, reach)
        return Scores(
            new,
            new_entities,
            coarse,
            fine,
            statuses,
            entity_types,
            screen,
            anaphors,
            passed[anaphors],
            Ranking(*_stack(rankings)),
            same_entity,
            chances[ranked.rows],
            chances[ranked.candidates],
        )


def coreference_distances(chances: Tensor) -> Tensor:
    """How far back each mention's antecedent is, or 0, from (mentions, options) probabilities.

    An entity's mentions share its probability, so the dummy must beat them all together.
    """
    return (chances[:, 1:].argmax(1) + 1) * (chances[:, 0] < 0.5)


def _stack(outputs: Iterator[Sequence[Tensor]], dim: int = 0) -> list[Tensor]:
    return [torch.stack(column, dim) for column in zip(*outputs, strict=True)]


def _join(earlier: Table | None, new: Table) -> Table:
    if earlier is None:
        return new
    return type(new)(*map(torch.cat, zip(earlier, new, strict=True)))


def _last(table: Table, rows: int) -> Table:
    return type(table)(*(column[-rows:].detach() for column in table))
