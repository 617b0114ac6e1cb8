"""Hand-written documents for the rule tests.

In `[the door] of/IN [Peru/NNP/GPE]category=space | ...`, brackets are mentions, with attributes
after them, and `|` ends a sentence. A word is `word/TAG/NAME`. Its tag defaults to that in `TAGS`,
else to NNP if it is capitalised, CD if it is digits, NNS if it ends in "s", and NN.
"""

import re

import pytest

from bridging_plugin.core.document import Document, Mention, NamedEntity
from bridging_plugin.systems.rules import RuleResolver, lexicon

TAGS = {
    word: tag
    for tag, words in {
        "DT": "the a an another every some this no both each",
        "IN": "of in at for from about than as",
        "TO": "to",
        "CC": "and or",
        "CD": "one two five",
        "JJ": "other old big similar such first",
        "VBD": "fell left saw said was grew",
        "MD": "may",
        "PRP": "she they you it",
        "PRP$": "her",
        "WP": "who",
        "POS": "'s",
        ",": ",",
    }.items()
    for word in words.split()
}

# In place of the shipped counts, so that rebuilding those does not move the expected links.
COUNTS = {
    "arguments": {
        "resident": ("9", "10"),
        "result": ("9", "10"),
        "husband": ("9", "10"),
        "child": ("1", "10"),
        "cloud": ("1", "10"),
    },
    "connectivity": {
        "door house": ("5.0",),
        "door shed": ("2.0",),
        "room house": ("3.0",),
        "result study": ("4.0",),
        "result ORG": ("1.0",),
        "cloud study": ("1.0",),
        "husband study": ("1.0",),
    },
}


def default_tag(word):
    if word[0].isupper():
        return "NNP"
    return TAGS.get(word) or ("CD" if word[0].isdigit() else "NNS" if word[-1] == "s" else "NN")


def write_document(notation):
    sentences, tags, names, mentions, opened, position = [], [], [], [], [], 0
    for sentence in notation.split("|"):
        sentences.append([])
        tags.append([])
        for piece in re.findall(r"\[|\][\w=,]*|[^\s\[\]]+", sentence):
            if piece == "[":
                opened.append(position)
            elif piece.startswith("]"):
                attributes = dict(pair.split("=") for pair in piece[1:].split(",") if pair)
                mentions.append(Mention(opened.pop(), position, attributes=attributes))
            else:
                word, tag, name = [*piece.split("/"), "", ""][:3]
                sentences[-1].append(word)
                tags[-1].append(tag or default_tag(word))
                if name:
                    names.append(NamedEntity(position, position + 1, name))
                position += 1
    return Document("test", sentences, mentions=mentions, tags=tags, named_entities=names)


@pytest.fixture
def document():
    return write_document


@pytest.fixture
def links(monkeypatch):
    """The links of a rule set, each as `rule: anaphor -> antecedent`."""
    shipped = lexicon.table
    monkeypatch.setattr(lexicon, "table", lambda name: COUNTS.get(name) or shipped(name))

    def resolve(rule_set, notation):
        found = RuleResolver(rule_set).resolve(write_document(notation))
        return [f"{link.rule}: {link.anaphor.text} -> {link.antecedent.text}" for link in found]

    return resolve


@pytest.fixture
def check(links):
    """Asserts that a rule gives just the link `anaphor -> antecedent`, or for `None` no link."""

    def check(rule_set, rule, notation, expected):
        own = [link for link in links(rule_set, notation) if link.startswith(f"{rule}: ")]
        assert own == ([] if expected is None else [f"{rule}: {expected}"])

    return check
