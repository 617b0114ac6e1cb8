"""The parts of Label Studio's JSON that we read. It has many more keys, which are ignored."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from bridging_plugin.errors import InputError

RECORD_KEY = "bridging_record"
ID_KEY = "document_id"


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


class Result(_Part):
    """A region, a choice about one, or a relation."""

    type: str
    id: str | None = None
    from_name: str = ""
    to_name: str = ""
    value: dict[str, Any] = {}
    meta: dict[str, Any] | None = None
    from_id: str = ""
    to_id: str = ""
    direction: str = "right"
    labels: list[str] | None = None


class Annotation(_Part):
    result: list[Result] | None = None
    was_cancelled: bool = False
    ground_truth: bool = False
    parent_prediction: Any = None
    lead_time: float | None = 0
    """The seconds that a person spent on it."""

    @property
    def is_unseen(self) -> bool:
        """Whether "Create Annotations From Predictions" made it, and nobody has submitted it."""
        return self.parent_prediction is not None and self.lead_time is None


class Task(_Part):
    data: dict[str, Any]
    id: str | None = None
    annotations: list[Annotation] | None = None
    predictions: list[Annotation | int] | None = None


def task_of(value: object, place: str) -> Task:
    if isinstance(value, dict) and "annotation_id" in value and "data" not in value:
        raise InputError("this is JSON-MIN, which has no relations; export as JSON", place)
    try:
        return Task.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
    name = ".".join(map(str, first["loc"])) or "the task"
    cause = "should be an object" if first["type"] == "model_type" else first["msg"].lower()
    raise InputError(f"this is no Label Studio task: {name}: {cause}", place)
