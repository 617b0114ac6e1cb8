"""Which nouns modify which: compounds, possessors and prepositional objects."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from bridging_plugin.core.document import Dependency, Document
from bridging_plugin.systems.rules.tokens import Token

COMPOUND = "<compound>"
POSSESSOR = "<possessor>"

# Patterns over one letter per token. They look ahead, so that their matches may overlap.
_LETTERS = {"NN": "n", "JJ": "a", "CD": "a", "DT": "d", "IN": "p", "TO": "p", "PO": "s"}
_COMPOUND = re.compile(r"(?=(?P<modifier>n)(?P<noun>n))")
_POSSESSOR = re.compile(r"(?=(?P<modifier>n(?=s)|m)s?[an]{0,4}(?P<noun>n))")
_PREPOSITION = re.compile(r"(?=(?P<noun>n)p[dm]?[an]{0,4}(?P<modifier>n))")


class Modification(NamedTuple):
    noun: int
    link: str
    """`COMPOUND`, `POSSESSOR` or a preposition."""
    modifier: int
    """Possibly a pronoun."""


def modifications(document: Document, tokens: list[Token]) -> list[Modification]:
    """From dependencies, in Universal Dependencies' or spaCy's style, or else from tags."""
    if document.dependencies is None:
        found = _from_tags(document, tokens)
    else:
        found = _from_dependencies(list(chain.from_iterable(document.dependencies)), tokens)
    return [modification for modification in found if tokens[modification.noun].is_noun]


def _from_dependencies(arcs: list[Dependency], tokens: list[Token]) -> Iterator[Modification]:
    for index, (head, relation) in enumerate(arcs):
        if head is None:
            continue
        grandparent, head_relation = arcs[head]
        if relation == "compound" and tokens[index].is_noun:
            yield Modification(head, COMPOUND, index)
        elif relation in ("poss", "nmod:poss"):
            yield Modification(head, POSSESSOR, index)
        elif grandparent is None:
            continue
        elif (relation, head_relation) == ("pobj", "prep"):
            yield Modification(grandparent, tokens[head].word, index)
        elif (relation, head_relation) == ("case", "nmod") and tokens[index].is_preposition:
            yield Modification(grandparent, tokens[index].word, head)


def _from_tags(document: Document, tokens: list[Token]) -> Iterator[Modification]:
    letters = "".join("m" if t.tag == "PRP$" else _LETTERS.get(t.tag[:2], "-") for t in tokens)
    for index, start in enumerate(document.sentence_starts[:-1]):
        end = document.sentence_starts[index + 1]
        for pattern, link in ((_COMPOUND, COMPOUND), (_POSSESSOR, POSSESSOR), (_PREPOSITION, "")):
            for match in pattern.finditer(letters, start, end):
                noun = match.start("noun")
                yield Modification(noun, link or tokens[noun + 1].word, match.start("modifier"))
