"""JSON Lines, the format that holds every layer: one document a line."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TextIO

import pydantic_core

from bridging_plugin.core.document import (
    Alternative,
    BridgingLink,
    Context,
    Dependency,
    Document,
    Mention,
    NamedEntity,
    SplitAntecedent,
)
from bridging_plugin.errors import InputError
from bridging_plugin.formats.json_schema import (
    FORMAT_VERSION,
    DocumentRecord,
    LinkRecord,
    MentionRecord,
    claim,
    validate,
)
from bridging_plugin.formats.source import Record, Source, is_text, parse_records
from bridging_plugin.text.spelling import MARK
from bridging_plugin.text.tokenizer import tokenize


def read(source: Source, name: str) -> Iterator[Document]:
    return parse_records(records(source), partial(parse, column=source.column), source.on_error)


def records(source: Source) -> Iterator[Record]:
    """A line each, except that a file which opens with a lone `{` is one indented document."""
    if source.header.strip() in ("{", "["):
        yield source.record(1, [line for _, line in source.numbered_lines()])
    for number, line in source.numbered_lines():
        if line.strip():
            yield source.record(number, [line])


def parse(record: Record, column: str | None = None) -> Document:
    value = _value(record)
    if column not in (None, "text") and isinstance(value, dict):
        value = _with_text_from(str(column), value, record)
    return from_json(value, record.default_id, record.place())


def _with_text_from(key: str, value: dict[str, Any], record: Record) -> dict[str, Any]:
    """The record's own `text`, if it has one, passes through as `input_text`."""
    if not isinstance(value.get(key), str):
        found = ", ".join(repr(k) for k in value if isinstance(value[k], str))[:200] or "none"
        raise record.error(f"--column {key!r} is no key with a string; this record has {found}")
    names = {key: "text", "text": spare_key("text", value)}
    return {names.get(name, name): own for name, own in value.items()}


def spare_key(key: str, record: dict[str, Any]) -> str:
    """Where a record's own value goes when we need its key."""
    while key in record:
        key = f"input_{key}"
    return key


def loads(text: str | bytes) -> Any:
    """The value of one record that comes from no file."""
    if isinstance(text, bytes):
        text = text.decode(errors="surrogateescape")
    if not is_text(text):
        raise InputError("the record is not UTF-8 text")
    return _value(Record("<record>", 1, text.removeprefix("\ufeff").split("\n"), ""))


def _value(record: Record) -> Any:
    try:
        return pydantic_core.from_json("\n".join(record.lines), allow_inf_nan=False)
    except ValueError as error:
        raise _syntax_error(record, str(error)) from None


def _syntax_error(record: Record, message: str) -> InputError:
    problem, _, position = message.rpartition(" at line ")
    line, _, column = position.partition(" column ")
    index = min(int(line), len(record.lines)) - 1
    rest = record.lines[index].encode()[max(int(column) - 1, 0) :]
    if rest.startswith((b"NaN", b"Infinity")):
        problem = "NaN and Infinity are not allowed; write null"
    elif "hex escape" in problem or "surrogate" in problem:
        problem = "a \\u escape is half of a surrogate pair; was the text cut inside an emoji?"
    elif "recursion" in problem:
        problem = "it is nested too deeply"
    elif problem.startswith(("EOF", "trailing characters")):
        problem += "; each document must be one whole line"
    return record.error(f"not valid JSON at column {column}: {problem}", index)


def from_json(record: dict[str, Any], default_id: str, place: str | None = None) -> Document:
    """Check a parsed line, of ours or of Yu and Poesio's, and make it a document."""
    try:
        document = _document(validate(record), default_id)
    except InputError as error:
        raise InputError(error.cause, place) from None
    document.place = place
    return document


