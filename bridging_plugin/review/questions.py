"""Which links and pronouns of a document are asked about, and the options for each."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from bridging_plugin.answers.names import Name, Names, Referents, agrees
from bridging_plugin.core.document import BridgingLink, Document, Extent, Mention
from bridging_plugin.text import lexicon
from bridging_plugin.text.lexicon import GENDERS

LETTERS = "ABCDEFGHIJ"
NONE = "N"
"""The reply for no link, and for a pronoun that refers to nothing."""
UNLISTED = "X"
"""The reply for a pronoun that refers to none of its options."""

ALTERNATIVES = 5
ASK_BELOW = 0.7
_ASK_ABOVE = 0.1  # Of the options' summed scores. Beneath it, questions cost more than they gain.
_SURE_PRONOUN = 0.95
_PRONOUN_OPTIONS = 6
_CONTEXT_OPTIONS = 3
# A pronoun's options come from this many mentions before it. Each counts for less than the next.
_REACH = 100
_FADING = 0.9
_SAME_PRONOUN = 3


class Unasked(StrEnum):
    """Why a link makes no question."""

    SURE = "sure"
    HOPELESS = "too unlikely"
    REVIEWED = "already reviewed"
    UNSCORED = "without a score from 0 to 1"
    SHARED = "sharing an anaphor"


class Option(NamedTuple):
    mention: Mention | None
    """`None` for an entity of the context, or an antecedent that is no mention."""
    name: Name
    score: float
    """The model's. It has none for any but a pronoun's own entity, so the others have 0."""
    is_own: bool = False
    context_entity: int | None = None


class Question(NamedTuple):
    mention: Mention
    """The anaphor or the pronoun."""
    link: BridgingLink | None
    """`None` in a question about a pronoun."""
    options: dict[str, Option]
    """By letter, in text order, which hides the model's ranking."""

    def allows(self, letter: str) -> bool:
        return letter in self.options or letter == NONE or (letter == UNLISTED and not self.link)


class Questions:
    """Those of one document. Links that score less than `ask_below` are asked about."""

    def __init__(self, document: Document, ask_below: float = ASK_BELOW) -> None:
        self.document = document
        self.names = Names(document)
        self.referents = Referents(self.names)
        self._ask_below = ask_below
        self.mentions = sorted(document.mentions or ())
        self.given = document.context.names if document.context else {}
        links = document.bridging or []
        self._per_anaphor = Counter(link.anaphor.extent for link in links)
        self.of_links = list(map(self._about_link, links))
        """For each link, its question or the reason for none."""
        self.sure_pronouns: set[Extent] = set()
        """The extents of those that make no question, since the model is sure of them."""
        asked = [item for item in self.of_links if isinstance(item, Question)]
        self.asked = sorted([*asked, *self._about_pronouns()], key=lambda q: q.mention.extent)

    def _about_link(self, link: BridgingLink) -> Question | Unasked:
        if (link.chosen_by, link.confirmed_by, link.doubted_by) != (None, None, None):
            return Unasked.REVIEWED
        if link.score is None or not 0 <= link.score <= 1:
            return Unasked.UNSCORED
        if self._per_anaphor[link.anaphor.extent] > 1:
            return Unasked.SHARED
        if link.score >= self._ask_below:
            return Unasked.SURE
        name = self.names.of_antecedent(link)
        options = [Option(link.antecedent, name, link.score, True, link.context_entity)]
        options += [Option(m, self.names.of_entity(m), own) for m, own in link.alternatives or ()]
        if sum(option.score for option in options) < _ASK_ABOVE:
            return Unasked.HOPELESS
        # Alternatives are mentions of the text, so what the model gave the context is not known.
        options += self._context_options(min(option.score for option in options))
        taken = {self._entity(Option(link.anaphor, name, 0))}
        return Question(link.anaphor, link, self._lettered(options, taken, len(LETTERS)))

    def _about_pronouns(self) -> Iterator[Question]:
        """Only a model's pronouns are asked about, and none that a person has linked."""
        links = [link for link in self.document.bridging or () if link.accepted]
        settled = {end for link in links for end in (link.anaphor.extent, link.antecedent_extent)}
        for split in self.document.split_antecedents or ():
            settled |= {mention.extent for mention in (split.anaphor, *split.antecedents)}
        for mention in filter(is_open_pronoun, self.mentions):
            own = self.referents.of(mention)
            if mention.extent in settled:
                continue
            if own and own.score >= _SURE_PRONOUN:
                self.sure_pronouns.add(mention.extent)
                continue
            options = [self._option(mention, mention, own.score if own else 0)]
            options += [
                option for option in self._context_options(0) if agrees(mention, option.name)
            ]
            options += [self._option(mention, other, 0) for other in self._recent(mention)]
            if named := [option for option in options if option]:
                yield Question(mention, None, self._lettered(named, set(), _PRONOUN_OPTIONS))

    def _recent(self, pronoun: Mention) -> list[Mention]:
        """The last mention of each entity before a pronoun. Recent and frequent ones come first."""
        place = bisect_left(self.mentions, pronoun.start, key=lambda mention: mention.start)
        earlier = self.mentions[max(0, place - _REACH) : place]
        gender = GENDERS[pronoun.text.lower()]
        salience: defaultdict[Mention, float] = defaultdict(float)
        latest: dict[Mention, Mention] = {}
        for distance, mention in enumerate(reversed(earlier)):
            if mention.end <= pronoun.start:
                entity = self.names.cluster(mention)[0]
                latest.setdefault(entity, mention)
                is_alike = GENDERS.get(mention.text.lower()) is gender
                salience[entity] += _FADING**distance * (_SAME_PRONOUN if is_alike else 1)
        return [latest[entity] for entity in sorted(salience, key=lambda own: -salience[own])]

    def _option(self, pronoun: Mention, mention: Mention, score: float) -> Option | None:
        """The entity of a mention, under the name that the pronoun would get as a part of it."""
        if (name := self.referents.name_for(pronoun, mention)) is None:
            return None
        if isinstance(mention.entity, int) and mention.entity in self.given and not name.mention:
            return Option(None, name, score, mention is pronoun, mention.entity)
        return Option(name.mention or mention, name, score, mention is pronoun)

    def _context_options(self, score: float) -> list[Option]:
        given = list(self.given.items())[:_CONTEXT_OPTIONS]
        return [Option(None, Name.given(name), score, False, key) for key, name in given]

    def _lettered(self, options: list[Option], taken: set[object], most: int) -> dict[str, Option]:
        """The model's own choice, and the first option of each other entity."""
        kept = []
        for option in options:
            if (entity := self._entity(option)) not in taken or option is options[0]:
                taken.add(entity)
                kept.append(option)
        in_order = sorted(kept[:most], key=lambda o: o.mention.extent if o.mention else ())
        return dict(zip(LETTERS, in_order, strict=False))

    @staticmethod
    def _entity(option: Option) -> object:
        if option.mention is None:
            return option.context_entity
        return option.mention.extent if option.mention.entity is None else option.mention.entity


def is_open_pronoun(mention: Mention) -> bool:
    """Whether it is a third-person pronoun that only a model has judged. Reflexives are not."""
    word = mention.text.lower()
    is_pronoun = word in lexicon.THIRD_PERSON and "sel" not in word and mention.text != "IT"
    is_judged = mention.coreference_score is None or mention.reviewed_by is not None
    return is_pronoun and mention.referring and not is_judged
