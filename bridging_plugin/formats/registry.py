"""The formats by name, extension and header. A format's module is imported when it is used.

A module that reads files has `records(source)`, which cuts a file into documents' worth of lines,
and `parse(record)`; `csv`, whose rows are not lines, has `read_table`. One that reads a corpus as
it is distributed has `recognises(path)` and `read_corpus(path, ontonotes=, on_error=)`. One that
writes has `write(documents, stream)`.
"""

import re
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TextIO

from bridging_plugin.document import Document
from bridging_plugin.errors import BridgingError

CORPORA = ("isnotes", "arrau", "switchboard", "bashi")
READABLE = ("text", "jsonl", "csv", "gum", "conllu", "conll", "ua", *CORPORA)
WRITABLE = ("text", "jsonl", "csv", "html", "conllu", "conll", "ua")

_MODULES = {name: f"corpora.{name}" for name in ("gum", *CORPORA)} | {
    "conll": "conll.reader",
    "conllu": "ud.conllu",
    "ua": "ud.ua",
}

EXTENSIONS = {
    "text": re.compile(r"\.(txt|text|md)"),
    "jsonl": re.compile(r"\.(jsonl|jsonlines|ndjson|json)"),
    "csv": re.compile(r"\.csv"),
    "html": re.compile(r"\.html?"),
    "gum": re.compile(r"\.tsv"),
    "conllu": re.compile(r"\.conllu"),
    "conll": re.compile(r"\.(conll|\w+_conll|\w+_skel|key|response)"),
    "ua": re.compile(r"\.(conllua|ua)"),
}

# Matched against a file's first line that is not blank, in this order.
HEADERS = {
    "gum": re.compile(r"#FORMAT=WebAnno TSV"),
    "conll": re.compile(r"# ?begin document"),
    "ua": re.compile(r"# ?global\.columns ?=.*\bIDENTITY\b"),
    "conllu": re.compile(r"# ?(newdoc|newpar|global\.\w+ ?=|sent_id ?=|text ?=)|1(\t[^\t]*){9}$"),
    "jsonl": re.compile(r'\s*(\[\s*)?\{\s*("|\}|$)'),
}


def load(format: str, known: tuple[str, ...]) -> ModuleType:
    """The module of a format, which must be among `known`: `READABLE` or `WRITABLE`."""
    if format not in known:
        verb = "written" if known is WRITABLE else "read"
        raise BridgingError(f"{format!r} is not a format that can be {verb}: {', '.join(known)}")
    return import_module(f"bridging_plugin.formats.{_MODULES.get(format, format)}")


def format_of_name(path: Path, among: tuple[str, ...] = READABLE) -> str | None:
    suffix = path.suffix.lower()
    named = next((name for name, pattern in EXTENSIONS.items() if pattern.fullmatch(suffix)), None)
    return named if named in among else None


def format_of_header(line: str) -> str | None:
    return next((name for name, pattern in HEADERS.items() if pattern.match(line)), None)


def write_documents(documents: Iterable[Document], stream: TextIO, format: str) -> None:
    """Write documents one by one. Each layer that the format cannot hold gets one warning."""
    load(format, WRITABLE).write(documents, stream)
