"""The answers that a server has given, so that none is paid for twice."""

from pathlib import Path
from typing import Any

from bridging_plugin.locations import cache_folder, write_whole
from bridging_plugin.review.answers import Answer, read_answer
from bridging_plugin.review.questions import digest


class AnswerCache:
    """A file for each request, named by a hash. It holds the answer, and none of the text."""

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._folder = cache_folder("review")

    def get(self, request: dict[str, Any]) -> Answer | None:
        file = self._file(request)
        return read_answer(file.read_text("utf-8", "replace")) if file.exists() else None

    def put(self, request: dict[str, Any], answer: Answer) -> None:
        write_whole(self._file(request), str(answer).encode())

    def _file(self, request: dict[str, Any]) -> Path:
        return self._folder / digest([self._url, request])
