"""Questions and answers as files, in the format of OpenAI's Batch API."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from pydantic import BaseModel, ValidationError

from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.source import is_text, open_source
from bridging_plugin.review.answers import Answer, Choice, Completion, Failure

_MOST_REQUESTS = 50_000
_MOST_BYTES = 200_000_000


class _Response(BaseModel):
    status_code: int = 200
    body: Any = None


class _Result(BaseModel):
    custom_id: str
    response: _Response | None = None
    error: Any = None


class Results(NamedTuple):
    answers: dict[str, Answer]
    models: set[str]
    """The names that the answers give for their authors."""


def write_requests(requests: Mapping[str, dict[str, Any]], stream: TextIO) -> None:
    size = 0
    for name, body in requests.items():
        line = {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body}
        size += stream.write(json.dumps(line) + "\n")
    if len(requests) > _MOST_REQUESTS or size > _MOST_BYTES:
        warn("OpenAI takes 50,000 questions or 200 MB in a batch: split the file between lines")


def read_results(files: Iterable[Path]) -> Results:
    """Of two results for a question, a choice outweighs a failure, and then the later one wins."""
    results, conflicts = Results({}, set()), 0
    for file in files:
        for result in _results(file):
            completion = _completion(result)
            answer = Failure.FAILED if completion is None else completion.answer
            earlier = results.answers.get(result.custom_id)
            if isinstance(answer, Choice) or not isinstance(earlier, Choice):
                conflicts += isinstance(earlier, Choice) and earlier != answer
                results.answers[result.custom_id] = answer
            if completion is not None and completion.model:
                results.models.add(completion.model)
    if conflicts:
        warn(f"answers that contradict an earlier one, and replace it: {conflicts:,}")
    return results


def _results(file: Path) -> Iterator[_Result]:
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
    return result


def _completion(result: _Result) -> Completion | None:
    if result.error or result.response is None or result.response.status_code != 200:
        return None
    try:
        return Completion.model_validate(result.response.body)
    except ValidationError:
        return None