def _document(record: DocumentRecord, default_id: str) -> Document:
    id = default_id if record.id is None else str(record.id)
    extra = dict(record.model_extra or {})
    if record.sentences is not None:
        words = _given_words(id, record.sentences, record.text or "", extra)
    elif record.text is not None:
        words = _tokenized(id, record.text, record.mentions or [], "markup" not in extra)
    elif nulls := sorted(record.model_fields_set & {"text", "sentences"}):
        raise InputError(f'{nulls[0]!r} is null; for an empty document, give the text ""')
    else:
        keys = ", ".join(map(repr, record.model_extra or ()))[:200] or "no other key"
        raise InputError(f"a document needs 'text' or 'sentences', but this has {keys}")
    mentions = None
    if record.mentions is not None:
        mentions = [_mention(item, index, words) for index, item in enumerate(record.mentions)]

    def mention_at(index: int, name: str) -> Mention:
        if mentions is None or not 0 <= index < len(mentions):
            raise InputError(f"{name} uses mention {index}, but there are {len(mentions or ())}")
        return mentions[index]

    links = [
        _link(link, f"bridging[{index}]", mention_at)
        for index, link in enumerate(record.bridging or ())
    ]
    splits = [
        SplitAntecedent(
            mention_at(split.anaphor, f"split_antecedents[{index}]"),
            [mention_at(part, f"split_antecedents[{index}]") for part in split.antecedents],
        )
        for index, split in enumerate(record.split_antecedents or ())
    ]
    dependencies = [[Dependency(*arc) for arc in row] for row in record.dependencies or ()]
    names = [NamedEntity(*name) for name in record.named_entities or ()]
    context = None
    if (given := claim(extra, "given_context")) is not None:
        context = Context(
            given["text"], {e["entity"]: e["name"] for e in given.get("entities", ())}
        )
    return replace(
        words,
        mentions=mentions,
        bridging=None if record.bridging is None else links,
        split_antecedents=None if record.split_antecedents is None else splits,
        tags=record.tags,
        lemmas=record.lemmas,
        parses=record.parses,
        dependencies=None if record.dependencies is None else dependencies,
        named_entities=None if record.named_entities is None else names,
        speakers=record.speakers,
        not_annotated=claim(extra, "not_annotated"),
        extra=extra,
        context=context,
    )


def _tokenized(id: str, text: str, mentions: list[MentionRecord], find_markup: bool) -> Document:
    """Tags such as `<b>` keep their tokens if a mention begins or ends with one."""
    starts, ends = {m.start_char for m in mentions}, {m.end_char for m in mentions}
    edges = [edge for edge in starts | ends if edge is not None]
    words = tokenize(text, id, boundaries=edges, find_markup=find_markup)
    if any(start in starts or end in ends for start, end in words.markup):
        return tokenize(text, id, boundaries=edges, find_markup=False)
    return words


def _given_words(id: str, sentences: list[list[str]], text: str, extra: dict[str, Any]) -> Document:
    """`markup` leaves `extra` only if the tokens need it. Otherwise it is the user's own key."""
    try:
        return Document(id, sentences, text)
    except InputError:
        if (markup := claim(extra, "markup")) is None:
            raise
    return Document(id, sentences, text, markup=[(start, end) for start, end in markup])


def _link(record: LinkRecord, name: str, mention_at: Callable[[int, str], Mention]) -> BridgingLink:
    extra = dict(record.model_extra or {})
    link = BridgingLink(
        mention_at(record.anaphor, name),
        None if record.antecedent is None else mention_at(record.antecedent, name),
        record.types or [],
        record.score,
        record.antecedent_span,
        record.rule,
        extra,
        antecedent_name=claim(extra, "antecedent_name"),
        chosen_by=claim(extra, "chosen_by"),
        confirmed_by=claim(extra, "confirmed_by"),
        doubted_by=claim(extra, "doubted_by"),
    )
    if record.antecedent is None and record.antecedent_span is None:
        link.context_entity = claim(extra, "context_entity")
    if (others := claim(extra, "alternatives")) is not None:
        try:
            link.alternatives = [
                Alternative(mention_at(o["antecedent"], name), o["score"]) for o in others
            ]
        except InputError:  # They point at no mention, so they are the user's own key.
            extra["alternatives"] = others
    return link


def _mention(record: MentionRecord, index: int, words: Document) -> Mention:
    name = f"mentions[{index}]"
    start, end, offsets = record.start, record.end, words.offsets
    if start is None or end is None:
        if record.start_char is None or record.end_char is None:
            raise InputError(f"{name} needs 'start' and 'end', or 'start_char' and 'end_char'")
        if not 0 <= record.start_char < record.end_char <= len(words.text):
            raise InputError(
                f"{name} spans characters {record.start_char} to {record.end_char}, which is "
                f"empty or outside the {len(words.text)} characters (ends are exclusive)"
            )
        start = bisect_left(offsets, record.start_char + 1, key=lambda span: span[1])
        end = bisect_left(offsets, record.end_char, key=lambda span: span[0])
    if 0 <= start < end <= len(offsets):  # Otherwise the document refuses it.
        first, last = offsets[start][0], offsets[end - 1][1]
        text = words.text[first:last]
        for key, value in (("start_char", first), ("end_char", last), ("text", text)):
            if not _agrees(getattr(record, key), value, words.text):
                raise InputError(
                    f"{name} has {key} {getattr(record, key)!r}, but its tokens, {start} to {end}, "
                    f"are {text[:80]!r} at characters {first} to {last} "
                    "(ends are exclusive)"
                )
    extra = dict(record.model_extra or {})
    return Mention(
        start,
        end,
        record.entity,
        record.status,
        record.head,
        record.minimal,
        tuple(record.parts) if record.parts and record.parts != [(start, end)] else None,
        record.referring is not False,
        record.attributes or {},
        extra,
        coreference_score=claim(extra, "coreference_score"),
        head_guessed=bool(claim(extra, "head_guessed")),
        reviewed_by=claim(extra, "reviewed_by"),
    )


