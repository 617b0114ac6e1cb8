"""The keys and types of a JSON record, checked strictly: `"3"` and `true` are not the number 3.

A record has a key for each field of its dataclass that is stored, under the same name and in the
order of writing. Any other key is the user's, and passes through. A release that adds a key raises
`FORMAT_VERSION`, and `upgrade` tells that key from a user's of the same name in older files.
"""

import reprlib
from collections.abc import Container
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    Strict,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from bridging_plugin.core.document import PERSON, Dependency, Document, NamedEntity
from bridging_plugin.errors import InputError
from bridging_plugin.text.tokenizer import SURROGATE

FORMAT_VERSION = 2

# JSON has no tuples, so a list must do for one; its members are still checked strictly.
Pair = Annotated[tuple[int, int], Strict(False)]
Arc = Annotated[tuple[int | None, str], Strict(False), AfterValidator(Dependency._make)]
Name = Annotated[tuple[int, int, str], Strict(False), AfterValidator(NamedEntity._make)]


class _Closed(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)


class OpenRecord(_Closed):
    """An object in which the user may have keys too."""

    model_config = ConfigDict(extra="allow")

    user_keys: dict[str, Any] | None = None
    """The user's keys that are named like ours. In a file, each gives the key that has its value:
    itself, or `input_…` where we needed the name. Once read, each gives the value."""

    @model_validator(mode="before")
    @classmethod
    def _set_aside(cls, record: Any) -> Any:
        if not isinstance(record, dict) or not isinstance(places := record.get("user_keys"), dict):
            return record
        if not all(isinstance(key, str) for key in places.values()):
            raise ValueError(f"user_keys must give a key for each name ({_reserved('user_keys')})")
        rest = dict(record)
        values = {name: rest.pop(key) for name, key in places.items() if key in rest}
        return rest | {"user_keys": values}


class MentionRecord(OpenRecord):
    start: int | None = None
    end: int | None = None
    start_char: int | None = None
    end_char: int | None = None
    text: str | None = None
    entity: int | str | None = None
    status: str | None = None
    head: int | None = None
    head_guessed: bool | None = None
    minimal: Pair | None = None
    parts: list[Pair] | None = None
    referring: bool | None = None
    attributes: dict[str, Any] | None = None
    coreference_score: FiniteFloat | None = None
    reviewed_by: str | None = None


class AlternativeRecord(_Closed):
    antecedent: int
    score: FiniteFloat


class LinkRecord(OpenRecord):
    anaphor: int
    antecedent: int | None = None
    types: list[str] | None = None
    antecedent_span: Pair | None = None
    context_entity: int | None = None
    score: FiniteFloat | None = None
    rule: str | None = None
    antecedent_name: str | None = None
    alternatives: list[AlternativeRecord] | None = None
    chosen_by: str | None = None
    confirmed_by: str | None = None
    doubted_by: str | None = None


class SplitRecord(_Closed):
    anaphor: int
    antecedents: list[int]


class ContextEntityRecord(_Closed):
    entity: int
    name: str


class ContextRecord(_Closed):
    text: str
    entities: list[ContextEntityRecord] = []


class DocumentRecord(OpenRecord):
    version: int | None = None
    id: str | int | None = None
    text: str | None = None
    sentences: list[list[str]] | None = None
    markup: list[Pair] | None = None
    mentions: list[MentionRecord] | None = None
    bridging: list[LinkRecord] | None = None
    split_antecedents: list[SplitRecord] | None = None
    tags: list[list[str]] | None = None
    lemmas: list[list[str]] | None = None
    parses: list[str] | None = None
    speakers: list[list[str]] | None = None
    dependencies: list[list[Arc]] | None = None
    named_entities: list[Name] | None = None
    given_context: ContextRecord | None = None
    """The field `context`, whose name many users' records have."""
    not_annotated: str | None = None


