"""Label Studio's JSON: a list of tasks, each with a text, and predictions or annotations of it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

import pydantic_core

from bridging_plugin.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.formats.annotation.label_studio_schema import (
    ID_KEY,
    RECORD_KEY,
    Annotation,
    Result,
    Task,
    task_of,
)
from bridging_plugin.formats.annotation.label_studio_writer import write, write_files
from bridging_plugin.formats.annotation.labels import LINK
from bridging_plugin.formats.annotation.rebuilding import rebuild
from bridging_plugin.formats.annotation.standoff import Arrow, Region, Remarks, Standoff
from bridging_plugin.formats.jsonl import from_json
from bridging_plugin.formats.source import OnError, Source, report

__all__ = ["read_tasks", "write", "write_files"]


def read_tasks(source: Source, column: str | None, on_error: OnError) -> Iterator[Document]:
    """`column` is the key of the text in a task's `data`."""
    remarks = Remarks()
    for number, value in enumerate(_values(source, on_error), 1):
        place = f"{source.name}, task {number}"
        default_id = source.record(1, []).default_id
        try:
            document = _document(task_of(value, place), column, default_id, place, remarks)
        except InputError as error:
            report(error, on_error)
        else:
            if document is not None:
                yield document
    remarks.report()


def _values(source: Source, on_error: OnError) -> list[Any]:
    try:
        content = "".join(source.checked_lines())
        value = pydantic_core.from_json(content) if content.strip() else []
    except ValueError as error:
        source.records += 1
        invalid = InputError(f"not valid JSON: {error}", source.name)
        report(error if isinstance(error, InputError) else invalid, on_error)
        return []
    return value if isinstance(value, list) else [value]


def _document(
    task: Task, column: str | None, default_id: str, place: str, remarks: Remarks
) -> Document | None:
    if task.annotations is None:  # A file to import, which no person has seen.
        chosen = [p for p in task.predictions or () if isinstance(p, Annotation)]
    elif not (chosen := [a for a in task.annotations if not a.was_cancelled]):
        remarks.add("tasks that were skipped or never submitted are passed over", place)
        return None
    if len(chosen) > 1:
        what = "of a task's several annotations, the ground truth or else the latest is read"
        remarks.add(what, place)
    chosen.sort(key=lambda annotation: (annotation.ground_truth, annotation.updated_at or ""))
    data = dict(task.data)
    sent = _sent(data.pop(RECORD_KEY, None), place)
    given_id = data.pop(ID_KEY, None) or data.pop("id", None) or task.id or default_id
    marked = Standoff(
        str(given_id), data.pop(_text_key(data, column, place)), sent=sent, place=place
    )
    _read_results((chosen[-1].result or []) if chosen else [], marked, remarks)
    document = rebuild(marked, remarks, is_finished=task.annotations is not None)
    return replace(document, extra={**document.extra, "label-studio": data}) if data else document


def _sent(record: Any, place: str) -> Document | None:
    try:
        return None if record is None else from_json(record, "text")
    except InputError as error:
        raise InputError(f"{RECORD_KEY} is damaged: {error.cause}", place) from None


def _text_key(data: dict[str, Any], column: str | None, place: str) -> str:
    texts = [key for key, value in data.items() if isinstance(value, str)]
    if (key := column or (texts[0] if len(texts) == 1 else "text")) not in texts:
        keys = ", ".join(map(repr, texts))
        remedy = f"; name one of {keys} with --from label-studio --column" if texts else ""
        raise InputError(f"the task's data has no text under {key!r}{remedy}", place)
    return key


def _read_results(results: list[Result], marked: Standoff, remarks: Remarks) -> None:
    regions: dict[str, Region] = {}
    quotes: dict[str, str] = {}
    foreign = set()
    for number, result in enumerate(results):
        start, end = result.value.get("start"), result.value.get("end")
        if type(start) is int and type(end) is int and "startOffset" not in result.value:
            id = result.id or f"result {number}"
            region = regions.setdefault(id, Region(id, [(start, end)], "", place=marked.place))
            _describe(region, result)
            if isinstance(quote := result.value.get("text"), str) and quote:
                quotes[id] = quote
        elif result.type != "relation":
            foreign.add(result.id)
            remarks.add(f"{result.type!r} results on no span of text are passed over", marked.place)
    marked.regions = [replace(r, label=r.label or Region.label) for r in regions.values()]
    _check_offsets(marked, quotes, remarks)
    for result in results:
        if result.type == "relation" and not foreign & {result.from_id, result.to_id}:
            marked.arrows += _arrows(result, regions, marked.place)


def _describe(region: Region, result: Result) -> None:
    """A region's results share its id: the first label is its own, and the rest are attributes."""
    values = result.value.get("text" if result.type == "textarea" else result.type)
    values = values if isinstance(values, list) else [] if values is None else [values]
    if result.type == "labels" and values and not region.label:
        region.label, values = str(values[0]), values[1:]
    if values:
        region.attributes[result.from_name] = values[0] if len(values) == 1 else values
    if isinstance(notes := (result.meta or {}).get("text"), list) and notes:
        region.attributes["note"] = "\n".join(map(str, notes))


def _arrows(result: Result, regions: dict[str, Region], place: str | None) -> list[Arrow]:
    """Flipping an arrow changes its `direction` but not its ids. One with two heads points back."""
    ends = [result.from_id, result.to_id]
    if result.direction == "left":
        ends.reverse()
    elif result.direction == "bi" and regions.keys() >= set(ends):
        ends.sort(key=lambda id: regions[id].fragments, reverse=True)
    return [Arrow(ends[0], ends[1], label, place=place) for label in result.labels or [LINK]]


def _check_offsets(marked: Standoff, quotes: dict[str, str], remarks: Remarks) -> None:
    """Offsets count code points, but early versions counted UTF-16. The quoted words tell which."""

    def bare(words: str) -> str:
        return "".join(words.replace("\\n", "").split())

    def misfits(regions: list[Region]) -> int:
        quoted = (region for region in regions if region.id in quotes)
        return sum(bare(marked.text[slice(*r.fragments[0])]) != bare(quotes[r.id]) for r in quoted)

    if not (count := misfits(marked.regions)):
        return
    units = accumulate((1 + (character > "\uffff") for character in marked.text), initial=0)
    points = {unit: point for point, unit in enumerate(units)}
    moved = [
        replace(region, fragments=[(points.get(a, a), points.get(b, b))])
        for region in marked.regions
        for a, b in region.fragments
    ]
    if not misfits(moved):
        marked.regions = moved
        return
    for _ in range(count):
        remarks.add(
            "regions quote other words than their offsets give, which are used", marked.place
        )
