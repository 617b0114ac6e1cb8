"""From each mention's chances over its antecedents to entities."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from torch import Tensor

from bridging_plugin.systems.cascade.cues import Cue

# No more candidates than these have a chance worth counting.
_CANDIDATES = 16


class Entities(NamedTuple):
    """A value per mention."""

    ids: Tensor
    """The index, counted through the batch, of the entity's first mention."""
    sizes: Tensor
    """How often the entity has been mentioned, up to and with this mention."""
    in_opening: Tensor
    """Whether the entity is in the document's first sentence, which is often a title."""
    chances: Tensor
    """That the mention's antecedent is in this entity; for a first mention, that it has none."""
    traced: Tensor
    """That its antecedent, and that one's, and so on, lead back to the entity's first mention."""


class Chains:
    """Follows coreference through a batch, passage by passage, in time linear in its mentions."""

    def __init__(self, reach: int) -> None:
        self._reach = reach
        self._ids: list[int] = []
        self._traced: list[float] = []
        self._in_opening: list[bool] = []
        self._sizes: Counter[int] = Counter()
        self._traits: dict[tuple[int, Hashable], frozenset[str]] = {}
        self._latest: dict[tuple[int, str], int] = {}
        """By document and key, the last mention that had it."""

    def extend(
        self, chances: Tensor, documents: Tensor, sentences: Tensor, cues: Sequence[Cue] | None
    ) -> Entities:
        """Add mentions, given their (mentions, options) probabilities."""
        self._in_opening += (sentences == 0).tolist()
        best = chances[:, 1:].topk(min(_CANDIDATES, chances.size(1) - 1), dim=1)
        columns = (documents, chances[:, 0], best.indices + 1, best.values)
        counts, scores = [], []
        for row, (document, alone, *options) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            here = len(self._ids)
            candidates = [(here - back, own) for back, own in zip(*options, strict=True) if own > 0]
            entity, chance, traced = self._choose(
                document, alone, candidates, cues[row] if cues else Cue()
            )
            self._ids.append(entity)
            self._traced.append(traced)
            self._sizes[entity] += 1
            counts.append((entity, self._sizes[entity], self._in_opening[entity]))
            scores.append((chance, traced))
        return Entities(*sentences.new_tensor(counts).T, *chances.new_tensor(scores).T)

    def _choose(
        self, document: int, alone: float, candidates: list[tuple[int, float]], cue: Cue
    ) -> tuple[int, float, float]:
        """The next mention's entity and its two chances. `candidates` come likeliest first."""
        here, ids = len(self._ids), self._ids
        alone += sum(chance for other, chance in candidates if self._clashes(ids[other], cue))
        candidates = [pair for pair in candidates if not self._clashes(ids[pair[0]], cue)]
        latest = self._latest.get((document, cue.keys[0])) if cue.keys else None
        if latest is not None and (cue.binding or (here - latest > self._reach and alone >= 0.5)):
            entity, chance, traced = ids[latest], 1.0, self._traced[latest]
        # An entity's mentions share its probability, so the dummy must beat them all together.
        elif alone >= 0.5 or not candidates:
            entity, chance, traced = here, min(alone, 1.0), 1.0
        else:
            entity = ids[candidates[0][0]]
            within = [(other, own) for other, own in candidates if ids[other] == entity]
            chance = sum(own for _, own in within)
            traced = sum(own * self._traced[other] for other, own in within)
        self._latest.update({(document, key): here for key in cue.keys})
        for trait, values in cue.traits:
            self._traits[entity, trait] = values.union(self._traits.get((entity, trait), ()))
        return entity, chance, traced

    def _clashes(self, entity: int, cue: Cue) -> bool:
        pairs = ((own, self._traits.get((entity, trait), own)) for trait, own in cue.traits)
        return any(own - known and known - own for own, known in pairs)
