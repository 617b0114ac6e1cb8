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
_SPEAKERS = {"i": "I", "me": "I", "myself": "I", "we": "we", "us": "we"}


class Scene(NamedTuple):
    kind: str
    opening: str
    sequels: list[str]


def scenes() -> list[Scene]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(" | ") for line in lines if not line.startswith("#"))
    return [Scene(kind, opening, sequels) for kind, opening, *sequels in rows]


def scene_documents(count: int, seed: int = 0) -> Iterator[Document]:
    random, known = Random(seed), scenes()
    for number in range(count):
        subject = known[number % len(known)]
        others = {own.kind: own for own in random.sample(known, 20) if own.kind != subject.kind}
        shown = [subject, *list(others.values())[: random.choice((1, 1, 2))]]
        random.shuffle(shown)
        sentences = [*(own.opening for own in shown), random.choice(subject.sequels)]
        yield _document(f"scenes_{number}", sentences, shown.index(subject))


def _document(id: str, marked: list[str], answer: int) -> Document:
    """The last sentence goes on about the thing that sentence `answer` brought in."""
    sentences: list[list[str]] = []
    mentions: list[Mention] = []
    things, links, start, end = [], [], 0, 0
    for sentence in marked:
        words: list[str] = []
        sentences.append(words)
        for token in _TOKEN.findall(sentence):
            if token in "{[<(":
                start = end
            elif token in "}]>)":
                mention = Mention(start, end, len(mentions), "new")
                if token == "}":
                    things.append(mention)
                elif token == "]":
                    mention.status = "bridging"
                    links.append(BridgingLink(mention, things[answer]))
                elif token == ">":
                    mention.entity, mention.status = things[answer].entity, "old"
                elif speaker := _SPEAKERS.get(words[-1].lower()):
                    is_old = any(other.entity == speaker for other in mentions)
                    mention.entity, mention.status = speaker, "old" if is_old else "accessible"
                mentions.append(mention)
            else:
                words.append(token)
                end += 1
    return Document(id, sentences, mentions=mentions, bridging=links)
