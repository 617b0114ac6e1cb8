"""spaCy's syntax on disk, so that training runs on one corpus parse it only once."""

import hashlib
import json
from dataclasses import replace

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import cache_folder, write_whole
from bridging_plugin.formats.jsonl import from_json, to_json
from bridging_plugin.systems.rules.parser import has_syntax, parse, parser_version


def with_cached_syntax(document: Document, parser: str) -> Document:
    """`document` itself if it has syntax, and otherwise what `parse` gives. No links are kept."""
    if has_syntax(document):
        return document
    words = document.unannotated(keep_mentions=False)
    key = json.dumps([parser, parser_version(parser), to_json(words)])
    path = cache_folder("syntax") / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
    if not path.exists():
        write_whole(path, json.dumps(to_json(parse(words, parser))).encode())
    parsed = from_json(json.loads(path.read_bytes()), document.id, document.place)
    return replace(parsed, mentions=document.mentions)
