"""A mention as the rules see it: its words, neighbours and syntax, and none of its gold labels.

Tokens and phrases look the same whichever layers a document has: Penn Treebank trees,
dependencies, or only tags.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import NamedTuple

from bridging_plugin.core.document import Document, Mention, NamedEntity, Span
from bridging_plugin.errors import InputError
from bridging_plugin.systems.rules import lexicon
from bridging_plugin.text.heads import find_head, surface_head


class Token(NamedTuple):
    word: str
    """In lower case, as is the lemma."""
    tag: str
    lemma: str
    name: str
    """The OntoNotes label of the named entity that covers the token, or the empty string."""

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def is_common_noun(self) -> bool:
        return self.tag in ("NN", "NNS")

    @property
    def is_proper_noun(self) -> bool:
        return self.tag in ("NNP", "NNPS")

    @property
    def is_adjective(self) -> bool:
        return self.tag.startswith("JJ")

    @property
    def is_preposition(self) -> bool:
        return self.tag in ("IN", "TO")

    @property
    def is_wh_word(self) -> bool:
        return self.tag.startswith("W")

    @property
    def is_tensed_verb(self) -> bool:
        """Base forms count, since taggers confuse them with the present tense."""
        return self.tag in ("MD", "VB", "VBD", "VBP", "VBZ")

    @property
    def concept(self) -> str:
        """What connectivity is counted on: the type of a name, else the lemma."""
        return self.name if self.is_proper_noun and self.name else self.lemma


# What lies before the start of a sentence and after its end.
NOTHING = Token("", "", "", "")


def read_tokens(document: Document) -> list[Token]:
    """The tokens of a document that has tags."""
    words = [token.lower() for token in document.tokens]
    tags = [tag.upper() for tag in chain.from_iterable(document.tags or ())]
    lemmas = chain.from_iterable(document.lemmas) if document.lemmas else words
    names = document.named_entities
    labels = [""] * len(words)
    for start, end, label in _listed_names(words, tags) if names is None else names:
        labels[start:end] = [label] * (end - start)
    return [
        Token(word, tag, _lemma(word, tag, lemma.lower()), label)
        for word, tag, lemma, label in zip(words, tags, lemmas, labels, strict=True)
    ]


def _lemma(word: str, tag: str, given: str) -> str:
    """OntoNotes gives lemmas for predicates only, so other plurals are made singular here."""
    if given not in ("", "-", "_", "<unknown>", word):
        return given
    return lexicon.singular(word) if tag == "NNS" else word


def _listed_names(words: list[str], tags: list[str]) -> list[NamedEntity]:
    """WordNet's places and nationalities, in place of a layer of named entities."""
    names = [
        NamedEntity(index, index + 1, "NORP")
        for index, word in enumerate(words)
        if word in lexicon.table("nationalities")
    ]
    for is_name, group in groupby(range(len(words)), lambda index: tags[index].startswith("NNP")):
        run = list(group)
        if is_name and " ".join(words[index] for index in run) in lexicon.table("place_kinds"):
            names.append(NamedEntity(run[0], run[-1] + 1, "GPE"))
    return names


class NounPhrase(NamedTuple):
    """What a constituency tree says of one."""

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


# How many tokens on either side of a mention the rules can see.
MARGIN = 6

_DEPENDENCY_FUNCTIONS = {
    "nsubj": "subject",
    "nsubjpass": "subject",
    "obj": "object",
    "dobj": "object",
}
_ARRAU_FUNCTIONS = {"subj": "subject", "obj": "object"}
_ARRAU_BLANKS = (None, "", "unmarked", "unknown")
_NAME_CATEGORIES = {
    "PERSON": "person",
    "ORG": "organization",
    "GPE": "space",
    "LOC": "space",
    "DATE": "time",
    "TIME": "time",
}


