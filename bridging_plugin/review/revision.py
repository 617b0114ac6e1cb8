"""A review of some documents: their questions, and the documents once those are answered."""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from enum import StrEnum

from bridging_plugin.document import Alternative, BridgingLink, Document
from bridging_plugin.formats.threshold import above
from bridging_plugin.review.answers import NO_LINK, Answer, Choice, Failure
from bridging_plugin.review.questions import (
    ASK_BELOW,
    Question,
    Unasked,
    questions_about,
)
from bridging_plugin.review.scores import revised_scores


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    CHANGED = "changed"
    REMOVED = "removed"


class Review:
    """Links that score less than `ask_below` are asked about, and those that end up with less than
    `threshold` are left out."""

    def __init__(
        self, documents: Iterable[Document], ask_below: float = ASK_BELOW, threshold: float = 0
    ) -> None:
        self._threshold = threshold or -sys.float_info.max  # Other tools' scores may be negative.
        self._documents = [(d, list(questions_about(d, ask_below, threshold))) for d in documents]
        found = [item for _, items in self._documents for item in items]
        self.links = len(found)
        self.questions = {item.id: item for item in found if isinstance(item, Question)}
        """By id. A document that is given twice is asked about once."""
        self.unasked = Counter(item for item in found if isinstance(item, Unasked))

    def outcomes(self, answers: Mapping[str, Answer]) -> Counter[Verdict | Failure]:
        """What became of the links that were asked about."""
        asked = (item for _, items in self._documents for item in items)
        return Counter(_outcome(q, answers) for q in asked if isinstance(q, Question))

    def revised(self, answers: Mapping[str, Answer], reviewer: str) -> Iterator[Document]:
        for document, items in self._documents:
            links = [
                _revised(item, answers, reviewer) if isinstance(item, Question) else link
                for link, item in zip(document.bridging or (), items, strict=True)
            ]
            yield above(replace(document, bridging=links), self._threshold) if links else document


def _outcome(question: Question, answers: Mapping[str, Answer]) -> Verdict | Failure:
    answer = answers.get(question.id, Failure.MISSING)
    if isinstance(answer, Failure):
        return answer
    if answer.letter == NO_LINK:
        return Verdict.REMOVED
    if answer.letter not in question.options:
        return Failure.UNUSABLE
    is_ours = question.options[answer.letter].antecedent is question.link.antecedent
    return Verdict.CONFIRMED if is_ours else Verdict.CHANGED


def _revised(question: Question, answers: Mapping[str, Answer], reviewer: str) -> BridgingLink:
    link, outcome = question.link, _outcome(question, answers)
    if isinstance(outcome, Failure):
        return link
    if outcome is Verdict.REMOVED:  # No threshold keeps it, and `above` mends the status.
        return replace(link, score=-math.inf)
    answer = answers[question.id]
    assert isinstance(answer, Choice)
    options, chosen = list(question.options.values()), list(question.options).index(answer.letter)
    scores = revised_scores([option.score for option in options], chosen, answer.doubtful)
    others = [
        Alternative(option.antecedent, score)
        for index, (option, score) in enumerate(zip(options, scores, strict=True))
        if index != chosen and option.antecedent is not None
    ]
    others.sort(key=lambda other: -other.score)
    link = replace(link, score=scores[chosen], alternatives=link.alternatives and others)
    if outcome is Verdict.CONFIRMED:
        return replace(link, confirmed_by=reviewer)
    return replace(
        link,
        antecedent=options[chosen].antecedent,
        antecedent_name=options[chosen].name,
        antecedent_span=None,
        context_entity=None,
        rule=None,
        chosen_by=reviewer,
    )
