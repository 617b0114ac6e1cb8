"""Scenes as HTML that holds its own styles and script.

The markup is complete without the script: text, mentions and a list of links. The script reads
that list, and draws it over the text.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, count
from typing import NamedTuple, TextIO
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from bridging_plugin.core.document import Document
from bridging_plugin.scoring import ScoreSettings
from bridging_plugin.viewer.scene import OUTCOMES, Scene, annotation_scene, error_scene, sentences

# The hues of the usual statuses, which so look the same on every page.
HUES = {
    "new": 165,
    "old": 255,
    "bridging": 50,
    "comparative": 315,
    "accessible": 100,
    "aggregate": 5,
    "syntactic": 210,
    "world_knowledge": 125,
    "function": 285,
}
GOLDEN_ANGLE = 137.5

# What HTML does not allow in text.
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")

# What the usual statuses and link types mean, for a page's key. Others go unexplained.
STATUSES = {
    "new": "Introduced here, as in: Ana bought “a boat”.",
    "old": "Mentioned before, as in: “She” sold it.",
    "bridging": "Inferred from something earlier, as in: a boat … “the mast”.",
    "comparative": "Set against something earlier, as in: a boat … “a bigger boat”.",
    "accessible": "Known from the world or the situation, as in: “the sun”.",
    "aggregate": "The sum of other things, as in: Ana met Ben, and “they” sailed.",
    "syntactic": "Tied to something known by its own wording, as in: “her boat”.",
    "world_knowledge": "Generally known, as in: “the Pacific”.",
    "function": "A value that something rises or falls to, as in: the price fell to “ten euros”.",
    "non_referring": "Stands for nothing, as in: “It” rained.",
}
TYPES = {
    "entity-meronomy": "A part, as in: a boat … “the mast”.",
    "entity-property": "A property, as in: a soup … “the smell”.",
    "entity-resultative": "A result, as in: some flour … “the bread”.",
    "entity-associative": "Something that goes with it, as in: a restaurant … “the waiter”.",
    "set-member": "One of a group, as in: the boats … “one”.",
    "set-subset": "Some of a group, as in: the boats … “the older ones”.",
    "set-span-interval": "A stretch of a longer span, as in: Monday … “the morning”.",
    "comparison-relative": "Something compared with it, as in: a boat … “another boat”.",
    "comparison-sense": "One of its kind, which goes unsaid, as in: a red boat … “a blue one”.",
    "comparison-time": "A time counted from it, as in: Monday … “the next day”.",
    "other": "A relation that fits no other type.",
}


class Key(NamedTuple):
    tag: str
    """No two statuses share one, so that colour is never needed to tell them apart."""
    hue: int
    mentions: int


def legend(statuses: Iterable[str]) -> dict[str, Key]:
    """A key for each distinct status, given the status of every mention."""
    counts = Counter(statuses)
    ordered = [status for status in HUES if status in counts] + sorted(counts.keys() - HUES.keys())
    keys: dict[str, Key] = {}
    taken: set[str] = set()
    for number, status in enumerate(ordered):
        tag = next(tag for tag in _tags(status) if tag not in taken)
        taken.add(tag)
        hue = HUES.get(status, round(235 + number * GOLDEN_ANGLE) % 360)
        keys[status] = Key(tag, hue, counts[status])
    return keys


def _tags(status: str) -> Iterable[str]:
    """Best first: the initial, then with a later word's initial, another letter or a number."""
    words = "".join(letter if letter.isalnum() else " " for letter in status).split() or ["?"]
    seconds = chain([""], (word[0] for word in words[1:]), words[0][1:], map(str, count(2)))
    return (words[0][0].upper() + second.lower() for second in seconds)


def write(documents: Iterable[Document], stream: TextIO) -> None:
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
