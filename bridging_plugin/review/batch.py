"""Requests and replies as files, in the format of OpenAI's Batch API."""

import json
import re
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from pathlib import Path
from typing import Any, TextIO

from pydantic import BaseModel, ValidationError

from bridging_plugin.errors import BridgingError, InputError
from bridging_plugin.formats.source import is_text, open_source
from bridging_plugin.review.answers import Answers, Failure, Reply, read_response, tidied
from bridging_plugin.review.passage import Passage

MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000

_ID_OF_ONE_QUESTION = re.compile("[0-9a-f]{16}")


class _Response(BaseModel):
    status_code: int = 200
    body: Any = None


class _Result(BaseModel):
    custom_id: str
    response: _Response | None = None
    error: Any = None


def write_requests(
    requests: Iterable[tuple[str, dict[str, Any]]],
    open_part: Callable[[int], AbstractContextManager[TextIO]],
) -> int:
    """Write each body under its id, in as many files as the API's limits call for. Counts them."""
    with ExitStack() as files:
        stream, parts, lines, size = files.enter_context(open_part(1)), 1, 0, 0
        for name, body in requests:
            fields = {"custom_id": name, "method": "POST", "url": "/v1/chat/completions"}
            line = json.dumps(fields | {"body": body}) + "\n"  # It is ASCII, a byte a character.
            if lines == MOST_REQUESTS or (lines and size + len(line) > MOST_BYTES):
                parts, lines, size = parts + 1, 0, 0
                stream = files.enter_context(open_part(parts))
            lines, size = lines + 1, size + stream.write(line)
    return parts


class Results:
    """The replies in some files of a batch's results."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.models: set[str] = set()
        """The names that the replies give for their authors."""
        self.used: set[str] = set()
        self.conflicts = 0
        self.replies: dict[str, list[Reply]] = {}
        for file in files:
            for result in _results(file):
                self.replies.setdefault(result.custom_id, []).append(_reply(result))
                body = result.response and result.response.body
                if isinstance(body, dict) and isinstance(body.get("model"), str):
                    self.models.add(body["model"])

    def answers(self, passage: Passage) -> Answers:
        """Of two results for a question, a choice outweighs a failure, and the later one wins."""
        answers = Answers()
        for reply in self.replies.get(passage.id, ()):
            self.used.add(passage.id)
            earlier, answers = answers.choices, answers.updated(passage, reply)
            self.conflicts += sum(answers.choices[key] != own for key, own in earlier.items())
        return answers


def holds_results(file: Path) -> bool:
    """Whether a file begins with a batch's results, which have been paid for."""
    with suppress(BridgingError), closing(_results(file)) as results:
        return file.is_file() and next(results, None) is not None
    return False


def _results(file: Path) -> Generator[_Result, None, None]:
    with open_source(file) as source:
        for number, line in source.numbered_lines():
            if line.strip():
                yield _result(line, f"{source.name}:{number}")


def _result(line: str, place: str) -> _Result:
    if not is_text(line):
        raise InputError("this is not UTF-8 text; save the file as UTF-8", place)
    try:
        result = _Result.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise InputError(f"not a line of a batch's results ({cause})", place) from None
    if not result.model_fields_set & {"response", "error"}:
        raise InputError("there is no 'response' or 'error'; are these the questions?", place)
    if _ID_OF_ONE_QUESTION.fullmatch(result.custom_id):
        raise InputError(
            "this answers a request about a single link, as earlier versions wrote them. Read it "
            "with the version that wrote the questions, or write them again with --write-questions",
            place,
        )
    return result


def _reply(result: _Result) -> Reply:
    if result.response is not None and (result.response.status_code != 200 or not result.error):
        return read_response(result.response.status_code, result.response.body)
    return Reply(f"an error in the batch ({tidied(result.error)})", Failure.FAILED)
