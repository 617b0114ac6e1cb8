"""The links between mentions of Markert, Hou and Strube (2012): *hasChild* and *precedes*.

They are read from spans and tags, which every corpus has. A mention has at most one link, and it
leads to an earlier mention in `Reading`'s order, so the links form a forest.
"""

from enum import IntEnum
from typing import NamedTuple

from bridging_plugin.systems.rules.phrases import Phrase
from bridging_plugin.systems.rules.tokens import Token

_LONGEST_GAP = 6
"""Mentions with more tokens between them are not taken for arguments of one verb."""
_CLAUSE_BREAKS = frozenset({",", ":", ".", "CC", "WDT", "WP", "WRB"})
_SUBORDINATORS = frozenset({"that", "if", "because", "while", "although", "though", "whether"})


class Relation(IntEnum):
    POSSESSOR = 0
    PREPOSITIONAL = 1
    CONJUNCT = 2
    FOLLOWS = 3


class Link(NamedTuple):
    """A mention is the possessor, prepositional modifier or conjunct of `target`, or follows it."""

    relation: Relation
    target: int


def enclosing(phrases: list[Phrase]) -> list[Phrase | None]:
    """For each phrase, the smallest one around it."""
    found: list[Phrase | None] = []
    stack: list[Phrase] = []
    for phrase in phrases:
        while stack and stack[-1].end < phrase.end:
            stack.pop()
        found.append(stack[-1] if stack else None)
        stack.append(phrase)
    return found


def find_links(phrases: list[Phrase], tokens: list[Token]) -> list[Link | None]:
    links: list[Link | None] = []
    previous = None
    for phrase, parent in zip(phrases, enclosing(phrases), strict=True):
        if parent is not None:
            relation = _role_within(phrase, parent)
            links.append(None if relation is None else Link(relation, parent.index))
            continue
        if previous is not None and _share_a_clause(previous, phrase, tokens):
            links.append(Link(Relation.FOLLOWS, previous.index))
        else:
            links.append(None)
        previous = phrase
    return links


def is_possessor(phrase: Phrase) -> bool:
    return phrase.tokens[-1].tag in ("POS", "PRP$") or phrase.after[0].tag == "POS"


def _role_within(child: Phrase, parent: Phrase) -> Relation | None:
    before = child.before[-1] if child.start > parent.start else None
    after = child.after[: parent.end - child.end]
    if after and is_possessor(child):
        return Relation.POSSESSOR
    if before and before.is_preposition:
        return Relation.PREPOSITIONAL
    is_listed = bool(after) and after[0].word == "," and any(t.tag == "CC" for t in after)
    if is_listed or (before and before.tag == "CC") or (after and after[0].tag == "CC"):
        return Relation.CONJUNCT
    return None


def _share_a_clause(first: Phrase, second: Phrase, tokens: list[Token]) -> bool:
    return (
        first.sentence == second.sentence
        and 0 <= second.start - first.end <= _LONGEST_GAP
        and not (first.head.is_proper_noun or second.head.is_proper_noun)
        and not any(
            token.tag in _CLAUSE_BREAKS or token.word in _SUBORDINATORS
            for token in tokens[first.end : second.start]
        )
    )
