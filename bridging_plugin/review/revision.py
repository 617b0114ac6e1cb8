"""A document once its questions are answered."""

import math
import sys
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from itertools import count

from bridging_plugin.answers.names import Names, entity_type
from bridging_plugin.core.document import (
    PERSON,
    Alternative,
    BridgingLink,
    Document,
    Extent,
    Mention,
)
from bridging_plugin.review.additions import Addition
from bridging_plugin.review.answers import Answers, Choice, Failure
from bridging_plugin.review.passage import Passage
from bridging_plugin.review.questions import NONE, Question, Questions, Unasked
from bridging_plugin.review.scores import THRESHOLD, addition_score, revised_scores
from bridging_plugin.text.lexicon import GENDERS

_GONE = -math.inf  # No threshold keeps a link with this score, and `above` mends its status.


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    CHANGED = "changed"
    DOUBTED = "doubted"
    ADDED = "added"
    LEFT_OUT = "left out"


Outcome = Verdict | Failure | Unasked


class Revision:
    """Weighs the answers to a document's passages. The document itself is not changed."""

    def __init__(
        self, questions: Questions, answered: Iterable[tuple[Passage, Answers]], reviewer: str
    ) -> None:
        self.outcomes = Counter[Outcome](x for x in questions.of_links if isinstance(x, Unasked))
        self._document = document = questions.document
        self._questions = questions
        self._reviewer = f"{reviewer} (a model)" if reviewer == PERSON else reviewer
        self._copies = {mention: replace(mention) for mention in document.mentions or ()}
        taken = [*(m.entity for m in document.mentions or ()), *questions.given]
        self._unused = count(max((key for key in taken if isinstance(key, int)), default=-1) + 1)
        self._split_off: dict[object, int] = {}
        self._answered: dict[Extent, BridgingLink] = {}
        """The links that have an answer, by their anaphors."""
        self._waiting: set[Extent] = set()
        """The anaphors of those that lack one."""
        additions = []
        for passage, answers in answered:
            additions += answers.additions
            for number, question in passage.questions.items():
                answer = answers.choices.get(number) or answers.failure
                self.outcomes[self._weigh(question, answer)] += 1
        self._follow_pronouns()
        self._add(additions)

    def document(self, threshold: float = THRESHOLD, unreviewed: float | None = None) -> Document:
        """A copy without the links that end up with less than `threshold`.

        A link whose question got no answer stays. With `unreviewed`, that is the threshold for it
        and for any that was not asked about.
        """
        document = self._document
        if document.mentions is None:
            return document
        revised = document.with_mentions(self._copies, bridging=None)
        names = Names(revised)
        self._mend_statuses(names)
        if document.bridging is None:
            return revised
        answered = dict(self._answered)
        links = [answered.pop(link.anaphor.extent, link) for link in document.bridging]
        if answered:
            links = sorted([*links, *answered.values()], key=lambda link: link.anaphor.extent)
        links = [self._in_copy(link, names) for link in links]
        for link in links:
            extent = link.anaphor.extent
            if extent in self._answered:
                least = threshold
            elif unreviewed is not None:
                least = unreviewed
            else:
                least = 0 if extent in self._waiting else threshold
            if not link.accepted and link.score is not None and 0 <= link.score < least:
                link.score = _GONE
        self.outcomes[Verdict.LEFT_OUT] = sum(link.score == _GONE for link in links)
        return replace(revised, bridging=links).above(-sys.float_info.max)

    def _weigh(self, question: Question, answer: Choice | Failure) -> Verdict | Failure:
        if isinstance(answer, Failure):
            if question.link:
                self._waiting.add(question.mention.extent)
            return answer
        scores = revised_scores(question, answer)
        # An answer can raise no option but the one that it names.
        own = (letter for letter, option in question.options.items() if option.is_own)
        contenders = [*own, *scores.keys() & {answer.letter}]
        best = max(contenders, key=scores.__getitem__, default=None)
        if question.link is None:
            return self._settle_pronoun(question, answer, scores, best)
        assert best is not None, "a link's own antecedent is always an option"
        return self._settle_link(question, answer, scores, best)

    def _settle_link(
        self, question: Question, answer: Choice, scores: dict[str, float], best: str
    ) -> Verdict:
        assert question.link is not None
        others = [
            Alternative(option.mention, min(scores[letter], scores[best]))
            for letter, option in question.options.items()
            if letter != best and option.mention is not None
        ]
        link = replace(question.link, score=scores[best])
        link.alternatives = link.alternatives and sorted(others, key=lambda other: -other.score)
        self._answered[link.anaphor.extent] = link
        if best != answer.letter:
            link.doubted_by = self._reviewer
            return Verdict.DOUBTED
        if (option := question.options[best]).is_own:
            link.confirmed_by = self._reviewer
            return Verdict.CONFIRMED
        link.antecedent, link.antecedent_name = option.mention, option.name.text
        link.antecedent_span, link.context_entity = None, option.context_entity
        link.rule, link.chosen_by = None, self._reviewer
        return Verdict.CHANGED

    def _settle_pronoun(
        self, question: Question, answer: Choice, scores: dict[str, float], best: str | None
    ) -> Verdict:
        pronoun = self._copies[question.mention]
        pronoun.reviewed_by = self._reviewer
        chance = 0 if best is None else scores[best]
        if best is not None and (best == answer.letter or chance >= 0.5 or answer.letter in scores):
            option, pronoun.coreference_score = question.options[best], chance
            if option.is_own:
                return Verdict.CONFIRMED if best == answer.letter else Verdict.DOUBTED
            pronoun.entity = option.mention.entity if option.mention else option.context_entity
            _copy_type(option.mention, pronoun)
            return Verdict.CHANGED
        if answer.letter == NONE:
            pronoun.entity, pronoun.referring, pronoun.status = next(self._unused), False, None
        elif best is None:  # Its entity had no name to offer, so the answer agrees with the model.
            return Verdict.CONFIRMED
        else:  # Like pronouns that leave an entity stay together.
            key = pronoun.entity, GENDERS[pronoun.text.lower()]
            pronoun.entity = self._split_off.setdefault(key, next(self._unused))
        pronoun.coreference_score = round(1 - max(scores.values()), 6)
        return Verdict.CHANGED

    def _follow_pronouns(self) -> None:
        """A pronoun that leaves its entity takes along the like ones that follow it unasked.

        The model was sure of those only as the next step of a chain, until a noun starts another.
        """
        for cluster in self._questions.names.clusters:
            leaders: dict[object, Mention] = {}
            for mention in cluster:
                own, gender = self._copies[mention], GENDERS.get(mention.text.lower())
                if gender is None:
                    leaders.clear()
                elif mention.extent not in self._questions.sure_pronouns:
                    leaders |= {gender: own} if own.reviewed_by and own.referring else {}
                elif (leader := leaders.get(gender)) and leader.entity != mention.entity:
                    own.entity, own.reviewed_by = leader.entity, leader.reviewed_by
                    own.coreference_score = leader.coreference_score
                    _copy_type(leader, own)

    def _add(self, additions: list[Addition]) -> None:
        """A named link counts if it is likelier than what its anaphor has, and that is unsure."""
        names, links = self._questions.names, self._document.bridging or ()
        proposed = {link.anaphor.extent: link for link in links}
        closed = self._waiting | {
            link.anaphor.extent
            for link, item in zip(links, self._questions.of_links, strict=True)
            if isinstance(item, Unasked) and item is not Unasked.HOPELESS
        }
        statuses = Counter(link.anaphor.status for link in links).most_common(1)
        originals = {mention.extent: mention for mention in self._document.mentions or ()}
        for spans in additions:
            anaphor, antecedent = (originals.get((span,)) for span in spans)
            if not anaphor or not antecedent or anaphor.extent in closed:
                continue
            old = self._answered.get(anaphor.extent) or proposed.get(anaphor.extent)
            score = addition_score(old is not None)
            if names.cluster(anaphor)[0] is not anaphor or (old and (old.score or 0) >= score):
                continue
            link = BridgingLink(anaphor, antecedent, old.types if old else [], score)
            link.antecedent_name, link.chosen_by = names.of_entity(antecedent).text, self._reviewer
            self._answered[anaphor.extent] = link
            if statuses and old is None:
                self._copies[anaphor].status = statuses[0][0]
            self.outcomes[Verdict.ADDED] += 1

    def _in_copy(self, link: BridgingLink, names: Names) -> BridgingLink:
        """The link between the copied mentions, if it still holds among the revised entities."""
        anaphor = self._copies[link.anaphor]
        antecedent = link.antecedent and self._copies[link.antecedent]
        new = replace(link, anaphor=anaphor, antecedent=antecedent)
        if link.accepted:
            return new
        if link.antecedent is not None:
            new.antecedent = self._in_its_entity(link.antecedent, anaphor)
            if new.antecedent.entity != link.antecedent.entity:
                new.antecedent_name = names.of_entity(new.antecedent).text
        others = ((self._in_its_entity(m, anaphor), score) for m, score in link.alternatives or ())
        new.alternatives = link.alternatives and [
            Alternative(mention, score) for mention, score in others if mention.referring
        ]
        was_first = self._is_first(link.anaphor, self._questions.names)
        has_become_old = was_first and not self._is_first(anaphor, names)
        ends = [(link.anaphor, anaphor), (link.antecedent, new.antecedent)]
        if has_become_old or any(a and b and a.referring > b.referring for a, b in ends):
            new.score = _GONE
        return new

    def _in_its_entity(self, antecedent: Mention, anaphor: Mention) -> Mention:
        """A link leads to an entity. If a pronoun leaves that, another mention takes its place."""
        if self._copies[antecedent].entity != antecedent.entity:
            cluster = self._questions.names.cluster(antecedent)
            end = bisect_left(cluster, anaphor.start, key=lambda mention: mention.start)
            for place in reversed(range(end)):
                if self._copies[cluster[place]].entity == antecedent.entity:
                    return self._copies[cluster[place]]
        return self._copies[antecedent]

    def _is_first(self, mention: Mention, names: Names) -> bool:
        return names.cluster(mention)[0] is mention and mention.entity not in self._questions.given

    def _mend_statuses(self, names: Names) -> None:
        """A mention that comes to open its entity, or ceases to, takes the status that says so."""
        before = self._questions.names
        anaphors = {link.anaphor.extent for link in self._document.bridging or ()}
        plain = [m for m in self._document.mentions or () if m.extent not in anaphors]
        labels = {
            is_first: _usual(
                name, (m.status for m in plain if self._is_first(m, before) == is_first)
            )
            for is_first, name in ((True, "new"), (False, "old"))
        }
        for original in self._document.mentions or ():
            mention = self._copies[original]
            is_first = self._is_first(mention, names)
            if mention.status is not None and is_first != self._is_first(original, before):
                mention.status = labels[is_first]


def _copy_type(source: Mention | None, pronoun: Mention) -> None:
    if type := entity_type(source):
        pronoun.attributes = pronoun.attributes | {"entity_type": type}


def _usual(name: str, statuses: Iterator[str | None]) -> str:
    """The name that the shipped models use, unless the document has another inventory."""
    counts = Counter(filter(None, statuses))
    return name if name in counts or not counts else counts.most_common(1)[0][0]
