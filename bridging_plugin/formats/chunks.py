"""Passages for search, a JSON line each."""

from collections.abc import Iterable
from typing import Any, TextIO

from bridging_plugin.core.document import Document
from bridging_plugin.errors import warn
from bridging_plugin.formats.explicit import expect_annotation, json_line


def write(documents: Iterable[Document], stream: TextIO, **options: Any) -> None:
    """`options` are those of `Document.chunks`."""
    empty = []
    for document in expect_annotation(documents):
        chunks = document.chunks(**options)
        empty += [] if chunks else [document.id]
        stream.writelines(json_line(chunk._asdict(), document) for chunk in chunks)
        stream.flush()
    if empty:
        warn(f"documents without text have no chunks: {len(empty):,}, the first being {empty[0]!r}")
