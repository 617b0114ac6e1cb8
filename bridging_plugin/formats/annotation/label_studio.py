"""Label Studio's JSON: a list of tasks, each with a text, and predictions or annotations of it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, count, product
from pathlib import Path
from typing import Any, TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pydantic_core
from pydantic import BaseModel, ConfigDict, ValidationError

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import open_output
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.annotation.rebuilding import rebuild
from bridging_plugin.formats.annotation.standoff import (
    COREFERENCE,
    LINK,
    MENTION,
    PART,
    SPAN,
    SPLIT,
    STATUSES,
    TYPES,
    Arrow,
    Region,
    Remarks,
    Standoff,
    colours,
    offered,
    to_standoff,
)
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.jsonl import dumps, from_json, to_json
from bridging_plugin.formats.source import Source, errors_at

RECORD_KEY = "bridging_record"
ID_KEY = "document_id"

# What a task holds in place of its text if the config says `valueType="url"`.
ADDRESS = re.compile(r"(?:[a-z][a-z0-9+-]*://|/data/(?:upload|local-files)/).*|\S*/\S+\.\w{2,4}")

# `$` would name a task's data, and a comma would divide a list.
UNSAFE = r"[^\w/:.-]"
HELP = "Label each mention with its status. An arrow runs from an anaphor to its antecedent."


class _Part(BaseModel):
    """Label Studio writes many more keys than we read."""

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


def task_of(value: object) -> Task:
    if isinstance(value, dict) and "annotation_id" in value and "data" not in value:
        raise InputError("this is JSON-MIN, which has no relations; export as JSON")
    try:
        return Task.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
    name = ".".join(map(str, first["loc"])) or "the task"
    cause = "should be an object" if first["type"] == "model_type" else first["msg"].lower()
    raise InputError(f"this is no Label Studio task: {name}: {cause}")


def read(source: Source, name: str) -> Iterator[Document]:
    """`source.column` is the key of the text in a task's `data`."""
    content, remarks = "".join(source), Remarks()
    try:
        values = pydantic_core.from_json(content) if content.strip() else []
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    for number, value in enumerate(values if isinstance(values, list) else [values], 1):
        place = f"{source.name}, task {number}"
        default_id = source.record(1, []).default_id
        with errors_at(place, source.on_error):
            if document := _document(task_of(value), source.column, default_id, place, remarks):
                yield document
    remarks.report()


def _document(
    task: Task, column: str | None, default_id: str, place: str, remarks: Remarks
) -> Document | None:
    chosen = _chosen(task, place, remarks)
    if not chosen:
        remarks.add("tasks that were skipped or never submitted are passed over", place)
        return None
    if any("startOffset" in result.value for own in chosen for result in own.result or ()):
        cause = "its regions are in Paragraphs or HyperText, and only those of a Text tag are read"
        raise InputError(cause)
    data = dict(task.data)
    sent = _sent(data.pop(RECORD_KEY, None))
    given_id = data.pop(ID_KEY, None) or data.pop("id", None) or task.id or default_id
    key = _text_key(data, column)
    text = data.pop(key)
    if sent is None and ADDRESS.fullmatch(text.strip()):
        cause = f"{key!r} is the address of a file, {text[:80]!r}; put the file's text in its place"
        raise InputError(cause)

    def rebuilt(annotation: Annotation, remarks: Remarks) -> Document:
        marked = Standoff(str(given_id), text, sent=sent, place=place)
        results = annotation.result or []
        _read_results(results, key, marked, remarks)
        is_submitted = task.annotations is not None and not annotation.is_unseen
        is_about_spans = bool(marked.regions or sent) or not results
        return rebuild(marked, remarks, is_checked=is_submitted and is_about_spans)

    document = rebuilt(chosen[0], remarks)
    if any(_content(rebuilt(other, Remarks())) != _content(document) for other in chosen[1:]):
        cause = f"its {len(chosen)} annotations disagree; star just one as the ground truth"
        raise InputError(f"{cause}, or delete the others")
    return replace(document, extra={**document.extra, "label-studio": data}) if data else document


