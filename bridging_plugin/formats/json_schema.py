"""The keys and types of a JSON record, checked strictly: `"3"` and `true` are not the number 3."""

import reprlib
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, FiniteFloat, Strict, ValidationError

from bridging_plugin.errors import InputError
from bridging_plugin.text.tokenizer import SURROGATE

FORMAT_VERSION = 1

# JSON has no tuples, so a list must do for one; its members are still checked strictly.
Pair = Annotated[tuple[int, int], Strict(False)]
Arc = Annotated[tuple[int | None, str], Strict(False)]
Name = Annotated[tuple[int, int, str], Strict(False)]


class _Record(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow", defer_build=True)


class MentionRecord(_Record):
    start: int | None = None
    end: int | None = None
    start_char: int | None = None
    end_char: int | None = None
    text: str | None = None
    entity: int | str | None = None
    status: str | None = None
    head: int | None = None
    minimal: Pair | None = None
    parts: list[Pair] | None = None
    referring: bool | None = None
    attributes: dict[str, Any] | None = None


class LinkRecord(_Record):
    anaphor: int
    antecedent: int | None = None
    antecedent_span: Pair | None = None
    types: list[str] | None = None
    score: FiniteFloat | None = None
    rule: str | None = None


class SplitRecord(_Record):
    model_config = ConfigDict(extra="forbid")

    anaphor: int
    antecedents: list[int]


class DocumentRecord(_Record):
    version: int | None = None
    id: str | int | None = None
    text: str | None = None
    sentences: list[list[str]] | None = None
    mentions: list[MentionRecord] | None = None
    bridging: list[LinkRecord] | None = None
    split_antecedents: list[SplitRecord] | None = None
    tags: list[list[str]] | None = None
    lemmas: list[list[str]] | None = None
    parses: list[str] | None = None
    dependencies: list[list[Arc]] | None = None
    named_entities: list[Name] | None = None
    speakers: list[list[str]] | None = None


class YuPoesioRecord(_Record):
    """The lines of Yu and Poesio's resolver, whose spans include their ends."""

    doc_key: str | None = None
    clusters: list[list[Pair]]
    bridging_pairs: list[Annotated[tuple[Pair, Pair], Strict(False)]] | None = None


Model = TypeVar("Model", bound=_Record)


def _is_chance(value: Any) -> bool:
    """JavaScript and `jq` write 1.0 as 1."""
    return type(value) in (float, int) and 0 <= value <= 1


def _is_alternative(value: object) -> bool:
    if not isinstance(value, dict) or value.keys() != {"antecedent", "score"}:
        return False
    return type(value["antecedent"]) is int and _is_chance(value["score"])


def _is_context(value: object) -> bool:
    if not isinstance(value, dict) or not {"text"} <= value.keys() <= {"text", "entities"}:
        return False
    entities = value.get("entities", [])
    return (
        isinstance(value["text"], str)
        and not SURROGATE.search(value["text"])
        and isinstance(entities, list)
        and all(isinstance(e, dict) and e.keys() == {"entity", "name"} for e in entities)
        and all(type(e["entity"]) is int and isinstance(e["name"], str) for e in entities)
    )


def _is_spans(value: object) -> bool:
    pairs = value if isinstance(value, list) else []
    return bool(pairs) and all(type(p) is list and list(map(type, p)) == [int, int] for p in pairs)


# Keys that came after the first release, whose files may use the same names for other things.
_LATER_KEYS: dict[str, Callable[[Any], bool]] = {
    "coreference_score": _is_chance,
    "head_guessed": lambda value: value is True,
    "given_context": _is_context,
    "markup": _is_spans,
    "context_entity": lambda value: type(value) is int,
    "antecedent_name": lambda value: isinstance(value, str),
    "chosen_by": lambda value: isinstance(value, str),
    "confirmed_by": lambda value: isinstance(value, str),
    "doubted_by": lambda value: isinstance(value, str),
    "reviewed_by": lambda value: isinstance(value, str),
    "not_annotated": lambda value: isinstance(value, str),
    "alternatives": lambda value: isinstance(value, list) and all(map(_is_alternative, value)),
}


def claim(extra: dict[str, Any], key: str) -> Any:
    """Take a later key out of `extra` if its value is of our kind. Any other passes through."""
    return extra.pop(key) if key in extra and _LATER_KEYS[key](extra[key]) else None


def validate(record: object) -> DocumentRecord:
    """Check a parsed line, after putting the dialects that we accept into our own keys."""
    if not isinstance(record, dict):
        hint = "; write one a line, as `jq -c '.[]'` does" if isinstance(record, list) else ""
        raise InputError(f"a document is a JSON object, but found {reprlib.repr(record)}{hint}")
    version = record.get("version")
    if type(version) is int and version != FORMAT_VERSION:
        remedy = "; upgrade bridging_plugin" if version > FORMAT_VERSION else ""
        raise InputError(
            f"this is format version {version}, but only {FORMAT_VERSION} can be read{remedy}"
            f" ({_reserved('version')})"
        )
    if version is None:
        if record.get("text") is None and isinstance(record.get("document"), str):
            record = {**record, "text": record["document"]}
            del record["document"]
        if "clusters" in record and "sentences" in record and "mentions" not in record:
            record = _from_yu_poesio(_checked(YuPoesioRecord, record))
    checked = _checked(DocumentRecord, record)
    for text in (checked.text or "", *map("".join, checked.sentences or ())):
        if SURROGATE.search(text):
            raise InputError("the text holds half of a surrogate pair; was it cut inside an emoji?")
    return checked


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
