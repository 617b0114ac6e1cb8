"""Which name to write for a mention, and how far it can be trusted.

A long chain of mentions often joins two entities by one weak step. So the name of the whole entity
is used only where the way to it is sure. Otherwise the nearest mention with a noun gives the name.
"""

from collections import Counter
from typing import NamedTuple

from bridging_plugin.document import Mention
from bridging_plugin.explicit import words as lexicon
from bridging_plugin.explicit.names import Kind, Name, Names

NEARLY_AS_SURE = 0.8
"""The entity's name is preferred while its score is this share of the nearest name's."""

_GENDERS = {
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
            self._genders[id(cluster)] = Counter(_GENDERS.get(m.text.lower()) for m in cluster)

    def of(self, mention: Mention) -> Referent | None:
        """`None` if its entity has no noun for a name, or none that agrees with a pronoun."""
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

    def _certainty(self, name: Name) -> float:
        return 1.0 if name.mention is None else self._names.certainty(name.mention)

    def _fits(self, mention: Mention, name: Name) -> bool:
        """Whether it is a name at all, and agrees with a pronoun in number, animacy and gender."""
        gender = _GENDERS.get(mention.text.lower())
        if name.kind > Kind.COMMON or gender is None:
            return name.kind <= Kind.COMMON
        type = entity_type(name.mention)
        if gender is lexicon.THEY:
            return name.plural or name.kind is Kind.COMMON or type in (None, "organization")
        if name.plural and name.kind is Kind.COMMON:
            return False
        if gender is lexicon.IT:
            return type != "person"
        counts = self._genders[id(self._names.cluster(mention))]
        is_usual = counts[gender] == max(counts[lexicon.HE], counts[lexicon.SHE])
        return is_usual and type in (None, "person", "animal")


def entity_type(mention: Mention | None) -> str | None:
    type = None if mention is None else mention.attributes.get("entity_type")
    return type if isinstance(type, str) else None
