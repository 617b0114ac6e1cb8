"""The page at `/`, and the result that it shows.

A result holds what every threshold would give, so that moving the slider asks for nothing.
"""

import math
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bridging_plugin.answers.insertions import LINK_THRESHOLD
from bridging_plugin.core.document import Document, Insertion
from bridging_plugin.errors import InputError
from bridging_plugin.formats.jsonl import dumps, to_json
from bridging_plugin.integrations.service.batching import NOT_REVIEWED
from bridging_plugin.viewer import fragment

_TEMPLATES = Environment(
    loader=PackageLoader("bridging_plugin.integrations.service", "assets"),
    autoescape=True,
    undefined=StrictUndefined,
)


def html(model: str, reviewer: str | None) -> str:
    template = _TEMPLATES.get_template("front.html")
    return template.render(model=model, reviewer=reviewer, threshold=LINK_THRESHOLD)


def result(document: Document) -> str:
    """As JSON. A `score` is the highest threshold that keeps its link or piece, if there is one."""
    if document.not_annotated:
        raise InputError(document.not_annotated)
    insertions = document.insertions(link_threshold=0)
    written = {own.mention: own.score for own in insertions if own.kind == "bridging"}
    links = [
        {
            "score": None if link.accepted else link.score,
            "written": written.get(link.anaphor),
            "ends": f"{document.text_of(link.anaphor.start, link.anaphor.end)} → "
            + (link.antecedent_name or document.text_of(*link.antecedent_extent[0])),
        }
        for link in document.bridging or ()
    ]
    answer = {
        "viewer": fragment(document),
        "record": to_json(document),
        "links": links,
        "unlinked_statuses": [m.status for m in document.above(math.inf).mentions or ()],
        "pieces": list(_pieces(document.text, insertions)),
        "not_reviewed": document.extra.get(NOT_REVIEWED),
    }
    return dumps(answer, document)


def _pieces(text: str, insertions: list[Insertion]) -> Iterator[dict[str, Any]]:
    """The explicit text. Insertions in brackets replace nothing, so any can be left out."""
    done = 0
    for own in insertions:
        score = own.score if own.kind == "bridging" else None
        yield {"text": text[done : own.start_char]}
        yield {"text": own.text, "inserted": True, "score": score}
        done = own.start_char
    yield {"text": text[done:]}
