"""What a reviewer may answer, and how its reply is read."""

import re
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel, Field

LETTERS = "ABCDEFGHIJ"
NO_LINK = "N"

_DECORATION = re.compile(r"[*_`\"'<>()\[\]]")
_BARE = re.compile(
    r"(?:(?:the )?(?:final )?(?:answer|reply)(?: is)?:? *)?(?:option )?"
    r"(?P<letter>[a-jn]|none|no link) ?(?P<doubt>\??)\.?",
    re.IGNORECASE | re.ASCII,
)
_WITH_ITS_OPTION = re.compile(r"(?P<letter>[A-JN])(?P<doubt>\??)[.):] .*")


class Choice(NamedTuple):
    letter: str
    doubtful: bool = False
    """Whether the reviewer thinks that there may be no link at all."""

    def __str__(self) -> str:
        return self.letter + "?" * self.doubtful


class Failure(StrEnum):
    """Why a question has no choice, so that its link stays as it was."""

    REFUSED = "refused"
    UNUSABLE = "unusable"
    TIMED_OUT = "timed out"
    FAILED = "failed"
    MISSING = "unanswered"


Answer = Choice | Failure


def read_answer(text: str) -> Answer:
    """A letter alone on the last line, or a single line that gives a letter and its option.

    A letter in running text is not taken: it may be an article, or an option that was ruled out.
    This also reads back what `str` makes of any answer.
    """
    if text.strip() in list(Failure):
        return Failure(text.strip())
    lines = text.strip().splitlines() or [""]
    match = _BARE.fullmatch(_DECORATION.sub("", lines[-1]).strip())
    if match is None and len(lines) == 1:
        match = _WITH_ITS_OPTION.fullmatch(lines[0])
    if match is None:
        return Failure.UNUSABLE
    letter = match["letter"][0].upper()
    return Choice(letter, bool(match["doubt"]) and letter != NO_LINK)


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Reply(BaseModel):
    message: _Message
    finish_reason: str | None = None


class Completion(BaseModel):
    """What we need of a chat completion, from a server or from a batch's results."""

    choices: list[_Reply] = Field(min_length=1)
    model: str | None = None

    @property
    def answer(self) -> Answer:
        reply = self.choices[0]
        if reply.message.refusal or reply.finish_reason == "content_filter":
            return Failure.REFUSED
        answer = read_answer(reply.message.content or "")
        is_whole = reply.finish_reason != "length"
        return answer if is_whole and isinstance(answer, Choice) else Failure.UNUSABLE
