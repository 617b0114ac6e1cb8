"""Plain text. A file is one document; as output, `text` is a readable list of links."""

from collections.abc import Iterator

from bridging_plugin.core.document import Document
from bridging_plugin.formats.listing import write
from bridging_plugin.formats.source import Record, Source, parse_records
from bridging_plugin.text.tokenizer import MAX_CHARACTERS, tokenize

__all__ = ["read", "write"]


def read(source: Source, name: str) -> Iterator[Document]:
    return parse_records(records(source), parse, source.on_error)


def records(source: Source) -> Iterator[Record]:
    """The whole file. Its lines keep their endings, so that offsets count the file's characters."""
    lines, characters = [], 0
    for line in source.raw_lines:
        lines.append(line)
        characters += len(line)
        if characters > MAX_CHARACTERS:
            break
    yield source.record(1, lines)


def parse(record: Record) -> Document:
    return tokenize("".join(record.lines), record.default_id)
