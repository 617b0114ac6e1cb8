"""Scenes as HTML that holds its own styles and script.

The markup is complete without the script: text, mentions and a list of links. The script reads
that list, and draws it over the text.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TextIO
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from bridging_plugin.core.document import Document
from bridging_plugin.scoring import ScoreSettings
from bridging_plugin.viewer.glossary import STATUSES, TYPES
from bridging_plugin.viewer.legend import legend
from bridging_plugin.viewer.nesting import sentences
from bridging_plugin.viewer.scene import OUTCOMES, Scene, annotation_scene, error_scene

# What HTML does not allow in text.
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def write_page(documents: Iterable[Document], stream: TextIO) -> None:
    stream.writelines(_render("page.html", list(map(annotation_scene, documents))))


def write_error_page(
    pairs: Iterable[tuple[Document, ...]], settings: ScoreSettings, stream: TextIO
) -> None:
    """The page of gold against predicted, for (gold, predicted) pairs."""
    scenes = [error_scene(gold, predicted, settings) for gold, predicted in pairs]
    stream.writelines(_render("page.html", scenes, settings.signature))


def fragment(document: Document) -> str:
    """HTML for a notebook. It has no ids and no global names, so any number can share a page."""
    return "".join(_render("viewer.html", [annotation_scene(document)]))


def _render(template: str, scenes: list[Scene], signature: str | None = None) -> Iterator[str]:
    marks = [mark for scene in scenes for mark in scene.marks.values()]
    links = [arrow.link for scene in scenes for arrow in scene.arrows if arrow.link]
    chunks = _template(template).generate(
        scenes=scenes,
        signature=signature,
        legend=legend(mark.status for mark in marks if mark.status is not None),
        totals=sum((scene.totals for scene in scenes), Counter[str]()),
        types={name for link in links for name in link.types},
        scored=any(link.score is not None for link in links),
        coreference_scored=any(mark.coreference_score is not None for mark in marks),
        has_context=any(scene.context for scene in scenes),
    )
    return (FORBIDDEN.sub("\ufffd", chunk) for chunk in chunks)


def _addresses(scenes: list[Scene]) -> list[str]:
    """What follows the `#` in each document's address: its id, numbered if empty or repeated."""
    seen = Counter[str]()
    addresses = []
    for scene in scenes:
        name = quote(scene.document.id, errors="replace")
        seen[name] += 1
        addresses.append(name if name and seen[name] == 1 else f"{name},{seen[name]}")
    return addresses


@cache
def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("bridging_plugin.viewer", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        sentences=sentences, addresses=_addresses, OUTCOMES=OUTCOMES, STATUSES=STATUSES, TYPES=TYPES
    )
    return environment.get_template(name)
