"""One view of a token, whichever layers of syntax its document has."""

from itertools import chain, groupby
from typing import NamedTuple

from bridging_plugin.core.document import Document, NamedEntity
from bridging_plugin.systems.rules import lexicon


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