@dataclass(slots=True, eq=False)
class Phrase:
    index: int
    """The mention's place in (start, end) order."""
    start: int
    end: int
    sentence: int
    tokens: list[Token]
    head_offset: int
    before: list[Token]
    """`MARGIN` tokens of the same sentence, padded with `NOTHING`, as is `after`."""
    after: list[Token]
    function: str
    """`subject`, `object` or the empty string."""
    is_plural: bool
    category: str
    """ARRAU's semantic category, else one that the head's name implies, else the empty string."""

    @property
    def head(self) -> Token:
        return self.tokens[self.head_offset]

    @property
    def lemma(self) -> str:
        return self.head.lemma

    @property
    def words(self) -> list[str]:
        return [token.word for token in self.tokens]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def first(self) -> Token:
        return self.tokens[0]

    @property
    def premodifiers(self) -> list[Token]:
        """All tokens before the head, determiners included."""
        return self.tokens[: self.head_offset]

    @property
    def after_head(self) -> list[Token]:
        """What follows the head, inside the mention and then outside it."""
        return self.tokens[self.head_offset + 1 :] + self.after

    @property
    def is_subject(self) -> bool:
        return self.function == "subject"

    @property
    def has_noun_or_adjective_premodifier(self) -> bool:
        return any(token.is_noun or token.is_adjective for token in self.premodifiers)


def read_phrases(document: Document, tokens: list[Token], mentions: list[Mention]) -> list[Phrase]:
    """A phrase for each of `mentions`, which are in (start, end) order."""
    constituents = noun_phrases(document) if document.dependencies is None else {}
    phrases = []
    for index, mention in enumerate(mentions):
        start, end = mention.start, mention.end
        head = _head(document, mention, constituents)
        sentence = document.sentence_of_token[start]
        left, right = document.sentence_span(start, end)
        left, right = max(left, start - MARGIN), min(right, end + MARGIN)
        before = ([NOTHING] * MARGIN + tokens[left:start])[-MARGIN:]
        after = (tokens[end:right] + [NOTHING] * MARGIN)[:MARGIN]

        if gram_fnc := _attribute(mention, "gram_fnc"):
            function = _ARRAU_FUNCTIONS.get(gram_fnc, "")
        elif document.dependencies is not None:
            function = _dependency_function(document, head)
        elif document.parses and document.parses[sentence]:
            function = constituents[start, end].function if (start, end) in constituents else ""
        else:
            function = _surface_function(before, after)

        number = _attribute(mention, "number")
        phrases.append(
            Phrase(
                index=index,
                start=start,
                end=end,
                sentence=sentence,
                tokens=tokens[start:end],
                head_offset=head - start,
                before=before,
                after=after,
                function=function,
                is_plural=number == "plur" if number else tokens[head].tag in ("NNS", "NNPS"),
                category=_attribute(mention, "category")
                or _NAME_CATEGORIES.get(tokens[head].name, ""),
            )
        )
    return phrases


def _attribute(mention: Mention, name: str) -> str:
    value = mention.attributes.get(name)
    return "" if value in _ARRAU_BLANKS else str(value)


def _head(document: Document, mention: Mention, constituents: dict[Span, NounPhrase]) -> int:
    constituent = constituents.get((mention.start, mention.end))
    if constituent and mention.head is None and mention.minimal is None:
        head = surface_head(document.tokens, mention.start, constituent.core_end)
    else:
        head = find_head(document, mention)
    # A corpus may place a minimal span outside its mention.
    return head if mention.start <= head < mention.end else mention.end - 1


def _dependency_function(document: Document, token: int) -> str:
    assert document.dependencies is not None
    sentence = document.sentence_of_token[token]
    relation = document.dependencies[sentence][token - document.sentence_starts[sentence]].relation
    return _DEPENDENCY_FUNCTIONS.get(relation.partition(":")[0], "")


def _surface_function(before: list[Token], after: list[Token]) -> str:
    following = after[1] if after[0].word == "," or after[0].tag == "RB" else after[0]
    if following.is_tensed_verb and not before[-1].is_preposition:
        return "subject"
    return "object" if before[-1].tag.startswith("VB") else ""
