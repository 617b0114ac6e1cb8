"""The chance that an option is right, given the model's scores and the language model's answer.

Each is a logistic regression. `benchmarks/review.py fit` prints the weights.
"""

from collections.abc import Sequence
from math import exp, log

from bridging_plugin.review.answers import Choice
from bridging_plugin.review.questions import Question

THRESHOLD = 0.2
"""Reviewed links with a lower score are left out, unless the user sets another."""

# The first four are for the answers: no option, this one, this one with a doubt, and another.
LINK_WEIGHTS = (-1.44, 1.17, 0.50, -0.98, 0.48, 0.43)
PRONOUN_WEIGHTS = (-1.71, 1.37, -0.52, -2.48, 0.65, 0.40)
ADDITION_WEIGHTS = (-1.89, 2.59)

_SUREST = 1e-4


def evidence(question: Question, choice: Choice) -> dict[str, list[float]]:
    """What the weights multiply, for each option.

    After the answer come, for a link, the logarithms of the option's score and of all the options'
    sum. For a pronoun they are whether it is the model's own entity, and that one's log-odds.
    """
    total = sum(option.score for option in question.options.values())
    rows = {}
    for letter, option in question.options.items():
        if letter == choice.letter:
            answer = 1 + choice.doubtful
        else:
            answer = 3 if choice.letter in question.options else 0
        if question.link:
            prior = [_log(option.score), _log(total)]
        else:
            odds = _log(option.score) - _log(1 - option.score) if option.score else 0
            prior = [float(option.is_own), odds]
        rows[letter] = [*(float(answer == kind) for kind in range(4)), *prior]
    return rows


def revised_scores(question: Question, choice: Choice) -> dict[str, float]:
    weights = LINK_WEIGHTS if question.link else PRONOUN_WEIGHTS
    return {letter: _chance(weights, row) for letter, row in evidence(question, choice).items()}


def addition_evidence(is_proposed: bool) -> list[float]:
    """`is_proposed` is whether the model saw any link from the anaphor, however unlikely."""
    return [1.0, float(is_proposed)]


def addition_score(is_proposed: bool) -> float:
    return _chance(ADDITION_WEIGHTS, addition_evidence(is_proposed))


def _chance(weights: Sequence[float], row: Sequence[float]) -> float:
    odds = exp(sum(weight * value for weight, value in zip(weights, row, strict=True)))
    return round(odds / (1 + odds), 6)


def _log(chance: float) -> float:
    return log(max(chance, _SUREST))
