"""Markdown. The document's text is the file's, and only its prose has tokens."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from bridging_plugin.core.document import GAP, Document, Span
from bridging_plugin.errors import InputError
from bridging_plugin.formats.markdown.blocks import roles_in
from bridging_plugin.formats.markdown.inline import Role
from bridging_plugin.formats.source import Record, Source, parse_records
from bridging_plugin.formats.text import records
from bridging_plugin.text.tokenizer import check_length, check_tokens, tokenize

__all__ = ["read"]

RUN = re.compile(rb"(.)\1*+", re.DOTALL)
# A word or its punctuation. Parsing is slow, so the limit counts these in the code too.
WORD = re.compile(r"\w[^\s|]*(?<![.,;:!?])|[.,;:!?](?!\S)")
STAND_INS = {Role.HIDDEN: "", Role.SPACE: " ", Role.BREAK: "\n\n"}


class _Run(NamedTuple):
    """Characters of the file that have one role, and what a reader sees of them."""

    start: int
    end: int
    role: Role
    seen: str


def read(source: Source, name: str) -> Iterator[Document]:
    return parse_records(records(source), parse, source.on_error)


def parse(record: Record) -> Document:
    text = "".join(record.lines)
    try:
        check_length(text, record.default_id)
        check_tokens(text, record.default_id, WORD)
        runs = list(_runs(text, roles_in(text, record)))
        starts = list(accumulate((len(run.seen) for run in runs), initial=0))
        # A token is one stretch of the file, so markup inside a word divides it.
        cuts = [start for start, run in zip(starts, runs, strict=False) if run.role is Role.HIDDEN]
        prose = "".join(run.seen for run in runs)
        seen = tokenize(prose, record.default_id, boundaries=cuts, find_markup=False)
    except InputError as error:
        raise InputError(error.cause, error.place or record.file) from None

    def in_file(position: int) -> Span:
        index = bisect_right(starts, position) - 1
        start, end, role, _ = runs[index]
        own = start + position - starts[index]
        return (own, own + 1) if role is Role.PROSE else (start, end)

    spans = [(in_file(start)[0], in_file(end - 1)[1]) for start, end in seen.offsets]
    tokens = (text[start:end] for start, end in spans)
    sentences = [list(islice(tokens, len(sentence))) for sentence in seen.sentences]
    return Document(seen.id, sentences, text, place=record.file, markup=list(_markup(text, spans)))


def _runs(text: str, roles: bytearray) -> Iterator[_Run]:
    for match in RUN.finditer(roles):
        (start, end), role = match.span(), Role(match[1][0])
        if role is Role.ENTITY:
            for entity in re.compile("&[^&]*").finditer(text, start, end):
                yield _Run(*entity.span(), role, html.unescape(entity[0]))
        else:
            yield _Run(start, end, role, STAND_INS.get(role, text[start:end]))


def _markup(text: str, tokens: list[Span]) -> Iterator[Span]:
    """All that lies between the tokens, less the white space at its edges."""
    done = 0
    for start, end in [*tokens, (len(text), len(text))]:
        if not GAP.fullmatch(gap := text[done:start]):
            yield start - len(gap.lstrip()), done + len(gap.rstrip())
        done = end
