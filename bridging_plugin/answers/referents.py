"""Which name to write for a mention, and how far it can be trusted.

A long chain of mentions often joins two entities by one weak step. So the name of the whole entity
is used only where the way to it is sure. Otherwise the nearest mention with a noun gives the name.
"""

from collections import Counter
from typing import NamedTuple

from bridging_plugin.answers.names import Kind, Name, Names
from bridging_plugin.core.document import Mention
from bridging_plugin.text import lexicon as lexicon

NEARLY_AS_SURE = 0.8
"""The entity's name is preferred while its score is this share of the nearest name's."""

GENDERS = {
    word: words for words in (lexicon.HE, lexicon.SHE, lexicon.IT, lexicon.THEY) for word in words
}


class Referent(NamedTuple):
    name: Name
    score: float


class Referents:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._nearest: dict[int, Name] = {}
        """By a mention's `id`: the last of its entity, up to and with itself, that has a noun."""
        self._genders: dict[int, Counter[object]] = {}
        for cluster in names.clusters:
            nearest = None
            for mention in cluster:
                own = names.of_mention(mention)
                if nearest := own if own.kind <= Kind.COMMON else nearest:
                    self._nearest[id(mention)] = nearest
            self._genders[id(cluster)] = Counter(GENDERS.get(m.text.lower()) for m in cluster)

    def of(self, mention: Mention) -> Referent | None:
        """`None` if its entity has no noun for a name, or none that agrees with a pronoun."""
        if mention.reviewed_by is not None and mention.coreference_score is not None:
            name = self.name_for(mention, mention)
            return name and Referent(name, mention.coreference_score)
        whole, nearest = self._names.of_entity(mention), self._nearest.get(id(mention))
        certainty = self._names.certainty(mention)
        options = [Referent(whole, certainty * self._certainty(whole))]
        if nearest is not None:
            # Both chances are of reaching the entity's start, so their ratio is of this stretch.
            base = self._certainty(nearest)
            local = 1.0 if certainty >= base else certainty / base
            if nearest.noun.casefold() in whole.text.casefold().split():
                options = [Referent(whole, local)]
            options.append(Referent(nearest, local))
        options = [own for own in options if self._fits(mention, own.name)]
        best = max((option.score for option in options), default=0.0)
        return next((own for own in options if own.score >= NEARLY_AS_SURE * best), None)

    def name_for(self, pronoun: Mention, mention: Mention) -> Name | None:
        """The name for a pronoun that is known to refer to what was last called `mention`."""
        names = [self._names.of_entity(mention)]
        if (nearest := self._nearest.get(id(mention))) is not None:
            referent = (
                nearest.mention and not nearest.mention.reviewed_by and self.of(nearest.mention)
            )
            names = [referent.name if referent else nearest, nearest, *names]
        return next((name for name in names if agrees(pronoun, name)), None)

    def _certainty(self, name: Name) -> float:
        return 1.0 if name.mention is None else self._names.certainty(name.mention)

    def _fits(self, mention: Mention, name: Name) -> bool:
        """Whether it agrees, and a *he* or *she* is what the entity is usually called."""
        gender = GENDERS.get(mention.text.lower())
        counts = self._genders[id(self._names.cluster(mention))]
        is_usual = counts[gender] == max(counts[lexicon.HE], counts[lexicon.SHE])
        return agrees(mention, name) and (is_usual or gender not in (lexicon.HE, lexicon.SHE))


def agrees(mention: Mention, name: Name) -> bool:
    """Whether it is a name at all, and agrees with a pronoun in number and animacy."""
    gender = GENDERS.get(mention.text.lower())
    if name.kind > Kind.COMMON or gender is None:
        return name.kind <= Kind.COMMON
    type = entity_type(name.mention)
    if gender is lexicon.THEY:
        return name.plural or name.kind is Kind.COMMON or type in (None, "organization")
    if name.plural and name.kind is Kind.COMMON:
        return False
    return type != "person" if gender is lexicon.IT else type in (None, "person", "animal")


def entity_type(mention: Mention | None) -> str | None:
    type = None if mention is None else mention.attributes.get("entity_type")
    return type if isinstance(type, str) else None
