"""The base of every model's typed settings, read from a config or from an archive."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bridging_plugin.errors import BridgingError

ARCHIVE_VERSION = 3

ANY_LANGUAGE = "any"

ALLENNLP_KEYS = ("type", "initializer", "regularizer")


class Labels(NamedTuple):
    """The inventories of a model's training data."""

    statuses: Sequence[str] = ()
    link_types: Sequence[str] = ()
    entity_types: Sequence[str] = ()


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ModelSettings(Settings):
    """A config's whole `model` block, less the keys that are AllenNLP's."""

    format_version: int = 1
    language: str | None = Field(None, pattern="^[a-z]{2,3}$")
    """An ISO 639-1 code, or `any`. Training records the data's. Text in another is passed over."""

    @classmethod
    def parse(cls, block: Mapping[str, Any]) -> Self:
        version = block.get("format_version", ARCHIVE_VERSION)
        if version not in range(1, ARCHIVE_VERSION + 1):
            raise BridgingError(
                f"this model has format version {version}, and this release reads up to "
                f"{ARCHIVE_VERSION}: upgrade bridging_plugin"
            )
        try:
            return cls.model_validate({k: block[k] for k in block if k not in ALLENNLP_KEYS})
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, ('model', *fault['loc'])))}: {fault['msg']}"
                for fault in error.errors()
            )
            raise BridgingError(f"bad model settings: {'; '.join(faults)}") from None

    @classmethod
    def completed(cls, block: Mapping[str, Any]) -> dict[str, Any]:
        """`block` with every setting spelt out, as an archive stores it. Other keys stay."""
        settings = cls.parse({key: block[key] for key in block if key in cls.model_fields})
        return {**block, **settings.model_dump(mode="json"), "format_version": ARCHIVE_VERSION}


class RuleSettings(Settings):
    rule_set: Literal["isnotes", "bashi", "arrau"]
    parser: str = "en_core_web_sm"
    """The spaCy pipeline for documents that bring no syntax."""


def merged(base: Any, changes: Any) -> Any:
    """A config block with some of its values changed, at any depth."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: merged(base.get(key), value) for key, value in changes.items()}