def _chosen(task: Task, place: str, remarks: Remarks) -> list[Annotation]:
    """The annotations with the best claim to be read."""
    if task.annotations is None:  # A file to import, which no person has seen.
        predictions = [p for p in task.predictions or () if isinstance(p, Annotation)]
        if len(predictions) > 1:
            remarks.add("of a task's several predictions, the last is read", place)
        return predictions[-1:] or [Annotation()]
    done = [own for own in task.annotations if not own.was_cancelled]
    starred = [own for own in done if own.ground_truth]
    chosen = starred or [own for own in done if not own.is_unseen] or done
    if len(chosen) < len(done):
        remarks.add(
            "of a task's several annotations, the ground truth or else a person's is read", place
        )
    return chosen


def _content(document: Document) -> tuple[object, ...]:
    """What two annotators must agree on, in whatever order they drew it."""
    splits = document.split_antecedents or ()
    return (
        document.tokens,
        {m.extent: (m.status, m.attributes | {"note": None}) for m in document.mentions or ()},
        {frozenset(m.extent for m in cluster) for cluster in document.clusters},
        {
            (k.anaphor.extent, k.antecedent_extent, *sorted(k.types))
            for k in document.bridging or ()
        },
        {(split.anaphor.extent, m.extent) for split in splits for m in split.antecedents},
    )


def _sent(record: Any) -> Document | None:
    try:
        return None if record is None else from_json(record, "text")
    except InputError as error:
        raise InputError(f"{RECORD_KEY} is damaged: {error.cause}") from None


def _text_key(data: dict[str, Any], column: str | None) -> str:
    texts = [key for key, value in data.items() if isinstance(value, str)]
    if (key := column or (texts[0] if len(texts) == 1 else "text")) not in texts:
        keys = ", ".join(map(repr, texts))
        remedy = f"; name one of {keys} with --from label-studio --column" if texts else ""
        raise InputError(f"the task's data has no text under {key!r}{remedy}")
    return key


def _read_results(results: list[Result], key: str, marked: Standoff, remarks: Remarks) -> None:
    regions: dict[str, Region] = {}
    quotes: dict[str, str] = {}
    foreign = set()
    texts = {result.to_name for result in results if result.to_name and "start" in result.value}
    if len(texts) > 1 and key not in texts:
        cause = f"its regions lie in several texts, {sorted(texts)}, and none is called {key!r}"
        raise InputError(cause)
    for number, result in enumerate(results):
        start, end = result.value.get("start"), result.value.get("end")
        if len(texts) > 1 and result.to_name in texts - {key}:
            foreign.add(result.id)
            remarks.add(f"results on the text {result.to_name!r} are passed over", marked.place)
        elif type(start) is int and type(end) is int:
            id = result.id or f"result {number}"
            region = regions.setdefault(id, Region(id, [(start, end)], "", place=marked.place))
            _describe(region, result)
            if isinstance(quote := result.value.get("text"), str) and quote:
                quotes[id] = quote
        elif result.type != "relation":
            foreign.add(result.id)
            remarks.add(f"{result.type!r} results on no span of text are passed over", marked.place)
    marked.regions = [replace(r, label=r.label or Region.label) for r in regions.values()]
    marked.regions = _where_quoted(marked, quotes)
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


def _where_quoted(marked: Standoff, quotes: dict[str, str]) -> list[Region]:
    """The regions, with offsets in code points. The quoted words tell how theirs were counted.

    Early versions counted UTF-16, and a browser may count CRLF as one character.
    """
    text = marked.text

    def bare(words: str) -> str:
        return "".join(words.replace("\\n", "").replace("\\r", "").split())

    def misfit(regions: list[Region]) -> Region | None:
        quoted = (region for region in regions if region.id in quotes)
        return next(
            (r for r in quoted if bare(text[slice(*r.fragments[0])]) != bare(quotes[r.id])), None
        )

    if (first := misfit(marked.regions)) is None:
        return marked.regions
    for astral, carriage in product((1, 2), (1, 0)):
        widths = (
            astral if character > "\uffff" else carriage if text.startswith("\r\n", at) else 1
            for at, character in enumerate(text)
        )
        points = {unit: point for point, unit in enumerate(accumulate(widths, initial=0))}
        moved = [
            replace(region, fragments=[(points.get(a, a), points.get(b, b))])
            for region in marked.regions
            for a, b in region.fragments
        ]
        if misfit(moved) is None:
            return moved
    found = text[slice(*first.fragments[0])]
    cause = (
        f"the region {first.id!r} quotes {quotes[first.id][:80]!r}, but the text has {found[:80]!r}"
    )
    raise InputError(f"{cause} there; was it changed after it was annotated?")


