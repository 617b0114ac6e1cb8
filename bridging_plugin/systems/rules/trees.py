"""Heads, subjects and objects, read from Penn Treebank constituency trees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bridging_plugin.core.document import Document, Span
from bridging_plugin.errors import InputError


class NounPhrase(NamedTuple):
    core_end: int
    """Where the postmodifiers, appositions and later conjuncts start."""
    function: str
    """`subject`, `object` or the empty string."""


@dataclass(slots=True)
class _Node:
    label: str
    start: int
    end: int = 0
    children: list["_Node"] = field(default_factory=list)
    is_possessive: bool = False


def noun_phrases(document: Document) -> dict[Span, NounPhrase]:
    """The noun phrases of all trees. Of two with the same span, the outer one counts."""
    found = {}
    for index in range(len(document.parses or ())):
        for parent in _nodes(document, index):
            for child, function in _functions(parent):
                found[child.start, child.end] = NounPhrase(_core_end(child), function)
    return found


def _nodes(document: Document, sentence: int) -> Iterator[_Node]:
    """A sentence's constituents, children before their parents."""
    assert document.parses is not None
    position, end = document.sentence_starts[sentence : sentence + 2]
    stack = [_Node("", position)]
    for piece in re.findall(r"\(\s*[^\s()]*|\)|[^\s()]+", document.parses[sentence]):
        if piece.startswith("("):
            node = _Node(re.split(r"(?<=\w)[-=]\b", piece[1:].strip())[0], position)
            stack[-1].children.append(node)
            stack.append(node)
        elif piece != ")":
            position += stack[-1].label != "-NONE-"
        elif len(stack) > 1:
            node = stack.pop()
            node.end = position
            node.is_possessive = bool(node.children) and node.children[-1].label == "POS"
            yield node
    if len(stack) > 1 or (stack[0].children and position != end):
        raise InputError(
            f"document {document.id!r}: the parse of sentence {sentence} is not a tree "
            "with a leaf for each token",
            document.place,
        )


def _functions(parent: _Node) -> Iterator[tuple[_Node, str]]:
    phrases = [child for child in parent.children if child.label == "NP"]
    subject = None
    if parent.label in ("SINV", "SQ") and phrases:
        subject = phrases[0]
    elif parent.label == "S":
        verb = next((child.start for child in parent.children if child.label == "VP"), -1)
        subject = next((child for child in reversed(phrases) if child.end <= verb), None)
    for child in phrases:
        yield child, "subject" if child is subject else "object" if parent.label == "VP" else ""


def _core_end(node: _Node) -> int:
    while node.children and node.children[0].label == "NP" and not node.children[0].is_possessive:
        node = node.children[0]
    return node.end