class YuPoesioRecord(_Closed):
    """The lines of Yu and Poesio's resolver, whose spans include their ends."""

    model_config = ConfigDict(extra="allow")

    doc_key: str | None = None
    clusters: list[list[Pair]]
    bridging_pairs: list[Annotated[tuple[Pair, Pair], Strict(False)]] | None = None


Model = TypeVar("Model", bound=BaseModel)

# Two releases wrote version 1, so these two tables never change. The first had these keys.
_FIRST_KEYS: dict[type[OpenRecord], str] = {
    DocumentRecord: """version id text sentences mentions bridging split_antecedents tags lemmas
        parses speakers dependencies named_entities""",
    MentionRecord: """start end start_char end_char text entity status head minimal parts referring
        attributes""",
    LinkRecord: "anaphor antecedent types antecedent_span score rule",
}
# The second added these, with such values. JavaScript and `jq` write 1.0 as 1, which is a float.
_SECOND_KEYS: dict[str, Any] = {
    "markup": Annotated[list[Pair], Field(min_length=1)],
    "given_context": ContextRecord,
    "head_guessed": bool,
    "coreference_score": Annotated[float, Field(ge=0, le=1)],
    "context_entity": int,
    "antecedent_name": str,
    "alternatives": list[AlternativeRecord],
    "chosen_by": str,
    "confirmed_by": str,
}


def validate(record: object) -> DocumentRecord:
    """Check a parsed line, after putting the dialects that we accept into our own keys."""
    if not isinstance(record, dict):
        hint = "; write one a line, as `jq -c '.[]'` does" if isinstance(record, list) else ""
        raise InputError(f"a document is a JSON object, but found {reprlib.repr(record)}{hint}")
    version = record.get("version")
    if type(version) is int and not 1 <= version <= FORMAT_VERSION:
        remedy = "; upgrade bridging_plugin" if version > FORMAT_VERSION else ""
        raise InputError(
            f"this is format version {version}, but only 1 to {FORMAT_VERSION} can be read{remedy}"
            f" ({_reserved('version')})"
        )
    if version is None:
        if record.get("text") is None and isinstance(record.get("document"), str):
            record = {**record, "text": record["document"]}
            del record["document"]
        if "clusters" in record and "sentences" in record and "mentions" not in record:
            record = _from_yu_poesio(_checked(YuPoesioRecord, record))
    checked = _checked(DocumentRecord, record if version == FORMAT_VERSION else upgrade(record))
    context = checked.given_context.text if checked.given_context else ""
    for text in (checked.text or "", context, *map("".join, checked.sentences or ())):
        if SURROGATE.search(text):
            raise InputError("the text holds half of a surrogate pair; was it cut inside an emoji?")
    return checked


def upgrade(record: dict[str, Any]) -> dict[str, Any]:
    """A record of version 1, or of none, with the user's keys marked as version 2 does it."""

    def marked(part: Any, schema: type[OpenRecord]) -> Any:
        if not isinstance(part, dict) or _later_keys(schema).isdisjoint(part):
            return part
        later = [key for key in part if key in _later_keys(schema)]
        own = {key: part[key] for key in later if not _is_second_key(key, part, record)}
        return with_user_keys({k: part[k] for k in part if k not in own}, own, schema)

    upgraded = dict(record)
    for key, schema in (("mentions", MentionRecord), ("bridging", LinkRecord)):
        if isinstance(record.get(key), list):
            upgraded[key] = [marked(part, schema) for part in record[key]]
    return marked(upgraded, DocumentRecord)


@cache
def _later_keys(schema: type[OpenRecord]) -> set[str]:
    return schema.model_fields.keys() - _FIRST_KEYS[schema].split()


@cache
def _second_type(key: str) -> TypeAdapter[Any]:
    return TypeAdapter(_SECOND_KEYS[key] | None, config=ConfigDict(strict=True))