def write(documents: Iterable[Document], stream: TextIO) -> None:
    _write_tasks(documents, stream)
    warn("Label Studio needs a labelling config too, which is written only beside a file from -o")


def write_files(documents: Iterable[Document], path: Path) -> None:
    with open_output(str(path)) as tasks:
        _write_config(_write_tasks(documents, tasks), path)


def _write_config(config: str, tasks: Path) -> None:
    """One that is there may have been edited. If it lacks a label, ours gets the next free name."""
    first = tasks.parent / f"{tasks.stem}.config.xml"
    for number in count(1):
        file = first if number == 1 else first.with_suffix(f".{number}.xml")
        if not file.exists():
            with open_output(str(file)) as stream:
                stream.write(config)
        elif not _labels_in(config) <= _labels_in(file.read_text("utf-8", "replace")):
            continue
        if file != first:
            warn(f"{first} stays as it is, but lacks labels of these tasks: {file} has them")
        return


def _labels_in(config: str) -> set[tuple[str, str]]:
    return set(re.findall(r"""<(Label|Relation)\s[^>]*?\bvalue=["']([^"']*)""", config))


def _write_tasks(documents: Iterable[Document], stream: TextIO) -> str:
    """A task a line. Returns the config."""
    losses, statuses, types = Losses("label-studio"), set[str](), set[str]()
    stream.write("[")
    for number, document in enumerate(documents):
        marked = to_standoff(document, UNSAFE, losses)
        statuses.update(region.label for region in marked.regions)
        types.update(arrow.label for arrow in marked.arrows)
        data = {"text": document.text, ID_KEY: document.id, RECORD_KEY: to_json(document)}
        task: dict[str, Any] = {"data": data}
        if document.mentions is not None:
            task["predictions"] = [{"model_version": "bridging", "result": list(_results(marked))}]
        stream.write(",\n" * bool(number) + dumps(task, document))
    stream.write("]\n")
    return _config(offered(statuses, STATUSES), offered(types, TYPES))


def _results(marked: Standoff) -> Iterator[dict[str, Any]]:
    # Label Studio keeps one relation for each ordered pair, and drops any further one.
    relations: dict[tuple[str, str], list[str]] = defaultdict(list)
    scores: dict[str, dict[str, float]] = {}
    for arrow in marked.arrows:
        relations[arrow.source, arrow.target].append(arrow.label)
        if arrow.score is not None and 0 <= arrow.score <= 1:
            scores.setdefault(arrow.source, {"score": arrow.score})
    for region in marked.regions:
        for number, (start, end) in enumerate(region.fragments):
            id = f"{region.id}-{number}" if number else region.id
            value = {"start": start, "end": end, "text": marked.text[start:end]}
            yield {
                "id": id,
                "type": "labels",
                "from_name": "status",
                "to_name": "text",
                "value": {**value, "labels": [region.label]},
                **scores.get(id, {}),
            }
            if number:
                relations[id, region.id].append(PART)
    for (source, target), names in relations.items():
        ends = {"from_id": source, "to_id": target, "direction": "right"}
        yield {"type": "relation", **ends, "labels": names}


def _config(statuses: list[str], types: list[str]) -> str:
    view = Element("View")
    SubElement(view, "Header", value=HELP, size="5")
    spans = SubElement(view, "Labels", name="status", toName="text")
    for label, colour in colours([*statuses, MENTION, SPAN]).items():
        SubElement(spans, "Label", value=label, background=colour)
    SubElement(view, "Style").text = "[class*=richtext] { line-height: 3.2 }"  # Room for arrows.
    SubElement(view, "Text", name="text", value="$text")
    relations = SubElement(view, "Relations")
    for label in [*types, LINK, COREFERENCE, SPLIT, PART]:
        SubElement(relations, "Relation", value=label)
    indent(view)
    return tostring(view, encoding="unicode") + "\n"
