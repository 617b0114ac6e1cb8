"""A bracket notation for annotated text.

    [p Ana] bought [o1 a bike] . [o>1m The chain] was loose , so [1 it] rattled .

A bracket opens with a letter of `ENTITY_TYPES` at an entity's first mention, and with a number
if the entity is needed again. `>1m` links to entity 1, with a letter of `LINK_TYPES`, and `!`
marks what is known from the world. Spaces part tokens. A sentence ends at `.`, `?`, `!` or `//`.
"""

import re

from bridging_plugin.document import BridgingLink, Document, Mention
from bridging_plugin.errors import InputError

ENTITY_TYPES = {
    "a": "abstract",
    "e": "event",
    "g": "organization",
    "l": "place",
    "n": "animal",
    "o": "object",
    "p": "person",
    "s": "substance",
    "t": "time",
    "v": "plant",
}
LINK_TYPES = {
    "a": "entity-associative",
    "c": "comparison-relative",
    "e": "set-member",
    "i": "set-span-interval",
    "k": "comparison-sense",
    "m": "entity-meronomy",
    "p": "entity-property",
    "r": "entity-resultative",
    "s": "set-subset",
    "t": "comparison-time",
}
# Words that the situation makes accessible, without a `!`.
DEICTIC = re.compile(r"i|me|my|we|us|our|your?|today|tonight|tomorrow|yesterday", re.IGNORECASE)
PIECE = re.compile(r"\[\S+|\]|[^\s\[\]]+")
OPENING = re.compile(
    rf"\[(?P<type>[{''.join(ENTITY_TYPES)}])?(?P<label>\d+)?"
    rf"(?:(?P<known>!)|>(?P<antecedent>\d+)(?P<link>[{''.join(LINK_TYPES)}]))?"
)


def parse(text: str, name: str) -> Document:
    """The document that `text` describes, with statuses derived from its links and chains."""
    sentences: list[list[str]] = [[]]
    tokens: list[str] = []
    opened: list[Mention] = []
    tagged: list[tuple[Mention, re.Match[str]]] = []
    for piece in PIECE.findall(text):
        if tag := OPENING.fullmatch(piece):
            opened.append(Mention(len(tokens), len(tokens)))
            tagged.append((opened[-1], tag))
        elif piece == "]" and opened:
            opened.pop().end = len(tokens)
        elif piece[0] in "[]":
            raise InputError(f"unexpected {piece!r} in {text!r}", name)
        else:
            if piece != "//":
                sentences[-1].append(piece)
                tokens.append(piece)
            if piece in {".", "?", "!", "//"}:
                sentences.append([])
    if opened:
        raise InputError(f"a bracket is not closed in {text!r}", name)

    chains: dict[str, list[Mention]] = {}
    links = []
    for index, (mention, tag) in enumerate(tagged):
        chain = chains.setdefault(tag["label"] or f"singleton {index}", [])
        if bool(chain) == bool(tag["type"]) or (chain and tag["link"]):
            cause = "a first mention needs a type, and a later one takes no type or link"
            raise InputError(f"{tag[0]!r} in {text!r}: {cause}", name)
        if chain:
            mention.entity, mention.status = chain[0].entity, "old"
            mention.attributes.update(chain[0].attributes)
        else:
            mention.entity = len(chains) - 1
            mention.attributes["entity_type"] = ENTITY_TYPES[tag["type"]]
            deictic = DEICTIC.fullmatch(" ".join(tokens[mention.start : mention.end]))
            mention.status = "accessible" if tag["known"] or deictic else "new"
        if tag["link"]:
            earlier = [m for m in chains.get(tag["antecedent"], ()) if m.end <= mention.start]
            if not earlier:
                raise InputError(f"{tag[0]!r} in {text!r} has no earlier antecedent", name)
            link_type = LINK_TYPES[tag["link"]]
            links.append(BridgingLink(mention, earlier[-1], [link_type]))
            mention.status = "comparative" if link_type.startswith("comparison") else "bridging"
        chain.append(mention)
    return Document(
        name,
        [sentence for sentence in sentences if sentence],
        mentions=[mention for mention, _ in tagged],
        bridging=links,
        split_antecedents=[],
    )
