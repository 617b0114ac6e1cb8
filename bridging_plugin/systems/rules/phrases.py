"""A mention as the rules see it: its words, neighbours and syntax, and none of its gold labels."""

from dataclasses import dataclass

from bridging_plugin.core.document import Document, Mention, Span
from bridging_plugin.systems.rules.tokens import NOTHING, Token
from bridging_plugin.systems.rules.trees import NounPhrase, noun_phrases
from bridging_plugin.text.heads import find_head, surface_head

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
        left = max(start - MARGIN, document.sentence_starts[sentence])
        right = min(end + MARGIN, document.sentence_starts[document.sentence_of_token[end - 1] + 1])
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
