"""The errors and warnings that users are meant to read: one line, with place, cause and remedy."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class BridgingError(Exception):
    """Something that the user can fix. Commands print it without a traceback."""

    is_user_error = True
    """How `patches`, which imports nothing of ours, knows these errors."""


class InputError(BridgingError, ValueError):
    """A document or file that cannot be read. `place` is `file` or `file:line`, where known."""

    def __init__(self, cause: str, place: str | None = None) -> None:
        super().__init__(cause, place)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


class BridgingWarning(UserWarning):
    """Work went on, but something was left out or changed."""


class LossWarning(BridgingWarning):
    """The result lacks something that the input had, so it must not take the input's place."""


def warn(message: str, place: str | None = None, *, loss: bool = False) -> None:
    category = LossWarning if loss else BridgingWarning
    warnings.warn(f"{place}: {message}" if place else message, category, stacklevel=2)


def first_few(names: Sequence[str], most: int = 5) -> str:
    """A list for a message, which ends in "..." if there are more."""
    return ", ".join([*names[:most], *["..."] * (len(names) > most)])


@contextmanager
def each_warning_once() -> Iterator[None]:
    """For a run in parts, such as files or shards, each of which may give the same warning."""
    show, seen = warnings.showwarning, set()

    def show_if_new(message: Warning | str, *details: Any, **more: Any) -> None:
        subject = str(message).partition(" (first in ")[0]
        if subject not in seen:
            seen.add(subject)
            show(message, *details, **more)

    with warnings.catch_warnings():
        warnings.showwarning = show_if_new
        yield
