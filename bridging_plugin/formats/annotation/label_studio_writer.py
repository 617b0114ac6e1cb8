"""Writing Label Studio's tasks, and the labelling config that has all their labels."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bridging_plugin.core.document import Document
from bridging_plugin.core.files import open_output
from bridging_plugin.errors import InputError, warn
from bridging_plugin.formats.annotation import labels
from bridging_plugin.formats.annotation.label_studio_schema import ID_KEY, RECORD_KEY
from bridging_plugin.formats.annotation.standoff import Standoff, to_standoff
from bridging_plugin.formats.dropped import Losses
from bridging_plugin.formats.jsonl import to_json

# `$` would name a task's data, and a comma would divide a list.
UNSAFE = r"[^\w/:.-]"
HELP = "Label each mention with its status. An arrow runs from an anaphor to its antecedent."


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
        try:
            stream.write(
                ",\n" * bool(number) + json.dumps(task, ensure_ascii=False, allow_nan=False)
            )
        except ValueError:
            raise InputError(
                f"document {document.id!r} is not valid JSON", document.place
            ) from None
    stream.write("]\n")
    return _config(labels.offered(statuses, labels.STATUSES), labels.offered(types, labels.TYPES))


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
                relations[id, region.id].append(labels.PART)
    for (source, target), names in relations.items():
        ends = {"from_id": source, "to_id": target, "direction": "right"}
        yield {"type": "relation", **ends, "labels": names}


def _config(statuses: list[str], types: list[str]) -> str:
    view = Element("View")
    SubElement(view, "Header", value=HELP, size="5")
    spans = SubElement(view, "Labels", name="status", toName="text")
    for label, colour in labels.colours([*statuses, labels.MENTION, labels.SPAN]).items():
        SubElement(spans, "Label", value=label, background=colour)
    SubElement(view, "Style").text = "[class*=richtext] { line-height: 3.2 }"  # Room for arrows.
    SubElement(view, "Text", name="text", value="$text")
    relations = SubElement(view, "Relations")
    for label in [*types, labels.LINK, labels.COREFERENCE, labels.SPLIT, labels.PART]:
        SubElement(relations, "Relation", value=label)
    indent(view)
    return tostring(view, encoding="unicode") + "\n"
