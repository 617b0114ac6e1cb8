"""JSON Lines, the format that holds every layer: one document a line."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import MISSING, fields, replace
from functools import cache, partial
from typing import Any, TextIO

import pydantic_core

from bridging_plugin.core.document import (
    Alternative,
    BridgingLink,
    Context,
    Document,
    Mention,
    SplitAntecedent,
)
from bridging_plugin.errors import InputError
from bridging_plugin.formats.schema import (
    FORMAT_VERSION,
    DocumentRecord,
    LinkRecord,
    MentionRecord,
    OpenRecord,
    spare_key,
    validate,
    with_user_keys,
)
from bridging_plugin.formats.source import Record, Source, errors_at, is_text, parse_records
from bridging_plugin.text.spelling import MARK
from bridging_plugin.text.tokenizer import tokenize

DATACLASSES = {DocumentRecord: Document, MentionRecord: Mention, LinkRecord: BridgingLink}
ALWAYS_WRITTEN = ("text", "start_char", "end_char", "types")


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
    """With a `column`, the record's own `text`, if it has one, passes through as `input_text`."""
    value = _value(record)
    if column is not None and column != "text" and isinstance(value, dict):
        if not isinstance(value.get(column), str):
            found = ", ".join(repr(k) for k in value if isinstance(value[k], str))[:200] or "none"
            cause = f"--column {column!r} is no key with a string; this record has {found}"
            raise record.error(cause)
        names = {column: "text", "text": spare_key("text", value)}
        value = {names.get(name, name): own for name, own in value.items()}
    return from_json(value, record.default_id, record.place())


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
    with errors_at(place):
        document = _document(validate(record), default_id)
    document.place = place
    return document


def _fields(record: OpenRecord) -> dict[str, Any]:
    """The arguments for the record's dataclass. A key that is null leaves the field's default."""
    given = {key: value for key, value in vars(record).items() if value is not None}
    given["extra"] = (record.model_extra or {}) | given.pop("user_keys", {})
    return given


def _document(record: DocumentRecord, default_id: str) -> Document:
    given = _fields(record)
    given.pop("version", None)
    id, text = str(given.pop("id", default_id)), given.pop("text", None)
    if record.sentences is not None:
        words = Document(id, given.pop("sentences"), text or "", markup=given.pop("markup", []))
    elif given.pop("markup", None):
        raise InputError("'markup' goes with 'sentences', whose tokens lie around it")
    elif text is not None:
        words = _tokenized(id, text, record.mentions or [], "markup" not in given["extra"])
    elif nulls := sorted(record.model_fields_set & {"text", "sentences"}):
        raise InputError(f'{nulls[0]!r} is null; for an empty document, give the text ""')
    else:
        keys = ", ".join(map(repr, given["extra"]))[:200] or "no other key"
        raise InputError(f"a document needs 'text' or 'sentences', but this has {keys}")
    mentions = [_mention(own, number, words) for number, own in enumerate(record.mentions or ())]

    def mention_at(index: int, name: str) -> Mention:
        if not 0 <= index < len(mentions):
            raise InputError(f"{name} uses mention {index}, but there are {len(mentions)}")
        return mentions[index]

    if record.mentions:
        given["mentions"] = mentions
    for number, link in enumerate(record.bridging or ()):
        given["bridging"][number] = _link(link, partial(mention_at, name=f"bridging[{number}]"))
    for number, split in enumerate(record.split_antecedents or ()):
        at = partial(mention_at, name=f"split_antecedents[{number}]")
        parts = list(map(at, split.antecedents))
        given["split_antecedents"][number] = SplitAntecedent(at(split.anaphor), parts)
    if context := given.pop("given_context", None):
        given["context"] = Context(context.text, {e.entity: e.name for e in context.entities})
    return replace(words, **given)