def _agrees(given: Any, found: int | str, text: str) -> bool:
    """Whether a mention's offset or text is its tokens', but for invisible marks at its edges."""
    if given is None or given == found:
        return True
    if isinstance(found, str):
        return MARK.sub("", given) == MARK.sub("", found)
    start, end = sorted((given, found))
    return start >= 0 and end <= len(text) and not MARK.sub("", text[start:end])


def to_json(document: Document) -> dict[str, Any]:
    """The document as plain JSON values. Layers that are unannotated have no key."""
    index = {id(mention): number for number, mention in enumerate(document.mentions or ())}
    record: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "id": document.id,
        "text": document.text,
        "sentences": document.sentences,
    }
    if document.markup:
        record["markup"] = [list(span) for span in document.markup]
    if document.mentions is not None:
        record["mentions"] = [_mention_json(mention) for mention in document.mentions]
    if document.bridging is not None:
        record["bridging"] = [_link_json(link, index) for link in document.bridging]
    if document.split_antecedents is not None:
        record["split_antecedents"] = [
            {"anaphor": index[id(s.anaphor)], "antecedents": [index[id(m)] for m in s.antecedents]}
            for s in document.split_antecedents
        ]
    for key in ("tags", "lemmas", "parses", "speakers"):
        if getattr(document, key) is not None:
            record[key] = getattr(document, key)
    if document.dependencies is not None:
        record["dependencies"] = [[list(arc) for arc in row] for row in document.dependencies]
    if document.named_entities is not None:
        record["named_entities"] = [list(name) for name in document.named_entities]
    if document.context is not None:
        entities = [{"entity": e, "name": name} for e, name in document.context.names.items()]
        record["given_context"] = {"text": document.context.text}
        if entities:
            record["given_context"]["entities"] = entities
    return _completed(record, {"not_annotated": document.not_annotated}, document.extra)


def _mention_json(mention: Mention) -> dict[str, Any]:
    record = {
        "start": mention.start,
        "end": mention.end,
        "start_char": mention.start_char,
        "end_char": mention.end_char,
        "text": mention.text,
    }
    optional = {
        "entity": mention.entity,
        "status": mention.status,
        "head": mention.head,
        "head_guessed": mention.head_guessed or None,
        "minimal": mention.minimal and list(mention.minimal),
        "parts": [list(part) for part in mention.parts] if mention.parts else None,
        "referring": None if mention.referring else False,
        "attributes": mention.attributes or None,
        "coreference_score": mention.coreference_score,
        "reviewed_by": mention.reviewed_by,
    }
    return _completed(record, optional, mention.extra)


def _link_json(link: BridgingLink, index: dict[int, int]) -> dict[str, Any]:
    record = {
        "anaphor": index[id(link.anaphor)],
        "antecedent": None if link.antecedent is None else index[id(link.antecedent)],
        "types": link.types,
    }
    optional: dict[str, Any] = {
        "antecedent_span": link.antecedent_span and list(link.antecedent_span),
        "context_entity": link.context_entity,
        "score": link.score,
        "rule": link.rule,
        "antecedent_name": link.antecedent_name,
        "alternatives": link.alternatives
        and [
            {"antecedent": index[id(other)], "score": score} for other, score in link.alternatives
        ],
        "chosen_by": link.chosen_by,
        "confirmed_by": link.confirmed_by,
        "doubted_by": link.doubted_by,
    }
    return _completed(record, optional, link.extra)


def _completed(
    record: dict[str, Any], optional: dict[str, Any], extra: dict[str, Any]
) -> dict[str, Any]:
    for key, value in optional.items():
        if value is not None:
            record[key] = value
    for key, value in extra.items():
        record.setdefault(key, value)
    return record


def write(documents: Iterable[Document], stream: TextIO) -> None:
    for document in documents:
        write_line(document, to_json(document), stream)


def write_line(document: Document, record: dict[str, Any], stream: TextIO) -> None:
    try:
        line = json.dumps(record, ensure_ascii=False, allow_nan=False)
    except ValueError:
        cause = f"document {document.id!r} holds NaN or infinity, which JSON cannot"
        raise InputError(cause, document.place) from None
    # Unescaped, these end a line for `str.splitlines` and for JavaScript.
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    stream.write(line + "\n")
    stream.flush()
