"""From each mention's probabilities over its antecedents to entities.

Cues in a mention's own words overrule the network. *I* is the speaker and *you* the one spoken to.
A name stays one entity, however far apart its mentions are. *The left wing* is not *the right one*.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from torch import Tensor

from bridging_plugin.core.document import Document
from bridging_plugin.text.heads import surface_head
from bridging_plugin.text.lexicon import FIRST_PERSON, POSSESSIVE_MARKERS, SECOND_PERSON
from bridging_plugin.text.outline import turns

# The words of a group tell two things apart. A slash joins words that mean the same.
_CONTRASTS = (
    "left right centre/center/middle",
    "upper/top lower/bottom centre/center/middle",
    "front rear/back",
    "inner outer",
    "anterior posterior medial lateral",
    "proximal distal",
    "north/northern south/southern east/eastern west/western",
    "first second third fourth fifth sixth seventh eighth ninth tenth",
    "red orange yellow green blue purple pink brown black white grey/gray",
    "male female",
    "older younger",
    "old new",
    "input output",
)
_GROUPS = [
    {word: same for same in group.split() for word in same.split("/")} for group in _CONTRASTS
]
_CONTRASTING = frozenset(chain.from_iterable(_GROUPS))
_NUMBER = re.compile(r"\d[\w.]*|[A-Z]")
_WITHIN_NAME = frozenset({"of", "the", "de", "la", "van", "von", "der", "al", "bin", "-", "&"})
_NOT_NAMES = frozenset(
    """a an this that these those some any each every no another i me my he him his she her it its
    we us our you your they them their one there here""".split()  # noqa: SIM905
)
_ROLE_LABEL = re.compile(r"q|a|(speaker|participant|user) ?\w+", re.IGNORECASE)
_LONGEST_NAME = 8
# The network doubts that a name which opens a text is a person, but is sure that "Note" is none.
_SPEAKER_CHANCE = 0.15

Traits = tuple[tuple[Hashable, frozenset[str]], ...]

# No more candidates than these have a chance worth counting.
_CANDIDATES = 16


class Cue(NamedTuple):
    keys: tuple[str, ...] = ()
    """A name, and any short form of it. Mentions with the same first key are one entity."""
    binding: bool = False
    """Otherwise the key counts only where the network cannot see its last mention."""
    traits: Traits = ()
    """Such as the colours of a photograph. A later mention may add to them or leave some out."""


class Cues:
    """For one document, whose mentions must be asked for in text order."""

    def __init__(self, document: Document) -> None:
        self._tokens = document.tokens
        self._turns = turns(document)
        self._starts = [turn.start for turn in self._turns]
        self._is_speech = [
            turn.label is None or bool(_ROLE_LABEL.fullmatch(turn.speaker or ""))
            for turn in self._turns
        ]
        self._speakers = {turn.speaker.casefold() for turn in self._turns if turn.speaker}
        self._addressees = _addressees([turn.speaker for turn in self._turns])
        self._quotes = list(accumulate((t in ('"', "“", "”") for t in self._tokens), initial=0))

    def of(self, start: int, end: int, person_chance: float) -> Cue:
        is_person, may_speak = person_chance > 0.5, person_chance > _SPEAKER_CHANCE
        index = bisect_right(self._starts, start) - 1
        if index >= 0 and (speaker := self._speaker_meant(index, start, end, may_speak)):
            return Cue((key := speaker.casefold(),), True, (("speaker", frozenset([key])),))
        words = self._tokens[start : min(end, start + 2 * _LONGEST_NAME)]
        name = _name(words)
        keys: tuple[str, ...] = (" ".join(name).casefold(),) if name else ()
        if is_person and len(name) > 1:
            keys += (name[-1].casefold(),)
        is_office = is_person and words[0].lower() == "the"  # "the Prime Minister"
        is_speaker = is_person and not self._speakers.isdisjoint(keys)
        return Cue(keys, is_speaker or (len(name) > 1 and not is_office), _traits(words))

    def _speaker_meant(self, index: int, start: int, end: int, may_speak: bool) -> str | None:
        turn = self._turns[index]
        if (start, end) == turn.label:  # Only the network tells "Ana:" from "Note:".
            self._is_speech[index] |= may_speak
            return turn.speaker if self._is_speech[index] else None
        is_quoted = (self._quotes[start] - self._quotes[turn.start]) % 2
        if end - start > 1 or is_quoted or not self._is_speech[index]:
            return None
        word = self._tokens[start].lower()
        if word in FIRST_PERSON:
            return turn.speaker
        return self._addressees[index] if word in SECOND_PERSON else None


def _addressees(speakers: list[str | None]) -> list[str | None]:
    """For each turn, whoever else spoke last; at the start, whoever else speaks first."""
    other = next((name for name in speakers if name != speakers[0]), None)
    found: list[str | None] = []
    for previous, name in zip([None, *speakers], speakers, strict=False):
        if found and name != previous:
            other = previous
        found.append(other if name else None)
    return found


def _name(words: list[str]) -> list[str]:
    """The words of a mention that is a name and nothing else, but for what a comma adds."""
    if "," in words[1:]:
        words = words[: words.index(",", 1)]
    if words[-1] in POSSESSIVE_MARKERS:
        words = words[:-1]
    if words and words[0].lower() == "the":
        words = words[1:]
    if not 0 < len(words) <= _LONGEST_NAME or words[0].lower() in _NOT_NAMES:
        return []
    capitals = [word[:1].isupper() for word in words]
    inner = all(own or word in _WITHIN_NAME for word, own in zip(words, capitals, strict=True))
    return words if inner and capitals[0] and capitals[-1] else []


def _traits(words: list[str]) -> Traits:
    lowered = [word.lower() for word in words]
    if len(words) > 1 and _NUMBER.fullmatch(words[-1]) and len(words) <= 3:  # "Room 4"
        return ((("number", lowered[-2]), frozenset(lowered[-1:])),)
    head = surface_head(words, 0, len(words))
    # What precedes a possessive describes the owner.
    first = max((at + 1 for at in range(head) if words[at] in POSSESSIVE_MARKERS), default=0)
    said = _CONTRASTING.intersection(lowered[first:head])
    return tuple(
        ((number, lowered[head]), frozenset(group[word] for word in own))
        for number, group in enumerate(_GROUPS if said else ())
        if (own := said.intersection(group))
    )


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
        if cue.traits:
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
