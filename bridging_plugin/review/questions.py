"""Which links are asked about, and the question for each."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from bridging_plugin.document import BridgingLink, Document, Entity, Mention
from bridging_plugin.explicit.names import PRONOUNS
from bridging_plugin.review.answers import LETTERS, NO_LINK
from bridging_plugin.review.instructions import INSTRUCTIONS
from bridging_plugin.review.passage import as_text, marked_passage, quoted
from bridging_plugin.review.scores import can_reach

ASK_BELOW = 0.7
"""The key of a link that names the reviewer who chose the antecedent that it already had."""

_LONGEST_NAME = 200  # In characters, like the next.
_LONGEST_CONTEXT = 2000


class Unasked(StrEnum):
    """Why a link makes no question."""

    SURE = "sure"
    HOPELESS = "too far below the threshold"
    REVIEWED = "already reviewed"
    UNSCORED = "without a score from 0 to 1"
    SHARED = "sharing an anaphor"


class Option(NamedTuple):
    antecedent: Mention | None
    """`None` for the link's own antecedent, where that is no mention of the text."""
    score: float
    name: str


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    """A hash of the document's words and the places of the anaphor and the options."""
    text: str
    link: BridgingLink
    options: dict[str, Option]
    """By letter, in text order, which hides the model's ranking."""

    def request(self, model: str, parameters: dict[str, Any]) -> dict[str, Any]:
        """The body of a request for a chat completion."""
        messages = [
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": self.text},
        ]
        return {"model": model, "messages": messages, **parameters}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def questions_about(
    document: Document, ask_below: float = ASK_BELOW, threshold: float = 0
) -> Iterator[Question | Unasked]:
    """For each link, its question or the reason for none."""
    links = document.bridging or []
    per_anaphor = Counter(id(link.anaphor) for link in links)
    entities = {id(m): entity for entity in document.entities for m in entity.mentions}
    words = digest([document.tokens, document.speakers, document.context and document.context.text])
    for link in links:
        if link.chosen_by is not None or link.confirmed_by is not None:
            yield Unasked.REVIEWED
        elif link.score is None or not 0 <= link.score <= 1:
            yield Unasked.UNSCORED
        elif per_anaphor[id(link.anaphor)] > 1:
            yield Unasked.SHARED
        elif link.score >= ask_below:
            yield Unasked.SURE
        else:
            options = dict(zip(LETTERS, _options(document, link, entities), strict=False))
            if not can_reach([option.score for option in options.values()], threshold):
                yield Unasked.HOPELESS
                continue
            places = [o.antecedent.extent if o.antecedent else o.name for o in options.values()]
            name = digest([words, link.anaphor.extent, places])[:16]
            yield Question(name, _text(document, link.anaphor, options), link, options)


def _options(document: Document, link: BridgingLink, entities: dict[int, Entity]) -> list[Option]:
    """The antecedent and the best alternatives, each of another entity."""
    if link.antecedent is not None:
        name = entities[id(link.antecedent)].name
    else:
        name = link.antecedent_name or document.text_of(*link.antecedent_extent[0])
    options = [Option(link.antecedent, link.score or 0, name)]
    taken = {id(entities[id(m)]) for m in (link.anaphor, link.antecedent) if m is not None}
    for mention, score in link.alternatives or ():
        entity = entities[id(mention)]
        if id(entity) not in taken and len(options) < len(LETTERS):
            taken.add(id(entity))
            options.append(Option(mention, score, entity.name))
    return sorted(options, key=lambda option: option.antecedent.extent if option.antecedent else ())


def _text(document: Document, anaphor: Mention, options: dict[str, Option]) -> str:
    marked = {letter: o.antecedent for letter, o in options.items() if o.antecedent is not None}
    lines = []
    if document.context is not None:
        lines.append(f"<background>{as_text(document.context.text, _LONGEST_CONTEXT)}</background>")
    lines += [
        f"<passage>\n{marked_passage(document, anaphor, marked)}\n</passage>",
        f"What is the antecedent of {quoted(document, anaphor)}?",
    ]
    for letter, (mention, _, name) in options.items():
        if mention is None:
            lines.append(f'{letter}. "{as_text(name, _LONGEST_NAME)}" (not marked)')
        elif name.lower() in mention.text.lower() or name.lower() in PRONOUNS:
            lines.append(f"{letter}. {quoted(document, mention)}")
        else:
            also = f'(probably the same as "{as_text(name, _LONGEST_NAME)}")'
            lines.append(f"{letter}. {quoted(document, mention)} {also}")
    return "\n".join([*lines, f"{NO_LINK}. no link"])
