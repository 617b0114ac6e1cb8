"""A document as the linear classifiers see it: syntax and repeated words, and no label."""

from collections import defaultdict

from bridging_plugin.core.document import Document
from bridging_plugin.systems.rules import words as rule_words
from bridging_plugin.systems.rules.phrases import Phrase, read_phrases
from bridging_plugin.systems.rules.tokens import read_tokens
from bridging_plugin.systems.status_baselines import words
from bridging_plugin.systems.status_baselines.relations import Relation, find_links
from bridging_plugin.systems.status_baselines.repeats import repeats


class Reading:
    """Its lists have an item per mention, in text order, with a mention before those inside it."""

    def __init__(self, document: Document) -> None:
        """`document` has tags."""
        given = document.mentions or []
        self.document = document
        self.order = sorted(range(len(given)), key=lambda i: (given[i].start, -given[i].end))
        """Each mention's index in the document."""
        self.mentions = [given[index] for index in self.order]
        self.tokens = read_tokens(document)
        self.phrases = read_phrases(document, self.tokens, self.mentions)
        self.links = find_links(self.phrases, self.tokens)
        self.same_string = repeats(self.mentions, [phrase.text for phrase in self.phrases])
        self.same_head = repeats(self.mentions, [phrase.lemma for phrase in self.phrases])
        self.children: dict[int, list[tuple[Relation, Phrase]]] = defaultdict(list)
        for phrase, link in zip(self.phrases, self.links, strict=True):
            if link and link.relation != Relation.FOLLOWS:
                self.children[link.target].append((link.relation, phrase))
        self._first_use = {token.lemma: i for i, token in reversed(list(enumerate(self.tokens)))}

    def occurs_before(self, lemma: str, phrase: Phrase) -> bool:
        """Anywhere in the text, inside a mention or not."""
        return self._first_use[lemma] < phrase.start


def form(phrase: Phrase) -> str:
    if phrase.head.tag.startswith("PRP") or (len(phrase.tokens) == 1 and phrase.head.tag == "DT"):
        return "pronoun"
    if phrase.head.is_noun:
        return "proper" if phrase.head.is_proper_noun else "common"
    return "other"


def determiner(phrase: Phrase) -> str:
    if form(phrase) == "pronoun":
        return "NA"
    if any(token.tag in ("PRP$", "POS") for token in phrase.premodifiers):
        return "possessive"
    if phrase.first.word == "the":
        return "definite"
    if phrase.first.word in rule_words.DEMONSTRATIVES:
        return "demonstrative"
    return "indefinite" if phrase.first.word in rule_words.INDEFINITE_DETERMINERS else "bare"


def is_predicate(phrase: Phrase) -> bool:
    before = phrase.before[-2] if phrase.before[-1].tag == "RB" else phrase.before[-1]
    return before.word in words.COPULAS and before.tag != "POS"


def is_comparative(phrase: Phrase) -> bool:
    return any(
        token.word in rule_words.COMPARATIVE_MARKERS
        or token.word in ("others", "else")
        or token.tag in ("JJR", "RBR")
        for token in phrase.tokens[: phrase.head_offset + 2]
    )


def is_set_element(phrase: Phrase) -> bool:
    word = phrase.head.word
    return word in rule_words.QUANTIFIERS or word in rule_words.SMALL_NUMERALS or word == "ones"


def follows_change(phrase: Phrase) -> bool:
    """As in "rose 6 cents" and "fell to 20"."""
    return any(token.word in words.CHANGE_VERBS for token in phrase.before[-2:])