def _is_second_key(key: str, part: dict[str, Any], record: dict[str, Any]) -> bool:
    """Whether the second release could have written this key of the document, mention or link."""
    value = part[key]
    if key not in _SECOND_KEYS or value is None:
        return False
    try:
        _second_type(key).validate_python(value)
    except ValidationError:
        return False
    match key:
        case "head_guessed":
            return value is True
        case "markup":
            return _has_text_between_tokens(record)
        case "context_entity":
            return part.get("antecedent") is None and part.get("antecedent_span") is None
        case "alternatives":
            mentions = len(record["mentions"]) if isinstance(record.get("mentions"), list) else 0
            return all(0 <= o["antecedent"] < mentions and 0 <= o["score"] <= 1 for o in value)
        case "confirmed_by" if record.get("version") is not None:
            # It stored only a language model's name, on scored links. By hand, any name will do.
            return value != PERSON and part.get("score") is not None
    return True


def _has_text_between_tokens(record: dict[str, Any]) -> bool:
    words = _checked(DocumentRecord, {key: record.get(key) for key in ("sentences", "text")})
    try:
        Document("", words.sentences or [], words.text or "")
    except InputError:
        return words.sentences is not None
    return False


def with_user_keys(
    record: dict[str, Any], extra: dict[str, Any], schema: type[OpenRecord]
) -> dict[str, Any]:
    """Our keys, then the user's, and then `user_keys` if any of those is named like one of ours."""
    if not extra:
        return record
    taken = record | {"user_keys": None}
    places = {key: spare_key(key, taken | extra) if key in taken else key for key in extra}
    alike = {key: places[key] for key in extra if key in schema.model_fields}
    joined = record | {places[key]: value for key, value in extra.items()}
    return joined | {"user_keys": alike} if alike else joined


def spare_key(key: str, taken: Container[str]) -> str:
    """Where the user's value goes when we need its key."""
    while key in taken:
        key = f"input_{key}"
    return key


def _checked(model: type[Model], record: dict[str, Any]) -> Model:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
    path, expected = first["loc"], first["msg"].removeprefix("Input ").replace("tuple", "list")
    if len(path) > 1 and path[-1] in ("int", "str"):
        path, expected = path[:-1], "should be a string or an integer"
    elif first["type"] == "model_type":
        expected = "should be an object"
    name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
    if first["type"] == "value_error":
        raise InputError(f"{name or 'the document'}: {first['ctx']['error']}")
    if first["type"] == "missing":
        raise InputError(f"{name} is missing")
    if not expected.startswith("should"):
        raise InputError(f"{name} is {reprlib.repr(first['input'])}: {expected.lower()}")
    # Deeper down, or in the text, the fault is no mere clash of names.
    may_clash = len(path) <= 2 and path[0] not in ("id", "text")
    hint = f"; {_reserved(path[0])}" if may_clash else ""
    raise InputError(f"{name} {expected}, but is {reprlib.repr(first['input'])}{hint}")


def _reserved(key: object) -> str:
    return f"the key {key!r} is reserved, so rename it if it holds data of your own"


def _from_yu_poesio(line: YuPoesioRecord) -> dict[str, Any]:
    spans = sorted((span, entity) for entity, spans in enumerate(line.clusters) for span in spans)
    index = {span: number for number, (span, _) in enumerate(spans)}
    mentions = [{"start": start, "end": last + 1, "entity": e} for (start, last), e in spans]
    record = {"id": line.doc_key, **(line.model_extra or {}), "mentions": mentions}
    if line.bridging_pairs is not None:
        record["bridging"] = []
        for number, (anaphor, antecedent) in enumerate(line.bridging_pairs):
            if anaphor not in index:
                raise InputError(f"the anaphor of bridging_pairs[{number}] is in no cluster")
            link: dict[str, Any] = {"anaphor": index[anaphor], "antecedent": index.get(antecedent)}
            if antecedent not in index:
                link["antecedent_span"] = (antecedent[0], antecedent[1] + 1)
            record["bridging"].append(link)
    return record
