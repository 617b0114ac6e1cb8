"""From a request to a document, and from a document to the body of the answer."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from string import punctuation
from urllib.parse import quote

from bridging_plugin.core.document import Context, Document
from bridging_plugin.errors import InputError
from bridging_plugin.formats import write_documents

MEDIA_TYPES = {"jsonl": "application/json", "html": "text/html", "explicit": "text/plain"}
NOT_REVIEWED = "not_reviewed"
"""The key under which a record says what its review lacks."""


def read(body: bytes) -> Document:
    """A JSON Lines record, in which a string under `context` is what the text is about."""
    if not body.strip():
        raise InputError('the body is empty; send a record such as {"text": "Ana bought a boat."}')
    document = Document.from_json(body)
    context = document.extra.get("context")
    if isinstance(context, str) and context.strip():
        document.context = Context(context)
    return document


def writer(query: Mapping[str, str]) -> tuple[Callable[[Document], str], str]:
    """What writes the answer that a request's query asks for, and that answer's media type."""
    if unknown := query.keys() - {"to"}:
        raise InputError(f"there is no parameter {min(unknown)!r}; the only one is 'to'")
    format = query.get("to", "jsonl")
    if format not in MEDIA_TYPES:
        raise InputError(f"'to' is {format!r}; use one of {', '.join(MEDIA_TYPES)}")
    return partial(_write, format), MEDIA_TYPES[format]


def headers(document: Document) -> dict[str, str]:
    """What a client must know even if the answer's format has no place for it."""
    notes = {
        "Bridging-Not-Annotated": document.not_annotated,
        "Bridging-Not-Reviewed": document.extra.get(NOT_REVIEWED),
    }
    safe = f" {punctuation}".replace("%", "")
    return {
        name: quote(note.strip(), safe) for name, note in notes.items() if isinstance(note, str)
    }


def _write(format: str, document: Document) -> str:
    stream = io.StringIO()
    write_documents([document], stream, format)
    return stream.getvalue()
