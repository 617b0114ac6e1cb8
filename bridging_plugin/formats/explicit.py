"""The caller's text, with what its pronouns and bridging anaphors refer to written in."""

from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from bridging_plugin.answers.insertions import apply
from bridging_plugin.core.document import Document, Insertion
from bridging_plugin.errors import warn
from bridging_plugin.formats.jsonl import dumps
from bridging_plugin.formats.schema import spare_key


def write(
    documents: Iterable[Document], stream: TextIO, as_json: bool = False, **options: Any
) -> None:
    """Texts with a blank line between them, or a JSON line each. `options` are `insertions`'."""
    for number, document in enumerate(expect_annotation(documents)):
        insertions = document.insertions(**options)
        text = apply(document.text, insertions)
        if as_json:
            record = {"id": document.id, "text": text, "insertions": list(_records(insertions))}
            stream.write(json_line(record, document))
        else:
            stream.write("\n" * bool(number) + text + "\n" * (not text.endswith("\n")))
        stream.flush()


def expect_annotation(documents: Iterable[Document]) -> Iterator[Document]:
    """Warn of the first that has nothing to insert."""
    warned = False
    for document in documents:
        if document.bridging is None and not document.has_entities and not warned:
            warned = True
            warn(
                f"document {document.id!r} stays as it is, because it has no entities or links "
                "(`bridging predict` finds them)"
            )
        yield document


def json_line(record: dict[str, Any], document: Document) -> str:
    """The record, followed by the user's own keys."""
    own = document.extra
    others = {spare_key(key, own) if key in record else key: own[key] for key in own}
    return dumps(record | others, document) + "\n"


def _records(insertions: list[Insertion]) -> Iterator[dict[str, Any]]:
    shift = 0
    for own in insertions:
        yield {
            "start_char": own.start_char,
            "end_char": own.end_char,
            "text": own.text,
            "explicit_start_char": own.start_char + shift,
            "kind": own.kind,
            "score": round(own.score, 4),
            "mention": own.mention.text,
        }
        shift += len(own.text) - (own.end_char - own.start_char)
