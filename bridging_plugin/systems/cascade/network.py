"""The ensemble: what each stage makes of a passage, and the links that follow from it.

The members score each stage apart, so logits have a first axis of `members`. They share the
decisions between stages.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from bridging_plugin.core.document import Document
from bridging_plugin.core.settings import Labels
from bridging_plugin.network.annotator import Heads
from bridging_plugin.network.detector import likely_mentions
from bridging_plugin.network.encoder import OnEncoder
from bridging_plugin.network.layers import Spans
from bridging_plugin.systems.cascade.chains import Chains, Cue, Cues, Entities
from bridging_plugin.systems.cascade.features import (
    SURFACE_FEATURES,
    Candidates,
    Mentions,
    Passage,
    Salience,
    Standardizer,
    describe_mentions,
    describe_pairs,
    salience,
)
from bridging_plugin.systems.cascade.member import Member, Ranking
from bridging_plugin.systems.cascade.settings import (
    CascadeSettings,
    CoreferenceCalibration,
    LinkSettings,
)

# Any mention of the entity is right, so the ranker's own favourite only settles near-ties.
_SHARE_POWER = 0.05
_SUREST = 1e-3


class TokenStates(NamedTuple):
    """A passage's tokens, after the encoder and after each member's BiLSTM."""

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


Table = TypeVar("Table", Mentions, Vectors, Entities)


class Memory:
    """What earlier passages leave to the next: their last mentions, and all their entities."""

    def __init__(self, settings: CascadeSettings, documents: Sequence[Document]) -> None:
        self.reach = settings.coreference_candidates
        self.chains = Chains(self.reach)
        self._cues = list(map(Cues, documents)) if settings.decoding.cues else None
        self._tables: dict[type, Any] = {}

    def extend(self, new: Table) -> Table:
        """The remembered rows of that kind of table, followed by the `new` ones."""
        kind, joined = type(new), new
        if kind in self._tables:
            joined = kind(*map(torch.cat, zip(self._tables[kind], new, strict=True)))
        self._tables[kind] = [column[-self.reach :].detach() for column in joined]
        return joined

    def cues(self, new: Mentions, person_chances: list[float]) -> list[Cue] | None:
        if self._cues is None:
            return None
        columns = (column.tolist() for column in (new.documents, new.starts, new.ends))
        rows = zip(*columns, person_chances, strict=True)
        return [self._cues[document].of(*mention) for document, *mention in rows]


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

    def read(self, passage: Passage) -> TokenStates:
        segments = passage.segments
        parts = self.encoder.encode([s.encoder_input for s in segments], self.device)
        encoded = torch.cat([part[s.context :] for part, s in zip(parts, segments, strict=True)])
        self.standardizer.observe(encoded)
        standardized = self.standardizer(encoded)
        return TokenStates(passage, encoded, [m.read(standardized, passage) for m in self.members])

    def score_spans(self, tokens: TokenStates) -> tuple[Spans, Tensor]:
        """All spans, and their logits as (members, spans)."""
        passage = tokens.passage
        spans, logits = zip(
            *(
                member.detector(states, passage.words.sentences, passage.segment_of_token)
                for member, states in zip(self.members, tokens.states, strict=True)
            ),
            strict=True,
        )
        return spans[0], torch.stack(logits)

    def detect(self, tokens: TokenStates) -> tuple[Spans, Tensor]:
        """The mentions, and the chance that each is one."""
        spans, logits = self.score_spans(tokens)
        threshold = self.settings.mention_detector.threshold
        return likely_mentions(spans, logits.sigmoid().mean(0), threshold)

    def forward(
        self,
        tokens: TokenStates,
        spans: Spans,
        memory: Memory,
        chances: Tensor | None = None,
        also_rank: Tensor | None = None,
    ) -> Analysis:
        """Score at least one mention. Training ranks the gold anaphors too, by `also_rank`."""
        new_mentions, new_vectors = self._represent(tokens, spans, chances)
        mentions, vectors = memory.extend(new_mentions), memory.extend(new_vectors)
        pairs = describe_pairs(mentions, len(mentions.starts) - len(spans.starts), memory.reach)
        coreference = self._corefer(vectors, pairs)
        classes = self._classify(vectors, pairs, coreference)
        new_entities = self._chain(new_mentions, coreference, classes, memory)
        known = (mentions, vectors, memory.extend(new_entities))
        antecedents = self.rank(*known, pairs, classes.screen, also_rank)
        return Analysis(new_mentions, new_vectors, coreference, new_entities, classes, antecedents)

    def _represent(
        self, tokens: TokenStates, spans: Spans, chances: Tensor | None
    ) -> tuple[Mentions, Vectors]:
        encoder = self.encoder if self.settings.attention_features else None
        new = describe_mentions(tokens.passage, spans, tokens.encoded, self.standardizer, encoder)
        represented = (
            member.represent(states, spans, new.cores)
            for member, states in zip(self.members, tokens.states, strict=True)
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
