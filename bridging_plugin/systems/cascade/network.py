"""The ensemble. Its members score each stage apart, and share the decisions between stages."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from bridging_plugin.core.settings import Labels
from bridging_plugin.network.detector import likely_mentions
from bridging_plugin.network.encoder import OnEncoder
from bridging_plugin.network.extra_tasks import Heads
from bridging_plugin.network.inputs import Spans
from bridging_plugin.systems.cascade.chains import Entities
from bridging_plugin.systems.cascade.entities import Salience, salience
from bridging_plugin.systems.cascade.features import (
    SURFACE_FEATURES,
    Candidates,
    Mentions,
    Standardizer,
    describe_mentions,
    describe_pairs,
)
from bridging_plugin.systems.cascade.member import Member
from bridging_plugin.systems.cascade.memory import Memory
from bridging_plugin.systems.cascade.passages import Passage
from bridging_plugin.systems.cascade.scorers import Ranking
from bridging_plugin.systems.cascade.settings import CascadeSettings
from bridging_plugin.systems.cascade.stages import (
    Analysis,
    Antecedents,
    Classes,
    Coreference,
    Reading,
    Vectors,
)


class CascadeNetwork(OnEncoder):
    def __init__(self, settings: CascadeSettings, labels: Labels) -> None:
        super().__init__(settings.encoder)
        self.settings = settings
        self.standardizer = Standardizer(len(settings.encoder.layers), self.encoder.size)
        heads = self.encoder.attention_heads() if settings.attention_features else 0
        self.members: Any = torch.nn.ModuleList(
            Member(settings, labels, self.encoder.size, SURFACE_FEATURES + heads)
            for _ in range(settings.members)
        )
        self._person = [i for i, name in enumerate(labels.entity_types) if name == "person"]
        self.heads = Heads(settings.heads, settings.members * settings.size, labels)

    def read(self, passage: Passage) -> Reading:
        segments = passage.segments
        parts = self.encoder.encode([s.encoder_input for s in segments], self.device)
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
    ) -> Analysis:
        """Score at least one mention. Training ranks the gold anaphors too, by `also_rank`."""
        new_mentions, new_vectors = self._represent(reading, spans, chances)
        mentions, vectors = memory.extend(new_mentions), memory.extend(new_vectors)
        pairs = describe_pairs(mentions, len(mentions.starts) - len(spans.starts), memory.reach)
        coreference = self._corefer(vectors, pairs)
        classes = self._classify(vectors, pairs, coreference)
        new_entities = self._chain(new_mentions, coreference, classes, memory)
        known = (mentions, vectors, memory.extend(new_entities))
        antecedents = self.rank(*known, pairs, classes.screen, also_rank)
        return Analysis(new_mentions, new_vectors, coreference, new_entities, classes, antecedents)

    def _represent(
        self, reading: Reading, spans: Spans, chances: Tensor | None
    ) -> tuple[Mentions, Vectors]:
        encoder = self.encoder if self.settings.attention_features else None
        new = describe_mentions(reading.passage, spans, reading.encoded, self.standardizer, encoder)
        represented = (
            member.represent(states, spans, new.cores)
            for member, states in zip(self.members, reading.states, strict=True)
        )
        if chances is None:
            chances = new.cores.new_ones(len(spans.starts))
        return new, Vectors._make([*_stack(represented, dim=1), chances])

    def _corefer(self, vectors: Vectors, pairs: Candidates) -> Coreference:
        by_member = zip(self.members, vectors.vectors.unbind(1), strict=True)
        return Coreference(*_stack(member.coreference(own, pairs) for member, own in by_member))

    def _classify(self, vectors: Vectors, pairs: Candidates, coreference: Coreference) -> Classes:
        by_member = zip(self.members, vectors.vectors.unbind(1), coreference.fine, strict=True)
        outputs = (
            (member.entity_type(own[-len(pairs.rows) :]), *member.classifier(own, pairs, fine))
            for member, own, fine in by_member
        )
        return Classes(*_stack(outputs))

    @torch.no_grad()
    def _chain(
        self, new: Mentions, coreference: Coreference, classes: Classes, memory: Memory
    ) -> Entities:
        person = classes.entity_types.softmax(2).mean(0)[:, self._person].sum(1)
        cues = memory.cues(new, person.tolist())
        chances = coreference.fine.softmax(2).mean(0)
        return memory.chains.extend(chances, new.documents, new.sentences, cues)

    def rank(
        self,
        mentions: Mentions,
        vectors: Vectors,
        entities: Entities,
        pairs: Candidates,
        screen: Tensor,
        also_rank: Tensor | None = None,
    ) -> Antecedents:
        """Score the candidates of each mention that passes the screen."""
        passed = screen.sigmoid().mean(0) > self.settings.screen
        wanted = passed if also_rank is None else passed | also_rank
        anaphors = (wanted & pairs.exists[:, 0]).nonzero()[:, 0]
        pairs = pairs.narrow(anaphors, self.settings.bridging_candidates)
        features, same_entity = salience(mentions, entities, pairs)
        known = Salience(torch.cat([pairs.features, features], dim=2), same_entity)
        rankings = (
            member.ranker(vectors.meanings[:, index], vectors.vectors[:, index], pairs, known)
            for index, member in enumerate(self.members)
        )
        ranking = Ranking(*_stack(rankings))
        chances = vectors.chances[pairs.rows], vectors.chances[pairs.candidates]
        encloses = mentions.ends[pairs.candidates] > mentions.starts[pairs.rows, None]
        return Antecedents(anaphors, passed[anaphors], ranking, same_entity, *chances, encloses)


def _stack(outputs: Iterator[Sequence[Tensor]], dim: int = 0) -> list[Tensor]:
    return [torch.stack(column, dim) for column in zip(*outputs, strict=True)]
