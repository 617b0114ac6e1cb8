"""The five consistency constraints between the three tasks (equations 5 to 10).

They apply in training and in decoding, read predicted scores only, and pass gradients.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from bridging_plugin import registry
from bridging_plugin.errors import BridgingError
from bridging_plugin.network.inputs import Pairs
from bridging_plugin.systems.constrained_mtl.phrases import Phrase, Phrases
from bridging_plugin.systems.constrained_mtl.settings import ConstraintSettings

_TASKS = ("bridging", "coreference")
_COLUMNS = {"dummy": slice(1), "candidates": slice(1, None)}


class Evidence(NamedTuple):
    """What a constraint may read, for a block of mentions. A task that is off gives `None`."""

    bridging: Tensor
    coreference: Tensor | None
    """Both (mentions, options), after the constraints before this one."""
    bridging_margin: Tensor | None
    old_margin: Tensor | None
    """Both (mentions, 1): how far that status leads the best other one."""
    pairs: Pairs
    text: Phrases | None = None

    @property
    def phrases(self) -> Sequence[Phrase]:
        """All the document's mentions, which `pairs.rows` and `pairs.antecedents` index."""
        return () if self.text is None else self.text.all

    def each_mention(self, value: Callable[[Phrase], float]) -> Tensor:
        """(mentions, 1)"""
        values = [float(value(self.phrases[row])) for row in self.pairs.rows.tolist()]
        return self.bridging.new_tensor(values)[:, None]

    def each_pair(self, value: Callable[[Phrase, Phrase], float]) -> Tensor:
        """(mentions, candidates), from each mention and candidate; 0 where there is none."""
        phrases, exists = self.phrases, self.pairs.exists
        rows = self.pairs.rows[:, None].expand_as(exists)[exists].tolist()
        pairs = zip(rows, self.pairs.antecedents[exists].tolist(), strict=True)
        values = self.bridging.new_tensor([float(value(phrases[i], phrases[j])) for i, j in pairs])
        return values.new_zeros(exists.shape).masked_scatter(exists, values)


class Violation(NamedTuple):
    """Where `amount` is positive, gamma times as much is taken off those options' scores."""

    task: Literal["bridging", "coreference"]
    options: Literal["dummy", "candidates"]
    amount: Tensor | None
    """(mentions, 1) or (mentions, candidates). `None` skips the constraint."""


def p1(seen: Evidence) -> Violation:
    """A mention whose status is bridging has a bridging antecedent."""
    return Violation("bridging", "dummy", seen.bridging_margin)


def p2(seen: Evidence) -> Violation:
    """An old mention has a coreference antecedent."""
    return Violation("coreference", "dummy", seen.old_margin)


def p3(seen: Evidence) -> Violation:
    """A mention of any other status has no bridging antecedent."""
    return Violation("bridging", "candidates", _negated(seen.bridging_margin))


def p4(seen: Evidence) -> Violation:
    """A mention that is not old has no coreference antecedent."""
    return Violation("coreference", "candidates", _negated(seen.old_margin))


def p5(seen: Evidence) -> Violation:
    """A mention with a coreference antecedent has no bridging one."""
    if (scores := seen.coreference) is None:
        return Violation("bridging", "candidates", None)
    best = scores[:, 1:].amax(1, keepdim=True)
    # A hard constraint may have masked the dummy, and then any antecedent beats it.
    return Violation("bridging", "candidates", best.masked_fill(scores[:, :1].isinf(), 1.0))


def margin(logits: Tensor, labels: Tensor) -> Tensor:
    """(mentions, 1): how far the best of the masked `labels` leads all others, if there is one."""
    if not labels.any():
        return logits.new_zeros(len(logits), 1)
    return logits[:, labels].amax(1, keepdim=True) - logits[:, ~labels].amax(1, keepdim=True)


def constrain(settings: ConstraintSettings, seen: Evidence) -> Evidence:
    """Apply the configured constraints in turn: P2, P4, P1, P3, P5, and then any added ones."""
    for name in registry.constraints.names():
        if gamma := getattr(settings, name, 0):
            task, options, amount = registry.constraints.get(name)(seen)
            if task not in _TASKS or options not in _COLUMNS:
                raise BridgingError(
                    f"the constraint {name!r} names the task {task!r} and the options {options!r}: "
                    f"use {' or '.join(_TASKS)}, and {' or '.join(_COLUMNS)}"
                )
            if amount is not None and (scores := getattr(seen, task)) is not None:
                # Clamping also keeps P5 from rewarding bridging once P2 has lowered the dummy.
                penalty = torch.zeros_like(scores)
                _check_shape(name, amount, penalty[:, _COLUMNS[options]])
                penalty[:, _COLUMNS[options]] = amount.to(scores).relu()
                lowered: Any = {task: _lowered(scores, gamma * penalty, settings.hard)}
                seen = seen._replace(**lowered)
    return seen


def _check_shape(name: str, amount: Tensor, scores: Tensor) -> None:
    sizes = zip(reversed(amount.shape), reversed(scores.shape), strict=False)
    if amount.dim() > 2 or any(own not in (1, wanted) for own, wanted in sizes):
        raise BridgingError(
            f"the constraint {name!r} gives an amount of shape {tuple(amount.shape)} for scores of "
            f"shape {tuple(scores.shape)}: give that shape, or ({len(scores)}, 1)"
        )


def _lowered(scores: Tensor, penalty: Tensor, hard: bool) -> Tensor:
    if not hard:
        return scores - penalty
    masked = scores.masked_fill(penalty > 0, -torch.inf)
    return torch.where(masked.isfinite().any(1, keepdim=True), masked, scores)


def _negated(margins: Tensor | None) -> Tensor | None:
    return None if margins is None else -margins