def _tokenized(id: str, text: str, mentions: list[MentionRecord], find_markup: bool) -> Document:
    """Tags such as `<b>` keep their tokens if a mention begins or ends with one."""
    starts, ends = {m.start_char for m in mentions}, {m.end_char for m in mentions}
    edges = [edge for edge in starts | ends if edge is not None]
    words = tokenize(text, id, boundaries=edges, find_markup=find_markup)
    if any(start in starts or end in ends for start, end in words.markup):
        return tokenize(text, id, boundaries=edges, find_markup=False)
    return words


def _link(record: LinkRecord, at: Callable[[int], Mention]) -> BridgingLink:
    given = _fields(record)
    given["anaphor"] = at(record.anaphor)
    given["antecedent"] = None if record.antecedent is None else at(record.antecedent)
    if record.alternatives:
        given["alternatives"] = [
            Alternative(at(o.antecedent), o.score) for o in record.alternatives
        ]
    return BridgingLink(**given)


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
    parts = tuple(record.parts) if record.parts and record.parts != [(start, end)] else None
    given = _fields(record)
    given.update(start=start, end=end, parts=parts)
    return Mention(**given)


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
    index = {mention: number for number, mention in enumerate(document.mentions or ())}

    def link_json(link: BridgingLink) -> dict[str, Any]:
        others: object = link.alternatives and [
            {"antecedent": index[other], "score": score} for other, score in link.alternatives
        ]
        antecedent = link.antecedent and index[link.antecedent]
        ends = {"anaphor": index[link.anaphor], "antecedent": antecedent}
        return _written(link, LinkRecord, **ends, alternatives=others)

    splits: object = document.split_antecedents and [
        {"anaphor": index[split.anaphor], "antecedents": [index[m] for m in split.antecedents]}
        for split in document.split_antecedents
    ]
    return _written(
        document,
        DocumentRecord,
        version=FORMAT_VERSION,
        markup=_lists(document.markup),
        mentions=document.mentions and [_written(m, MentionRecord) for m in document.mentions],
        bridging=document.bridging and list(map(link_json, document.bridging)),
        split_antecedents=splits,
        dependencies=document.dependencies and list(map(_lists, document.dependencies)),
        named_entities=document.named_entities and _lists(document.named_entities),
        given_context=document.context and _context_json(document.context),
    )


def _context_json(context: Context) -> dict[str, Any]:
    entities = [{"entity": entity, "name": name} for entity, name in context.names.items()]
    return {"text": context.text} | ({"entities": entities} if entities else {})


def _written(
    part: Document | Mention | BridgingLink, schema: type[OpenRecord], **converted: Any
) -> dict[str, Any]:
    """Each key of the schema has the field of its name, unless that needed to be `converted`."""
    record = {}
    for key, unwritten in _defaults(schema):
        value = converted[key] if key in converted else getattr(part, key)
        if value != unwritten:
            record[key] = _lists(value) if isinstance(value, tuple) else value
    return with_user_keys(record, part.extra, schema)


@cache
def _defaults(schema: type[OpenRecord]) -> list[tuple[str, Any]]:
    """Each key, with the value that goes without saying: its field's default."""
    defaults = {
        own.name: own.default if own.default_factory is MISSING else own.default_factory()
        for own in fields(DATACLASSES[schema])
    }
    keys = (key for key in schema.model_fields if key != "user_keys")
    return [(key, MISSING if key in ALWAYS_WRITTEN else defaults.get(key)) for key in keys]


def _lists(values: Iterable[Any]) -> list[Any]:
    return [list(value) if isinstance(value, tuple) else value for value in values]


def write(documents: Iterable[Document], stream: TextIO) -> None:
    for document in documents:
        stream.write(dumps(to_json(document), document) + "\n")
        stream.flush()


def dumps(record: dict[str, Any], document: Document) -> str:
    """One line of standard JSON. An error names `document`."""
    try:
        line = json.dumps(record, ensure_ascii=False, allow_nan=False)
    except ValueError:
        cause = f"document {document.id!r} holds NaN or infinity, which JSON cannot"
        raise InputError(cause, document.place) from None
    # Unescaped, these end a line for `str.splitlines` and for JavaScript.
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line
