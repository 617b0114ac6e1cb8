"""The scores of a link's options once a reviewer has chosen among them."""

from collections.abc import Sequence

# What a choice does to the odds that some option is right. They are round numbers, near those of
# a language model's answers to 141 questions on training documents.
_CLEAR = 2.5
_DOUBTFUL = 0.5


def revised_scores(scores: Sequence[float], chosen: int, doubtful: bool) -> list[float]:
    """The options exclude each other, so their sum is the chance that one of them is right.

    That chance is revised and shared out anew: half by the old scores, and half to the choice,
    which therefore comes first.
    """
    total = sum(scores)
    if not total:
        return list(scores)
    weighed = total * (_DOUBTFUL if doubtful else _CLEAR)
    chance = weighed / (weighed + max(0, 1 - total))
    return [
        round(chance * (score / total + (index == chosen)) / 2, 6)
        for index, score in enumerate(scores)
    ]


def can_reach(scores: Sequence[float], threshold: float) -> bool:
    """Whether any answer, or none, could leave the link with a score of at least `threshold`."""
    at_best = revised_scores(scores, scores.index(max(scores)), doubtful=False)
    return max(*scores, *at_best) >= threshold
