"""Short invented training texts, in which only meaning tells the antecedent.

In a corpus the nearest candidate is usually right, so a model learns to go by position. Here a
text brings in two or three things in a random order, and then goes on about any one of them.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from bridging_plugin.core.document import BridgingLink, Document, Mention

_TOKEN = re.compile(r"M\w+\.|\w+|\S")
_PEOPLE = ("man", "woman", "many")
_SPEAKERS = {"i": "I", "me": "I", "myself": "I", "we": "we", "us": "we"}


class Scene(NamedTuple):
    kind: str
    opening: str
    sequels: tuple[str, ...]


# Each sentence of a text, with the scene that it belongs to.
Plot = list[tuple[Scene, str]]


def scenes() -> list[Scene]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(" | ") for line in lines if not line.startswith("#"))
    return [Scene(kind, opening, tuple(sequels)) for kind, opening, *sequels in rows]


def scene_documents(count: int, seed: int = 0) -> Iterator[Document]:
    random, known = Random(seed), scenes()
    people = [scene for scene in known if scene.kind in _PEOPLE]
    for number in range(count):
        # One text in four is about people, and goes on about the first before the second comes.
        plot = _with_interlude(random, people) if number % 4 == 3 else _plain(random, known)
        yield _document(f"scenes_{number}", plot)


def _plain(random: Random, known: list[Scene]) -> Plot:
    by_kind = {scene.kind: scene for scene in random.sample(known, 20)}
    shown = random.sample(list(by_kind.values()), random.choice((2, 2, 3)))
    subject = random.choice(shown)
    return [*((own, own.opening) for own in shown), (subject, random.choice(subject.sequels))]


def _with_interlude(random: Random, people: list[Scene]) -> Plot:
    """A repeated pronoun is the first person again only if it cannot be the second."""
    first, returns = random.choice(people), random.random() < 0.5
    second = random.choice([s for s in people if s != first and (s.kind != first.kind) == returns])
    interlude, ending = random.sample(first.sequels, 2)
    last = (first, ending) if returns else (second, random.choice(second.sequels))
    return [(first, first.opening), (first, interlude), (second, second.opening), last]


def _document(id: str, plot: Plot) -> Document:
    sentences: list[list[str]] = []
    mentions: list[Mention] = []
    things, links, start, end = {}, [], 0, 0
    for scene, sentence in plot:
        words: list[str] = []
        sentences.append(words)
        for token in _TOKEN.findall(sentence):
            if token in "{[<(":
                start = end
            elif token in "}]>)":
                mention = Mention(start, end, len(mentions), "new")
                if token == "}":
                    things[scene] = mention
                elif token == "]":
                    mention.status = "bridging"
                    links.append(BridgingLink(mention, things[scene]))
                elif token == ">":
                    mention.entity, mention.status = things[scene].entity, "old"
                elif speaker := _SPEAKERS.get(words[-1].lower()):
                    is_old = any(other.entity == speaker for other in mentions)
                    mention.entity, mention.status = speaker, "old" if is_old else "accessible"
                mentions.append(mention)
            else:
                words.append(token)
                end += 1
    return Document(id, sentences, mentions=mentions, bridging=links)
