"""What a language model may answer, and how its reply is read."""

import re
from collections import defaultdict
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from pydantic_core import from_json

from bridging_plugin.review.additions import Addition, read_additions
from bridging_plugin.review.passage import Passage

_LONGEST_MESSAGE = 300
_CHOICE = re.compile(
    r"[-\s]*[qp]?(?P<number>\d{1,6})[.:) ]+(?P<letter>[a-z]) ?(?P<doubt>\??)[.,]?\s*",
    re.IGNORECASE | re.ASCII,
)
_DECORATION = re.compile(r"[*_`\"]")
_OBJECT = re.compile(r'\{\s*"answers"')


class Choice(NamedTuple):
    letter: str
    doubtful: bool = False


class Failure(StrEnum):
    """Why a question has no choice, so that its link or pronoun stays as it was."""

    REFUSED = "refused"
    UNUSABLE = "unusable"
    TIMED_OUT = "timed out"
    FAILED = "failed"
    MISSING = "unanswered"


class Reply(NamedTuple):
    """What came back for a passage. With a `failure`, `text` says why."""

    text: str
    failure: Failure | None = None
    is_cut: bool = False


class Answers(BaseModel):
    """What the replies to one passage say. They hold none of its text."""

    choices: dict[int, Choice] = {}
    """By the number of the question."""
    additions: list[Addition] = []
    failure: Failure = Failure.MISSING
    """What became of the other questions."""
    cause: str = Field(default="there is no result for its passage", exclude=True)

    def settle(self, passage: Passage) -> bool:
        """Whether there is no point in asking again."""
        return self.failure is Failure.REFUSED or passage.questions.keys() <= self.choices.keys()

    def updated(self, passage: Passage, reply: Reply) -> "Answers":
        """With a further reply, whose choices replace earlier ones."""
        if reply.failure:
            return self.model_copy(update={"failure": reply.failure, "cause": reply.text})
        entries = _entries(reply)
        fault = "was cut off; allow it more tokens" if reply.is_cut else "lacks a usable answer"
        return Answers(
            choices=self.choices | _choices(passage, entries),
            additions=read_additions(passage, entries) or self.additions,
            failure=Failure.UNUSABLE,
            cause=f"the reply {fault} ({tidied(reply.text)!r})",
        )


def _entries(reply: Reply) -> list[str]:
    """The strings of the JSON that was asked for, or else the lines, without any cut short."""
    text = reply.text.rpartition("</think>")[2].partition("<think>")[0]
    start = max((found.start() for found in _OBJECT.finditer(text)), default=text.find("{"))
    if start < 0:  # The list may come without its object.
        start = text.find("[")
    try:
        value = from_json(text[start:].encode(errors="replace"), allow_partial=True)
    except ValueError:
        value = None
    value = value.get("answers", value) if isinstance(value, dict) else value
    if isinstance(value, dict):
        return [f"{key} {own}" for key, own in value.items() if isinstance(own, str)]
    if isinstance(value, list) and (entries := [own for own in value if isinstance(own, str)]):
        return entries
    return text.split("\n")[: -1 if reply.is_cut else None]


def _choices(passage: Passage, entries: list[str]) -> dict[int, Choice]:
    """An entry counts only if it is a number and a letter, and no other contradicts it.

    A letter in running text may be an article, or an option that was ruled out.
    """
    given: defaultdict[int, set[Choice]] = defaultdict(set)
    for entry in entries:
        if found := _CHOICE.fullmatch(_DECORATION.sub("", entry)):
            given[int(found["number"])].add(Choice(found["letter"].upper(), bool(found["doubt"])))
    return {
        number: choice
        for number, (choice, *others) in given.items()
        if not others
        and number in passage.questions
        and passage.questions[number].allows(choice.letter)
    }


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Candidate(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Candidate] = Field(min_length=1)


def read_response(status: int, body: Any) -> Reply:
    """The reply in a chat completion or an error, from a server or from a batch's results."""
    if status != 200:
        error = body.get("error", body) if isinstance(body, dict) else body
        fields = error if isinstance(error, dict) else {}
        is_filtered = fields.get("code") == "content_filter"  # As Azure refuses a prompt.
        cause = f"status {status} ({tidied(fields.get('message') or error)})"
        return Reply(cause, Failure.REFUSED if is_filtered else Failure.FAILED)
    try:
        candidate = _Completion.model_validate(body).choices[0]
    except ValueError:
        return Reply(f"not a chat completion ({tidied(body)})", Failure.FAILED)
    content, refusal = candidate.message.content or "", candidate.message.refusal
    parts = [_Part(text=content)] if isinstance(content, str) else content
    is_refusal = refusal or any(part.type == "refusal" for part in parts)
    if is_refusal or candidate.finish_reason == "content_filter":
        return Reply(f"a refusal ({tidied(refusal or 'no reason given')})", Failure.REFUSED)
    text = "".join(part.text for part in parts if part.type == "text")
    return Reply(text, is_cut=candidate.finish_reason == "length")


def tidied(message: object) -> str:
    """A server's words as one short line."""
    return "".join(filter(str.isprintable, " ".join(str(message)[:_LONGEST_MESSAGE].split())))
